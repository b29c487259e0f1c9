"""Fetch the face models and compile the inner loops, as the last step of `make install`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import write_sequence
from afa.media.frames import read_frames
from afa.papers.hmm import LeftToRightHmms
from afa.study.tracked import measure_from_rest

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        video = Path(scratch, "take.mp4")
        write_sequence(plan(PhantomSettings(people=1, sequences=1))[0], video, Path(scratch, "truth.npz"))
        movement = measure_from_rest(read_frames([video]))["movement"][:, 0]
    LeftToRightHmms().fit([movement, -movement], np.array(["one", "other"]))
