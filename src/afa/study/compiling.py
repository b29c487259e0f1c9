"""Fetch the face models and compile the inner loops, as the last step of `make install`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afa.coding.measuring import measure_person
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import write_sequence
from afa.media.frames import read_frames
from afa.papers.hmm import LeftToRightHmms

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        video = Path(scratch, "take.mp4")
        write_sequence(plan(PhantomSettings(people=1, sequences=1))[0], video, Path(scratch, "truth.npz"))
        movement = measure_person(read_frames([video])).whole.track.still_nodes[:, 0]
    LeftToRightHmms().fit([movement, -movement], np.array(["one", "other"]))
