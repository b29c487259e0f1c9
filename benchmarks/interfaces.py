"""What `afa code`, `afa agree` and the Python interface cost on drawn faces, on one core (Linux).

usage: interfaces.py SCRATCH [photographs] [clips] [take] [hour]    the inputs are kept in SCRATCH
"""

import shutil
import sys
from pathlib import Path

import av
import PIL.Image
from common import AFA as COMMAND
from common import cost

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take, write_sequence

AFA = [*COMMAND, "code", "--cores", "1"]
PYTHON = [sys.executable, "-W", "ignore", "-c"]
PHOTOGRAPHS, LARGE_PHOTOGRAPHS, CLIPS, DIFFERENT_CLIPS = 1000, 50, 200, 10
TAKE_FRAMES, LOOPS = 900, 120  # an hour at 30 frames/s
DECODE = (
    "import av, sys; c = av.open(sys.argv[1]); c.streams.video[0].thread_count = 1; all(c.decode(video=0))"
)
LIVE = """
import av, afa, sys
with av.open(sys.argv[1]) as video:
    frames = ((frame.to_ndarray(format="rgb24"), frame.time) for frame in video.decode(video=0))
    live = afa.Live(next(frames)[0])
    for picture, time_s in frames:
        live.code(picture, time_s)
"""


def show(title: str, *command: object) -> None:
    seconds, _, megabytes = cost(*command)
    print(f"{title:52} {seconds:7.1f} s {megabytes:5.0f} MB", flush=True)


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def rendered(scratch: Path, name: str, settings: PhantomSettings) -> list[Path]:
    videos = [scratch / name / f"{at}.mp4" for at in range(settings.sequences)]
    videos[0].parent.mkdir(parents=True, exist_ok=True)
    for script, video in zip(plan(settings), videos, strict=True):
        if not video.exists():
            write_sequence(script | {"frames": settings.frames}, video, video.with_suffix(".npz"))
    return videos


def short_takes(scratch: Path) -> list[Path]:
    return rendered(scratch, "takes", PhantomSettings(people=5, sequences=DIFFERENT_CLIPS, frames=20))


def photographs(scratch: Path) -> None:
    folder, out = scratch / "photographs", scratch / "out"
    if not folder.exists():
        folder.mkdir()
        pictures = list(Take(plan(PhantomSettings(people=1, sequences=1))[0]))
        for at in range(PHOTOGRAPHS):
            PIL.Image.fromarray(pictures[at % len(pictures)]).save(folder / f"{at}.jpg", quality=90)
    rest = folder / "0.jpg"
    show(
        f"{PHOTOGRAPHS} photographs with --neutral FILE", *AFA, folder, "--neutral", rest, "--out", fresh(out)
    )
    show("  again", *AFA, folder, "--neutral", rest, "--out", out)
    show("  in Python", *PYTHON, "import afa, sys; afa.code(sys.argv[1], neutral=sys.argv[2])", folder, rest)
    (large := scratch / "large").mkdir(exist_ok=True)
    for at in range(LARGE_PHOTOGRAPHS):
        PIL.Image.open(folder / f"{at}.jpg").resize((4032, 3087)).save(large / f"{at}.jpg", quality=90)
    show(
        f"{LARGE_PHOTOGRAPHS} of 12 megapixels",
        *AFA,
        large,
        "--neutral",
        large / "0.jpg",
        "--out",
        fresh(out),
    )


def clips(scratch: Path) -> None:
    folder, out, takes = scratch / "clips", scratch / "out", short_takes(scratch)
    folder.mkdir(exist_ok=True)
    for at in range(CLIPS):
        shutil.copy(takes[at % len(takes)], folder / f"{at}.mp4")
    show(f"{CLIPS} clips of 20 frames", *AFA, folder, "--out", fresh(out))
    show("  again", *AFA, folder, "--out", out)
    show("  again, with another --neutral", *AFA, folder, "--out", out, "--neutral", 2)
    show("  in Python", *PYTHON, "import afa, sys; afa.code(sys.argv[1])", folder)
    show("  afa agree, with themselves", *COMMAND, "agree", out, out)


def stream(scratch: Path) -> Path:
    settings = PhantomSettings(people=1, sequences=1, kind="stream", frames=TAKE_FRAMES)
    return rendered(scratch, "stream", settings)[0]


def take(scratch: Path) -> None:
    video, out = stream(scratch), fresh(scratch / "out")
    show(f"a take of {TAKE_FRAMES} frames", *AFA, video, "--out", out)
    show("  adding --overlay", *AFA, video, "--out", out, "--overlay")
    show("  in Python", *PYTHON, "import afa, sys; afa.code(sys.argv[1])", video)
    show("  fed to afa.Live", *PYTHON, LIVE, video)


def loop(short: Path, video: Path) -> None:
    with av.open(video, "w") as looped:
        for at in range(LOOPS):
            with av.open(short) as once:
                source = once.streams.video[0]
                copy = looped.streams.video[0] if at else looped.add_stream_from_template(source)
                shift = at * source.duration
                for packet in once.demux(source):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                        looped.mux(packet)


def hour(scratch: Path) -> None:
    video, out, trials = scratch / "hour.mp4", fresh(scratch / "hour"), scratch / "trials.csv"
    if not video.exists():
        loop(stream(scratch), video)
    trials.write_text(
        "start,end,label\n" + "".join(f"{6 * at},{6 * at + 5},trial {at}\n" for at in range(600))
    )
    command = *AFA, video, "--out", out
    show("an hour", *command)
    show("  again, with another --neutral", *command, "--neutral", 2)
    command += ("--neutral", 2)
    show("  adding --elan and 600 --intervals", *command, "--elan", "--intervals", trials)
    show("  adding --report", *command, "--elan", "--report", "--intervals", trials)
    show("  afa agree, with its ELAN file", *COMMAND, "agree", out / "hour.csv", out / "hour.eaf")
    show("  in Python", *PYTHON, "import afa, sys; afa.code(sys.argv[1])", video)
    show("  decoding it, for comparison", *PYTHON, DECODE, video)
    events = len((out / "hour.events.csv").read_bytes().splitlines()) - 1
    print(
        f"  {events} events;",
        *(f"{path.name} {path.stat().st_size / 1e6:.1f} MB" for path in out.rglob("hour.*")),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (photographs, clips, take, hour)}
    if len(sys.argv) < 2 or not parts.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())
