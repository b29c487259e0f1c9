"""What `afa epochs` costs on many recordings of one minute, with 20 onsets each and every unit.

usage: epochs.py SCRATCH [RECORDINGS ...]    by default 1000 and 10000; the tables are links to one
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import write_sequence
from afa.formats.record import Face, read_records, write_record

AFA = Path(sys.executable).with_name("afa")


def main(scratch: Path, counts: list[int]) -> None:
    if not (one := scratch / "one").exists():
        (script,) = plan(PhantomSettings(kind="stream", people=1, sequences=1, frames=1800))
        write_sequence(script, scratch / "take.mp4", scratch / "take.npz")
        subprocess.run([AFA, "code", scratch / "take.mp4", "--out", one], check=True)
    (record,) = read_records(one)
    for count in counts:
        (out := scratch / f"{count}").mkdir(exist_ok=True)
        (out / "summary.csv").touch()
        rows = ["recording,onset,kind"]
        for at in range(count):
            write_record(out, replace(record, name=f"r{at}", faces={0: Face({"participant": f"p{at // 2}"})}))
            for folder in ("", "records"):
                if not (table := out / folder / f"r{at}.csv").exists():
                    table.symlink_to((one / folder / "take.csv").resolve())
            rows += [f"r{at},{1.03 + 2.7 * trial:.2f},{'ab'[trial % 2]}" for trial in range(20)]
        (scratch / "onsets.csv").write_text("\n".join(rows))
        options = [
            "--onsets",
            scratch / "onsets.csv",
            "--window",
            "-1:4",
            "--baseline",
            "-1:0",
            "--by",
            "kind",
        ]
        began, child = (
            time.monotonic(),
            subprocess.Popen([AFA, "epochs", out, *options, "--out", scratch / "epochs"]),
        )
        usage, written = os.wait4(child.pid, 0)[2], (table := scratch / "epochs/epochs.csv").stat().st_size
        print(
            f"{count} recordings: {time.monotonic() - began:.0f} s, "
            f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"{usage.ru_maxrss / 1024:.0f} MB; {written / 1e6:.0f} MB written"
        )
        table.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [1000, 10000])
