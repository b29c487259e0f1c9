"""From settings to the jobs of a study. The corpus is checked here, before any of them runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

from afa.corpora.ckplus import read_ckplus
from afa.corpora.corpus import Corpus, Sequence
from afa.corpora.manifest import read_manifest
from afa.corpora.phantom.plan import plan as phantom_scripts
from afa.corpora.saved_marks import with_saved_marks
from afa.errors import InputError
from afa.facs.classes import Labelled
from afa.facs.notation import units_of
from afa.fingerprint import code_digest, digest
from afa.home import HOME
from afa.study.file_digests import FileDigests
from afa.study.folder import check_folder
from afa.study.jobs import LOG, Job, Spec, Study, readable
from afa.study.protocol import RegionName, measured_by
from afa.study.settings import PHANTOM, CorpusSettings, Settings, read_yaml

_JOBS_PER_SHARD = 200  # at most, on average


def plan_study(settings: Settings, read_by: Mapping[str, Iterable[str]]) -> Study:
    """`read_by` has each rule's settings, such as `analysis.seed`. Its step gets no others."""
    return _Planner(settings, read_by).study()


def read_corpus(settings: CorpusSettings) -> Corpus:
    path = Path(settings.path)
    if path.is_dir():
        return read_ckplus(path, Path(settings.side_table) if settings.side_table else None)
    if not path.exists():
        raise InputError(f"{path}: there is no such manifest or CK+ folder")
    if settings.side_table:
        raise InputError(f"{settings.side_table}: a side table is for CK+; add its columns to {path}")
    return read_manifest(path)


