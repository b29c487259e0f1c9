"""Install afa as a stranger would, from a wheel and from a git URL, and run what the manual shows.

`make check-install` runs this. Every ```sh and ```python block of the README and the guides is run in order,
outside the checkout, on drawn faces.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take, write_sequence
from afa.facs.notation import units_of
from afa.media.frames import read_frames
from studies import PAPER_A, ROOT, SMALL, write_rows

UV = Path(sys.executable).with_name("uv")
GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
IN_A_CLONE = "docs/clusters-and-dvc.md"
SMALL_PHANTOM = {"phantom": {"people": 12, "sequences": 36, "frames": 8}, "analysis": SMALL}


def call(*command, cwd=None, env=None):
    done = subprocess.run([*map(str, command)], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def using(programs):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return environment | {
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
        "MPLBACKEND": "agg",
        "BROWSER": "true",
    }


def clone(folder):
    """The working files, committed afresh, so that changes not yet committed are tested too."""
    skipped = shutil.ignore_patterns(
        ".git", ".venv", "results", ".snakemake", "__pycache__", ".*_cache", ".hypothesis", "data"
    )
    shutil.copytree(ROOT, folder, ignore=skipped)
    (folder / "data").mkdir()
    shutil.copy(ROOT / "data/.gitignore", folder / "data")
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Begin"]):
        call(*GIT, *command, cwd=folder)
    return folder


def install(requirement, folder):
    call(UV, "venv", "--python", sys.executable, folder)
    call(
        UV, "pip", "install", "--python", folder, "--constraint", ROOT / "envs/requirements.txt", requirement
    )
    installed = call(UV, "pip", "freeze", "--python", folder)
    assert not re.search(r"^(dvc|snakemake-executor-plugin-slurm)==", installed, re.MULTILINE)
    return using(folder / "bin")


def users_files(folder):
    """Recordings, a coded corpus just large enough for the default settings, and the same as CK+."""
    takes = plan(PhantomSettings(kind="stream", people=1, sequences=2, frames=150))
    for name, script in zip(("interview", "task"), takes, strict=True):
        write_sequence(script, folder / f"recordings/{name}.mp4", folder.parent / "truth.npz")
    cv2.imwrite(str(folder / "rest.png"), Take(takes[0]).frame(0)[..., ::-1])
    rows = []
    displays = plan(PhantomSettings(people=40, sequences=400, frames=8))
    for code in ("12", "6+12"):
        for script in [s for s in displays if units_of(s["facs"]) & {6, 12} == units_of(code)][:27]:
            name, subject = (script[key].replace("P", "S") for key in ("sequence", "subject"))
            video = folder / f"corpus/videos/{name}.mp4"
            write_sequence(script, video, folder.parent / "truth.npz")
            rows.append(
                {"sequence": name, "subject": subject, "source": f"videos/{name}.mp4", "facs": script["facs"]}
            )
            (frames := folder / "CK+" / subject / name[5:]).mkdir(parents=True)
            for frame in read_frames([video]):
                cv2.imwrite(str(frames / f"{name}_{frame.number:08}.png"), frame.grey())
            np.savetxt(
                frames / f"{name}_{frame.number:08}_facs.txt", [(u, 0) for u in units_of(script["facs"])]
            )
    write_rows(folder / "corpus/sequences.csv", rows)
    return folder


def review(command, folder, environment):
    """Start the server, fetch its page and all that the page links to, and stop it with Ctrl-C."""
    options = {"cwd": folder, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["bash", "-c", f"exec {command}"], text=True, **options) as server:
        try:
            printed = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\S+", printed)):
                printed += (line := server.stdout.readline())
                assert line, f"{command}\n{printed}"
            handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
            browser = urllib.request.build_opener(*handlers)
            page = browser.open(address[0], timeout=60)
            links = re.findall(r'(?:src|href)="(?!data:|#)([^"]+)"', page.read().decode())
            assert links
            for link in links:
                assert browser.open(urllib.parse.urljoin(page.url, link), timeout=60).read()
        finally:
            server.send_signal(signal.SIGINT)


def follow(page, folder, environment):
    """Run a page's examples. Its Python blocks are one program, which runs after its commands."""
    began, text = time.monotonic(), (ROOT / page).read_text(encoding="utf-8")
    for block in re.findall(r"(?ms)^```sh\n(.*?)^```", text):
        for part in re.split(
            r"(?m)^((?:afa review|make|pip install|tests/slurm.sh|.*--profile)\b.*)\n", block
        ):
            if part.startswith("afa review"):
                review(part, folder, environment)
            elif part.startswith("make"):  # run by CI itself, but for those that rewrite what git keeps
                target = part.partition("#")[0].strip()
                assert target in (
                    *re.findall(r"make [\w-]+", (ROOT / ".ci/run").read_text()),
                    "make reference",
                    "make model",
                ), part
            elif not re.match(r"pip install|tests/slurm.sh|.*--profile", part):  # `install`; tests/slurm.sh
                call("bash", "-euc", part, cwd=folder, env=environment)
    if program := "".join(re.findall(r"(?ms)^```python\n(.*?)^```", text)):
        call("python", "-c", program, cwd=folder, env=environment)
    print(f"{page}: {time.monotonic() - began:.0f} s", flush=True)


def from_wheel(scratch, source, files):
    call(UV, "build", "--wheel", "--out-dir", scratch / "dist", source)
    environment = install(next(scratch.glob("dist/*.whl")), scratch / "wheel")
    folder = shutil.copytree(files, scratch / "with-wheel")
    if (studied := ROOT / "results/phantom").exists():
        # A wheel with the checkout's code reuses what `make study` measured. `from_git` starts afresh.
        shutil.copytree(studied, folder / "phantom-study", ignore=shutil.ignore_patterns("report"))
    first = [
        "README.md",
        "docs/tutorial.md",
        "docs/code.md",
        "docs/study.md",
    ]  # later pages open what these make
    pages = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/*.md"))]
    for page in dict.fromkeys([*first, *pages]):
        if page != IN_A_CLONE:
            follow(page, folder, environment)


def from_git(scratch, source, files):
    environment = install(f"git+{source.as_uri()}", scratch / "git")
    folder = shutil.copytree(files, scratch / "with-git")
    commands = """
        afa --version | grep "^afa [0-9]"
        afa models
        afa code recordings --out coded --elan
        afa agree coded/task.csv coded/task.eaf
    """
    call("bash", "-euc", commands, cwd=folder, env=environment)
    review("afa review coded", folder, environment)
    print("From a git URL: every command ran", flush=True)

    # The guide to DVC needs a clone, and the extras of the checkout's own environment.
    project = clone(scratch / "project")
    (project / "config/studies/phantom.yaml").write_text(yaml.safe_dump(SMALL_PHANTOM | PAPER_A))
    with (project / "config/studies/template.yaml").open("a") as template:
        yaml.safe_dump(PAPER_A | {"analysis": SMALL}, template)
    shutil.copytree(files / "corpus", scratch / "my-corpus")
    for setting in (["user.name", "Test"], ["user.email", "test@example.invalid"]):
        call("git", "config", *setting, cwd=project)
    follow(IN_A_CLONE, project, using(UV.parent) | {"PYTHONPATH": str(project / "src")})


if __name__ == "__main__":
    with TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        scratch = Path(temporary).resolve()
        source, files = clone(scratch / "source"), users_files(scratch / "files")
        for done in [pool.submit(way, scratch, source, files) for way in (from_wheel, from_git)]:
            done.result()
