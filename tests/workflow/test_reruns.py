"""A change reruns exactly what depends on it, and gives what a fresh run gives."""

import os
import shutil

from studies import PAPER_A, copy_project, edit, job_counts, published_files, read_rows, run, write_rows

LATER = {"describe": 1, "illustrate": 1, "report": 1}


def snakemake(project, *options):
    done = run("snakemake", "--cores", *(options or ["1"]), cwd=project)
    return job_counts(done.stdout + done.stderr)


def test_each_change_reruns_what_depends_on_it(small_corpus, tmp_path):
    project = copy_project(tmp_path / "project", small_corpus, **PAPER_A)
    manifest, videos = project / "data/small/sequences.csv", project / "data/small/videos"
    everything = {"track_points": 36, "discriminate": 4, "audit": 1} | LATER
    assert snakemake(project) == everything
    rows = read_rows(manifest)
    write_rows(manifest, rows[::-1])
    (videos / "S001_001.mp4").touch()
    assert snakemake(project) == {}

    def would_run(path, old, new):
        edit(project / path, old, new)
        counts = snakemake(project, "2", "--dry-run")
        edit(project / path, new, old)
        return counts

    analyses, tracking = {"discriminate": 4, "report": 1}, {"track_points": 36, "discriminate": 4} | LATER
    assert would_run("config/config.yaml", "priors: equal", "priors: observed") == analyses
    assert would_run("config/config.yaml", "window_px: 13", "window_px: 15") == tracking
    assert would_run("src/afa/papers/discriminant.py", "Paper A's", "The paper's") == analyses
    assert would_run("src/afa/face/detection.py", "Finding", "Looking for") == tracking
    assert would_run("src/afa/report/templates/style.css", "66rem", "70rem") == {"report": 1}
    assert would_run("src/afa/cli/main.py", "The `afa`", "Our `afa`") == {}

    # This sequence shows 12 alone, so only the smile and the mouth use it.
    plain_smile = next(row for row in rows if row["facs"] == "12")
    video = manifest.parent / plain_smile["source"]
    shutil.copy(videos / "S002_001.mp4", video)
    os.utime(video, (0, 0))
    assert snakemake(project) == {"track_points": 1, "discriminate": 2} | LATER
    plain_smile["facs"] = "4+12"
    write_rows(manifest, rows)
    assert snakemake(project) == {"discriminate": 1} | LATER
    write_rows(manifest, rows[1:])
    assert "track_points" not in snakemake(project)
    assert len(list(project.glob("results/small/work/track_points/*"))) == 35

    step_by_step = published_files(project / "results/small")
    shutil.rmtree(project / "results")
    assert snakemake(project, "3") == everything | {"track_points": 35}
    assert published_files(project / "results/small") == step_by_step