class _Planner:
    def __init__(self, settings: Settings, read_by: Mapping[str, Iterable[str]]) -> None:
        self.settings = settings
        values = settings.model_dump(mode="json")
        self.declared = {
            rule: {name.rpartition(".")[2]: reduce(getitem, name.split("."), values) for name in names}
            for rule, names in read_by.items()
        }
        self.folder = settings.folder
        check_folder(self.folder)
        self.file_digest = FileDigests(self.folder / ".snakemake" / "afa-digests.json")
        self.jobs: dict[str, Job] = {}
        self.by_person: dict[str, dict[Job, None]] = {}  # each person's measuring jobs, in order
        self.read_by_methods = {measured_by(method) for method in settings.methods}
        self.renderer: dict[Path, Job] = {}  # of each phantom video

    def add(self, rule: str, label: str, spec: Spec, needs: list[Job], places: Spec | None = None) -> Job:
        code = code_digest(HOME / "workflow" / "scripts" / f"{rule}.py")
        spec = spec | self.declared.get(rule, {})
        key = digest([spec, code, [job.name for job in needs]])
        job = Job(rule, f"{readable(label)}-{key}", spec, tuple(needs), places or {})
        return self.jobs.setdefault(job.name, job)

    def study(self) -> Study:
        settings = self.settings
        wanted = {"corpus": settings.corpus} | ({"test_on": settings.test_on} if settings.test_on else {})
        corpora = self.corpora(wanted)
        measured = {
            role: [(s, self.measure(s)) for s in corpus.sequences] for role, corpus in corpora.items()
        }
        shard_of = self.shards()

        described = {
            role: self.describe(corpora[role], wanted[role].about, measured[role]) for role in corpora
        }
        analysed = {region: self.discriminate(region, measured) for region in settings.regions}
        illustrated = self.illustrate(corpora["corpus"], measured["corpus"])
        graded = [self.grade(corpora, measured)] if settings.unit_model else []
        self.file_digest.remember()
        audited = self.add(
            "audit", "papers", {"published": read_yaml(HOME / "config" / "published.yaml")}, []
        )
        spec: Spec = {
            "described": {role: job.output for role, job in described.items()},
            "analysed": {region: job.output for region, job in analysed.items()},
            "illustrated": illustrated.output,
            "unclassed": self.unclassed(corpora),
            "settings": settings.model_dump(mode="json", exclude={"out", "shards"}),
            "graded": graded[0].output if graded else None,
            "audited": audited.output,
            "code": {
                rule: code_digest(HOME / "workflow" / "scripts" / f"{rule}.py")
                for rule in dict.fromkeys(job.rule for job in self.jobs.values())
                if rule != "shard"
            },
            "sources": {
                role: digest([_content(*pair) for pair in pairs]) for role, pairs in measured.items()
            },
        }
        kept = [name for job in self.jobs.values() for name in (job.output, LOG.format(job=job.name))]
        self.add(
            "report",
            "report",
            spec,
            [*described.values(), *analysed.values(), *graded, illustrated, audited],
            {
                "keep": kept,
                "sequences": [_located(*pair) for pair in measured["corpus"]],
                "manifest_folder": str(path.resolve().parent)
                if (path := Path(settings.corpus.path)).is_file()
                else None,
            },
        )
        automatic = any(
            job.rule == "track_points" and None in job.spec["marks"] for job in self.jobs.values()
        )
        return Study(
            self.folder,
            self.jobs,
            shard_of,
            automatic or "track_face" in spec["code"] or bool(settings.phantom.portraits),
        )

    def corpora(self, wanted: dict[str, CorpusSettings]) -> dict[str, Corpus]:
        corpora, faults = {}, []
        for role, settings in wanted.items():
            try:
                corpus = self.phantom() if settings.path == PHANTOM else read_corpus(settings)
                folders = [self.folder] if role == "corpus" else []
                folders += [Path(settings.path).parent] if Path(settings.path).is_file() else []
                corpus = with_saved_marks(corpus, folders)
            except InputError as error:
                faults.append(str(error))
                continue
            # In a fixed order, so that sorting the manifest changes no split.
            ordered = sorted(corpus.sequences, key=lambda sequence: sequence.name)
            corpora[role] = replace(corpus, faces=settings.faces or corpus.faces, sequences=ordered)
        if faults:
            raise InputError("\n".join(faults))
        return corpora

    def phantom(self) -> Corpus:
        by_subject: dict[str, list[Spec]] = {}
        for script in phantom_scripts(self.settings.phantom):
            by_subject.setdefault(script["subject"], []).append(script)
        sequences = []
        for subject, scripts in by_subject.items():
            job = self.add("render", subject, {"scripts": scripts}, [])
            folder = Path(job.output).parent
            for script in scripts:
                name = script["sequence"]
                video = folder / "videos" / f"{name}.mp4"
                self.renderer[video] = job
                truth = folder / "truth" / f"{name}.json"
                sequences.append(
                    Sequence(
                        name,
                        subject,
                        (video,),
                        script["facs"],
                        marks_2=truth,
                        truth=truth.with_suffix(".npz"),
                        traits=script["traits"],
                    )
                )
        return Corpus(PHANTOM, "rendered", sequences)

    def measure(self, sequence: Sequence) -> dict[str, Job]:
        """The jobs that read a sequence's frames. Its codes are not among their inputs."""
        renderer = self.renderer.get(sequence.files[0]) if sequence.files else None
        needs = [renderer] if renderer else []
        marks = [sequence.marks]
        if sequence.marks_2:
            marks.append(None if sequence.marks_2 == "automatic" else sequence.marks_2)

        def content(path: Path) -> str:
            return (
                path.name if renderer and not path.is_absolute() else f"{path.name} {self.file_digest(path)}"
            )

        source: Spec = {
            "files": digest([content(path) for path in sequence.files]),
            "first_frame": sequence.first_frame,
            "last_frame": sequence.last_frame,
            "marks": [path and content(path) for path in marks],
        }
        places: Spec = {
            "sequence": f"{sequence.name} {source['files']}",
            "files": [str(path) for path in sequence.files],
            "marks": [path and str(path) for path in marks],
        }
        jobs = {"track_points": self.add("track_points", sequence.name, source, needs, places)}
        if self.settings.unit_model or "track_face" in self.read_by_methods:
            first_only = {"marks": source["marks"][:1]}, {"marks": places["marks"][:1]}
            jobs["track_face"] = self.add(
                "track_face", sequence.name, source | first_only[0], needs, places | first_only[1]
            )
        self.by_person.setdefault(sequence.subject, {}).update(dict.fromkeys([*needs, *jobs.values()]))
        return jobs

    def shards(self) -> dict[Job, Job]:
        """Deal the people out to a few jobs: on a cluster, a submission costs far more than a sequence."""
        people = list(self.by_person.values())
        count = min(max(self.settings.shards, len(self.jobs) // _JOBS_PER_SHARD), len(people))
        shard_of: dict[Job, Job] = {}
        for at in range(count):
            members = [job for jobs in people[at::count] for job in jobs]
            shard = self.add("shard", f"{at + 1}", {"members": [job.name for job in members]}, [])
            shard_of |= dict.fromkeys(members, shard)
        return shard_of

    def describe(self, corpus: Corpus, about: str, measured: list[tuple[Sequence, dict[str, Job]]]) -> Job:
        rows = [
            _case(sequence, {"track_points": jobs["track_points"]})
            | {"facs": sequence.facs, "facs_2": sequence.facs_2, "coded_units": sequence.coded_units}
            | {"second_marking": sequence.second_marking}
            for sequence, jobs in measured
        ]
        spec: Spec = {"name": corpus.name, "faces": corpus.faces, "about": about, "sequences": rows}
        return self.add("describe", "corpus", spec, [jobs["track_points"] for _, jobs in measured])

    def label(self, sequence: Sequence, region: RegionName) -> Labelled:
        if sequence.facs is None:
            return Labelled(None, "the sequence has no FACS code")
        coded = None if sequence.coded_units is None else frozenset(sequence.coded_units)
        return self.settings.regions[region].label(
            units_of(sequence.facs), rule=self.settings.label_rule, coded=coded
        )

    def discriminate(
        self, region: RegionName, measured: dict[str, list[tuple[Sequence, dict[str, Job]]]]
    ) -> Job:
        spec: Spec = {"region": region, "classes": list(self.settings.regions[region].classes)}
        needs: list[Job] = []
        for role, pairs in measured.items():
            spec[role] = []
            for sequence, jobs in pairs:
                if label := self.label(sequence, region).label:
                    read = {rule: job for rule, job in jobs.items() if rule in self.read_by_methods}
                    spec[role].append(_case(sequence, read) | {"label": label})
                    needs += read.values()
        return self.add("discriminate", region, spec, needs)

    def grade(
        self, corpora: dict[str, Corpus], measured: dict[str, list[tuple[Sequence, dict[str, Job]]]]
    ) -> Job:
        spec: Spec = {"name": corpora["corpus"].name, "faces": corpora["corpus"].faces}
        needs, truths = [], {}
        for role, pairs in measured.items():
            spec[role] = []
            for s, jobs in pairs:
                if s.facs is None:
                    continue
                row: Spec = {
                    "sequence": s.name,
                    "subject": s.subject,
                    "facs": s.facs,
                    "coded_units": s.coded_units,
                }
                row |= {"first_frame": s.first_frame, "measured": jobs["track_face"].output}
                if s.truth and self.settings.unit_model == "truth":
                    truths[f"{role} {s.name}"] = str(s.truth)
                    row["truth"] = "rendered" if jobs["track_face"].needs else self.file_digest(s.truth)
                spec[role].append(row)
                needs.append(jobs["track_face"])
        return self.add("grade", "units", spec, needs, truths)

    def unclassed(self, corpora: dict[str, Corpus]) -> list[Spec]:
        return [
            {
                "corpus": role,
                "sequence": s.name,
                "subject": s.subject,
                "facs": s.facs,
                "region": region,
                "cause": cause,
            }
            for role, corpus in corpora.items()
            for s in corpus.sequences
            for region in self.settings.regions
            if (cause := self.label(s, region).cause)
        ]

    def illustrate(self, corpus: Corpus, measured: list[tuple[Sequence, dict[str, Job]]]) -> Job:
        drawn = corpus.name == PHANTOM and not self.settings.phantom.portraits
        allowed = {subject.casefold() for subject in self.settings.show_subjects}
        candidates = []
        for sequence, jobs in measured:
            labels = {region: self.label(sequence, region).label for region in self.settings.regions}
            shown = drawn or sequence.subject.casefold() in allowed
            candidates.append(
                _case(sequence, jobs) | {"facs": sequence.facs, "labels": labels, "shown": shown}
            )
        classes = {region: list(found.classes) for region, found in self.settings.regions.items()}
        spec = {"sequences": candidates, "classes": classes, "faces": corpus.faces}
        return self.add("illustrate", "figures", spec, [job for _, jobs in measured for job in jobs.values()])


def _content(sequence: Sequence, jobs: dict[str, Job]) -> list[object]:
    """What the corpus gives for a sequence: its frames, marks and codes."""
    track = jobs["track_points"]
    source = [track.spec[key] for key in ("files", "first_frame", "last_frame", "marks")]
    return [
        sequence.name,
        sequence.subject,
        sequence.facs,
        sequence.facs_2,
        source,
        [j.name for j in track.needs],
    ]


def _located(sequence: Sequence, jobs: dict[str, Job]) -> Spec:
    """A row of the study's index."""
    places = jobs["track_points"].places
    return {
        "name": sequence.name,
        "subject": sequence.subject,
        "facs": sequence.facs,
        "files": places["files"],
        "first_frame": sequence.first_frame,
        "last_frame": sequence.last_frame,
        "marks": places["marks"][0],
        "marks_2": places["marks"][1] if sequence.marks_2 else None,
        "track_points": jobs["track_points"].output,
        "track_face": jobs["track_face"].output if "track_face" in jobs else None,
        "unreviewed_frame": sequence.unreviewed[0],
        "unreviewed_marks": sequence.unreviewed[1] and str(sequence.unreviewed[1]),
    }


def _case(sequence: Sequence, jobs: dict[str, Job]) -> Spec:
    outputs = {rule: job.output for rule, job in jobs.items()}
    return {
        "sequence": sequence.name,
        "subject": sequence.subject,
        "traits": sequence.traits,
        "measured": outputs,
    }
