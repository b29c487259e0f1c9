"""What the benchmarks share: running `afa` and its peers, and writing a table into the manual."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
H264 = ("-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", "18")
AFA = [sys.executable, "-c", "from afa.cli.main import main; main()"]
# A small process in between, since a child's peak memory starts from its parent's.
_WATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float  # of its largest process


def output_of(*command: object, **options: object) -> str:
    done = subprocess.run(list(map(str, command)), text=True, capture_output=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def cost(*command: object) -> Cost:
    return Cost(*map(float, output_of(sys.executable, "-I", "-c", _WATCH, *command).split()))


def code(source: Path, out: Path, *options: object) -> Cost:
    """Run `afa code` into an empty folder, since it would skip what is finished."""
    shutil.rmtree(out, ignore_errors=True)
    return cost(*AFA, "code", source, "--out", out, *options)


def made(path: Path, *arguments: object) -> Path:
    """A video that ffmpeg makes, unless an earlier run has."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        output_of("ffmpeg", "-y", *arguments, "-f", "mp4", path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def publish(name: str, table: pd.DataFrame, corner: str = "", decimals: int = 2) -> None:
    """Print a table, and write it wherever the manual has `<!-- table: name -->`."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else re.sub(r"^(-?)0\.", r"\1.", f"{value:.{decimals}f}")
        return str(value)

    rows = [[corner, *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
    print(text := "".join(f"| {' | '.join(map(cell, row))} |\n" for row in rows), flush=True)
    place = re.compile(rf"(?s)(<!-- table: {name} -->\n).*?(<!-- end -->)")
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        if place.search(before := page.read_text(encoding="utf-8")):
            page.write_text(place.sub(lambda at: f"{at[1]}\n{text}\n{at[2]}", before), encoding="utf-8")


@dataclass
class Benchmark:
    shared: Path  # it holds tools/ and data/
    scratch: Path
    peer_python: Path  # with mediapipe 0.10.21 and av
    rounds: int  # a timing is the median of these, and the methods take turns

    @property
    def data(self) -> Path:
        return self.shared / "data"

    def corpus(self, name: str) -> Path:
        return self.data / "yardstick" / name

    def clips(self) -> list[Path]:
        return sorted(
            path for path in self.data.glob("clips/*/*") if path.suffix in (".mp4", ".mov", ".mpg", ".flv")
        )

    def gathered(self, name: str, sources: Iterable[Path]) -> Path:
        """A folder with links to these files."""
        shutil.rmtree(folder := self.scratch / "inputs" / name, ignore_errors=True)
        folder.mkdir(parents=True)
        for source in sources:
            (folder / source.name).symlink_to(source.resolve())
        return folder

    def peer(self, method: str, corpus: Path) -> dict[str, float]:
        """By peers.py. It tells its CPU time, without start-up and writing."""
        python, out = (
            self.peer_python if "mediapipe" in method else sys.executable,
            self.scratch / method / corpus.name,
        )
        return json.loads(output_of(python, self.shared / "tools/peers.py", method, corpus, out))

    def landmarker(self, out: Path, sources: Iterable[Path]) -> dict[str, float]:
        return json.loads(output_of(self.peer_python, self.shared / "tools/landmarker.py", out, *sources))

    @classmethod
    def main(cls, parts: Iterable[str], usage: str) -> None:
        parser = argparse.ArgumentParser(description=usage)
        parser.add_argument("shared", type=Path, help="the folder of tools/ and data/")
        parser.add_argument("scratch", type=Path)
        parser.add_argument("--peer-python", type=Path, help="one with mediapipe 0.10.21 and av")
        parser.add_argument("--rounds", type=int, default=3, help="of timing")
        parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
        given = parser.parse_intermixed_args()
        sys.path.append(str(given.shared / "tools"))
        benchmark = cls(given.shared.resolve(), given.scratch.resolve(), given.peer_python, given.rounds)
        for part in given.parts or parts:
            getattr(benchmark, part)()
