"""Each number that paper A prints, beside its counterpart in this study or the reason why there is none."""

from collections.abc import Callable, Iterator
from functools import reduce
from string import Formatter
from typing import Any, NamedTuple

from afa.face.points import ANCHORS, POINTS, part_indices
from afa.report.numbers import Unavailable, decimal, decimals, figure, p_value, percent, reason, small, test
from afa.study.methods import PAPER_A_POINTS
from afa.study.results import Document, Results

_MAIN_REGIONS = ("brow", "eye", "mouth")  # the smile's samples are those of AU 6 and 12 over again
_NOT_RUN: Document = {"unavailable": "this analysis is not in the study's settings"}
# The words that a manifest may use for the paper's groups.
_GROUPS = {
    "female_percent": ("gender", {"female", "f", "woman"}),
    "african_american_percent": ("ethnicity", {"african_american", "black"}),
    "asian_or_latino_percent": (
        "ethnicity",
        {"asian", "east_asian", "south_asian", "west_asian", "latino", "latina", "hispanic"},
    ),
}


class Line(NamedTuple):
    label: str
    published: str
    ours: str  # an Unavailable if there is no figure
    keys: tuple[str, ...] = ()  # of published.yaml, below paper_a


def _show(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_show, value))
    if isinstance(value, float) and value < 1:
        return decimal(value, max(2, len(f"{value:f}".rstrip("0")) - 2))
    return "not printed" if value is None else str(value)


class _Published(Formatter):
    """Fills in a section's published values, and notes which were shown."""

    def __init__(self, paper: Document, section: str) -> None:
        self._paper, self._section, self.keys = paper, section, list[str]()

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> tuple[str, str]:
        self.keys.append(key := f"{self._section}.{field_name}")
        return _show(reduce(dict.__getitem__, key.split("."), self._paper)), key


class PaperAComparison:
    def __init__(self, results: Results) -> None:
        self.paper = results.audit["published"]["paper_a"]
        self.metrics, self.settings = results.metrics, results.provenance["settings"]
        self.regions = results.metrics["methods"].get("points_dfa", {})

    def line(self, label: str, section: str, template: str, ours: object) -> Line:
        """`template` names the published values of a section as {key} or {key.key}."""
        published = _Published(self.paper, section)
        text = published.format(template)
        return Line(label, text, ours if isinstance(ours, str) else str(ours), tuple(published.keys))

    def sample(self) -> Iterator[Line]:
        corpus, line = self.metrics["corpus"], self.line
        unknown = Unavailable("a manifest does not record this")
        yield line("People", "sample", "{subjects}", corpus["subjects"])
        ages = corpus["age_years"] and "{:g}, {:g}".format(*corpus["age_years"])
        yield line(
            "Youngest, oldest", "sample", "{age_years}", ages or Unavailable("the corpus does not give age")
        )
        for label, key in zip(
            ("Female", "African-American or black", "Asian or Latino"), _GROUPS, strict=True
        ):
            yield line(label, "sample", f"{{{key}}}%", self._share(*_GROUPS[key]))
        for trait, found in corpus["traits"].items():
            if "people" in found:
                groups = ", ".join(f"{n} {group}" for group, n in found["people"].items())
                yield Line(f"People by {trait.replace('_', ' ')}", "", groups)
        yield line(
            "Cameras",
            "sample",
            "{cameras_used} of {cameras} used; the other at {side_camera_degrees}°",
            unknown,
        )
        displays = "{displays_performed}, of which {emotion_displays} + {other_displays_coded} were coded"
        yield line("Displays", "sample", displays, unknown)
        kept = f"{corpus['sequences_kept']} measured, of {corpus['sequences']} by {corpus['subjects']} people"
        yield line("Sequences", "dataset", "{sequences} of {subjects} people", kept)
        least = self.settings["analysis"]["min_occurrences"]
        selection = line("Fewest occurrences of a class", "dataset", "{min_occurrences}", least)
        yield selection._replace(keys=(*selection.keys, "sample.min_occurrences"))
        main = [
            self.regions[r]
            for r in _MAIN_REGIONS
            if r in self.regions and "unavailable" not in self.regions[r]
        ]
        counts = [found["class_counts"][name] for found in main for name in found["classes"]]
        yield line(
            "Samples analysed",
            "dataset",
            "{samples} of {classes} classes",
            f"{sum(counts)} of {len(counts)} classes",
        )
        frames, rate = corpus["mean_frames"], corpus["frames_per_second"]
        yield line("Mean frames", "images", "about {mean_frames_approx}", f"{frames:.1f}")
        yield line(
            "Frames a second",
            "images",
            "{frames_per_second}",
            f"{rate:g}" if rate else Unavailable("pictures have no times"),
        )
        sizes = ", ".join(list(corpus["frame_sizes"])[:4])
        yield line("Frames", "images", "{width}×{height}, as {grey_bits}-bit grey", f"{sizes}, as 8-bit grey")
        turn: str = Unavailable("the paper's method does not measure head pose")
        if self.settings["corpus"]["path"] == "phantom":
            turn = f"rendered within {self.settings['phantom']['turn_degrees']:g}°"
        yield line("Head turn", "head_motion", "within about {out_of_plane_degrees_approx}°", turn)

    def _share(self, trait: str, words: set[str]) -> str:
        found = self.metrics["corpus"]["traits"][trait]
        if "people" not in found:
            return reason(found, trait)
        named = sum(
            n for group, n in found["people"].items() if group.replace("-", "_").replace(" ", "_") in words
        )
        return (
            percent(named / sum(found["people"].values()))
            if named
            else Unavailable(f"no {trait} is written as {', '.join(sorted(words))}")
        )

    def reliability(self) -> Iterator[Line]:
        coders, marking, line = self.metrics["coders"], self.metrics["marking"], self.line
        apart = marking.get("left_out_for_different_frames")
        note = f", and {apart} left out because the markers marked different frames" if apart else ""
        twice = figure(coders, "double_coded_percent", lambda share: f"2 coders; {share:.0f}% coded twice")
        yield line(
            "FACS coders", "facs_reliability", "{coders} coders; {double_coded_percent}% coded twice", twice
        )
        yield line(
            "Mean kappa between coders", "facs_reliability", "{mean_kappa}", figure(coders, "mean_kappa")
        )
        for region, found in coders.get("by_region", {}).items():
            yield Line(f"Kappa between coders, {region} classes", "", figure(found, "kappa"))
        yield line(
            "First frames marked twice",
            "marking_reliability",
            "{frames}",
            figure(marking, "frames", lambda n: f"{n}{note}"),
        )
        for label, key, show in (
            ("Mean error, px at the paper's scale", "mean_error_px", "{:.2f}".format),
            ("Pearson r", "pearson_r", decimal),
        ):
            pair = marking.get(key)
            ours = f"{show(pair['x'])}, {show(pair['y'])}" if pair else reason(marking, key)
            yield line(f"{label}: across, down", "marking_reliability", f"{{{key}.x}}, {{{key}.y}}", ours)

    def method(self) -> Iterator[Line]:
        settings, line = self.settings, self.line
        frames = "every frame's" if settings["alignment"]["per_frame"] else "the first frame's"
        yield line(
            "Alignment",
            "alignment",
            "{transform}, by {anchors} anchors",
            f"affine, by {frames} {len(ANCHORS)} anchors",
        )
        planar = Unavailable("paper A only suggests it")
        yield line(
            "Model for larger turns", "head_motion", "planar, {planar_model_parameters} parameters", planar
        )
        parts = ", ".join(f"{len(part_indices(part))} {part}" for part in ("brow", "eye", "nose", "mouth"))
        yield line(
            "Points",
            "points",
            "{total}: {brow} brow, {eye} eye, {nose} nose, {mouth} mouth",
            f"{len(POINTS) - len(ANCHORS)}: {parts}",
        )
        tracker = "{window_px}, {window_px} px; {levels} levels; up to {max_displacement_px:g} px".format(
            **settings["tracker"]
        )
        yield line(
            "Window and pyramid",
            "tracker",
            "{window_px} px; {pyramid_levels} levels; up to {max_displacement_px} px",
            tracker,
        )
        used = (
            "{brow_points} brow, {eye_points} eye, {smile_points} smile, "
            "{mouth_points}+{nostril_points} mouth; {values_per_point} values each"
        )
        ours = ", ".join(f"{len(points)} {region}" for region, points in PAPER_A_POINTS.items())
        yield line("Points classified", "classifier", used, f"{ours}; 2 values each")
        yield line("Priors", "classifier", "{priors}", settings["analysis"]["priors"])
        timed = Unavailable("it depends on the machine, not the corpus; benchmarks/study.py measures it")
        machine = "{seconds_per_frame_approx} s a frame; {processors} × {cpu_mhz} MHz, {ram_mb} MB"
        yield line("Speed", "timing_method", machine, timed)
        hours = (
            "{sequences} sequences: {marking_hours_approx} h to mark, under {tracking_hours_below} h "
            "to track, at {frames_per_second_approx} frame/s and {cpu_mhz} MHz"
        )
        yield line("Time in all", "timing_discussion", hours, timed)

    def region(self, region: str) -> Iterator[Line]:
        found = self.regions.get(region, _NOT_RUN)
        printed, section = self.paper["results"][region], f"results.{region}"

        def line(
            label: str, template: str, ours: Callable[[], object], needs: Document = found, key: str = ""
        ) -> Line:
            lacking = "unavailable" in needs or f"{key}_unavailable" in needs
            return self.line(label, section, template, reason(needs, key) if lacking else ours())

        if region in self.paper["classes"]:
            classes = ", ".join(found["classes"]) if "unavailable" not in found else reason(found, "")
            yield self.line("Classes", "classes", f"{{{region}}}", classes)
        tests = found.get("tests_assuming_independence", {})
        bartlett = tests.get("bartlett", [])
        bound = printed["discriminant"]["canonical_p_below"]
        significant = next((at for at, one in enumerate(bartlett) if one["p"] >= bound), len(bartlett))
        for label, template, ours in (
            ("Wilks' lambda", "{discriminant.wilks_lambda}", lambda: small(found["wilks_lambda"])),
            ("Its test*", "p < {discriminant.wilks_p_below}", lambda: test(tests["rao_f"], "F")),
            (
                "Canonical correlations",
                "{discriminant.canonical_correlations}",
                lambda: decimals(found["canonical_correlations"]),
            ),
            (
                "Significant functions*",
                "{discriminant.functions_significant} at p < {discriminant.canonical_p_below}",
                lambda: f"{significant} at p < {small(bound)}",
            ),
            ("Bartlett's test of each*", "", lambda: "; ".join(test(one, "χ²") for one in bartlett)),
        ):
            yield line(label, template, ours, key="wilks")
        for label, key in (
            ("Box's M*", "box_m"),
            ("Box's M of the canonical scores*", "box_m_of_canonical_scores"),
        ):
            if box := tests.get(key):
                yield Line(
                    label, "", f"{box['m']:.1f}; {test(box['f'], 'F')}" if "m" in box else reason(box, "m")
                )
        for part, name in (("train", "Training"), ("test", "Cross-validation")):
            score = found.get(part, found)
            yield self.line(
                f"{name}: accuracy",
                section,
                f"{{{part}.accuracy_percent}}%",
                figure(score, "accuracy", percent),
            )
            yield self.line(f"{name}: kappa", section, f"{{{part}.kappa}}", figure(score, "kappa"))
        score = found.get("test", found)
        shares = {
            name: one["correct"] / one["n"] for name, one in score.get("by_class", {}).items() if one["n"]
        }
        if by_class := printed["test"].get("class_accuracy_percent"):
            template = ", ".join(f"AU {name} {{test.class_accuracy_percent.{name}}}%" for name in by_class)
            yield line(
                "Cross-validation: each class",
                template,
                lambda: ", ".join(f"AU {n} {percent(s)}" for n, s in shares.items()),
                score,
            )
        if "class_accuracy_range_percent_without_26" in printed["test"]:
            others = [share for name, share in shares.items() if name != "26"]
            template = "{test.class_accuracy_range_percent_without_26}"
            yield line("Lowest, highest % of a class but AU 26", template, lambda: _range(others), score)

    def claims(self) -> Iterator[Line]:
        def accuracy(part: str, regions: tuple[str, ...], show: Callable[[list[float]], str]) -> str:
            scores = [self.regions.get(region, {}).get(part, _NOT_RUN) for region in regions]
            lacking = [
                (region, score)
                for region, score in zip(regions, scores, strict=True)
                if "unavailable" in score
            ]
            if lacking:
                return Unavailable(f"{lacking[0][0]}: {lacking[0][1]['unavailable']}")
            return show([score["accuracy"] for score in scores])

        def each(shares: list[float]) -> str:
            return ", ".join(map(percent, shares))

        line, lowest = self.line, accuracy("train", _MAIN_REGIONS, lambda shares: percent(min(shares)))
        least = line(
            "Lowest training accuracy of brow, eye and mouth",
            "abstract",
            "{train_accuracy_percent_at_least}%",
            lowest,
        )
        above = self.paper["discussion"]["train_accuracy_percent_above"]
        yield least._replace(
            published=f"{least.published} (above {above}%)",
            keys=(*least.keys, "discussion.train_accuracy_percent_above"),
        )
        template = ", ".join(f"{{test_accuracy_percent.{region}}}%" for region in _MAIN_REGIONS)
        yield line(
            "Cross-validation accuracy of brow, eye, mouth",
            "abstract",
            template,
            accuracy("test", _MAIN_REGIONS, each),
        )
        yield line(
            "Its lowest, highest %",
            "discussion",
            "{test_accuracy_range_percent}",
            accuracy("test", _MAIN_REGIONS, _range),
        )
        for part, name in (("train", "training"), ("test", "cross-validation")):
            yield line(
                f"Smiles, {name}",
                "discussion",
                f"{{smile_{part}_accuracy_percent}}%",
                accuracy(part, ("smile",), each),
            )
        yield line(
            "Sequences", "discussion", "over {sequences_above}", self.metrics["corpus"]["sequences_kept"]
        )
        for trait in ("gender", "ethnicity"):
            found = {
                region: result["by_group"][trait]
                for region, result in self.regions.items()
                if "by_group" in result
            }
            tests = "; ".join(f"{region} {p_value(one['p'])}" for region, one in found.items() if "p" in one)
            yield Line(
                f"Accuracy and {trait}",
                "unrelated",
                tests or reason(next(iter(found.values()), _NOT_RUN), "p"),
            )


def _range(shares: list[float]) -> str:
    return (
        f"{percent(min(shares))[:-1]}, {percent(max(shares))[:-1]}"
        if shares
        else Unavailable("no such class was tested")
    )
