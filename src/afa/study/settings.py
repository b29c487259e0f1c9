"""A study's settings: config.yaml's defaults, then the study's own file, then the user's changes."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from afa.corpora.corpus import Faces
from afa.corpora.phantom.plan import PhantomSettings
from afa.errors import InputError
from afa.face.alignment import AlignmentSettings
from afa.facs.classes import RegionClasses, Rule
from afa.formats.text import read_text
from afa.home import HOME
from afa.papers.points import TrackerSettings
from afa.study.protocol import MethodName, Protocol, RegionName

PHANTOM = "phantom"
_FREE_TEXT = {"study", "out", "path", "side_table", "about", "portraits", "one of show_subjects"}
_EMPTY_IS_NO_CHANGE = {
    "corpus", "about", "show_subjects", "phantom", "alignment", "tracker", "furrows", "analysis", "hmm",
    "regions",
}  # fmt: skip


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class CorpusSettings(_Section):
    path: str
    side_table: str | None = None
    faces: Faces | None = None
    about: str = ""


class FurrowSettings(_Section):
    threshold: float = Field(gt=0)


class Settings(_Section):
    study: str = Field(pattern=r"^[\w-]+$")
    out: str | None = Field(default=None, description="The study's folder; results/STUDY by default.")
    shards: int = Field(ge=1)
    corpus: CorpusSettings
    test_on: CorpusSettings | None
    show_subjects: tuple[str, ...]
    phantom: PhantomSettings
    alignment: AlignmentSettings
    tracker: TrackerSettings
    furrows: FurrowSettings
    methods: tuple[MethodName, ...] = Field(min_length=1)
    unit_model: Literal["truth", "codes"] | None
    analysis: Protocol
    label_rule: Rule
    regions: dict[RegionName, RegionClasses]

    @property
    def folder(self) -> Path:
        return Path(self.out or f"results/{self.study}")

    @field_validator("regions", mode="before")
    @classmethod
    def _without_dropped(cls, regions: Any) -> Any:
        def prune(value: Any) -> Any:
            return (
                {k: prune(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value
            )

        return prune(regions)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(path).replace("\N{NO-BREAK SPACE}", " "))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(document, dict | None):
        raise InputError(f"{path}: settings are written as `name: value`")
    return document or {}


def merged(*layers: Mapping[Any, Any]) -> dict[str, Any]:
    """Later layers change single settings of the earlier ones. `corpus: PATH` is short for its `path`."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            name = str(key)  # YAML reads the class 6 as a number
            if name in ("corpus", "test_on") and isinstance(value, str):
                value = {"path": value}
            if isinstance(value, Mapping):
                value = merged(result[name] if isinstance(result.get(name), dict) else {}, value)
            result[name] = value
    return result


def load_settings(changes: Mapping[str, Any], *, origin: object = "the settings") -> Settings:
    """The validated settings. `origin` is what a message blames for a fault."""
    defaults = read_yaml(HOME / "config" / "config.yaml")
    study = changes.get("study", defaults["study"])
    own = HOME / "config" / "studies" / f"{study}.yaml"
    if not own.is_file():
        raise InputError(f"there is no study {study!r}: {own} does not exist")
    try:
        return Settings.model_validate(
            merged(defaults, *(_as_meant(merged(layer)) for layer in (read_yaml(own), changes)))
        )
    except ValidationError as error:
        faults = [_explain(fault, defaults) for fault in error.errors()]
        raise InputError("\n  ".join([f"{origin}:", *faults])) from None


def _as_meant(typed: Any, name: str = "") -> Any:
    """Choices in any letter case, one value for a list, and a heading with only comments under it."""
    if isinstance(typed, dict):
        return {k: _as_meant(v, k) for k, v in typed.items() if v is not None or k not in _EMPTY_IS_NO_CHANGE}
    if isinstance(typed, list | tuple):
        return [_as_meant(one, f"one of {name}") for one in typed]
    if name in ("methods", "show_subjects"):
        return _as_meant([typed], name)
    return typed.lower() if isinstance(typed, str) and name not in _FREE_TEXT else typed


def anchored(changes: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The changes with every relative path started at `folder`."""
    result = merged(changes)
    places = [("corpus", "path"), ("corpus", "side_table"), ("test_on", "path"), ("test_on", "side_table")]
    for section, key in [*places, ("phantom", "portraits")]:
        values = result.get(section)
        if isinstance(values, dict) and isinstance(values.get(key), str) and values[key] != PHANTOM:
            values[key] = str((folder / Path(values[key]).expanduser()).absolute())
    return result


def _explain(fault: Mapping[str, Any], defaults: Any) -> str:
    *sections, name = map(str, fault["loc"])
    where = ".".join([*sections, name])
    if fault["type"] != "extra_forbidden":
        return f"{where}: {fault['msg']}"
    for section in sections:
        defaults = defaults.get(section) or {}
    return f"{where}: no such setting" + "".join(
        f"; is it {m}?" for m in difflib.get_close_matches(name, defaults, 1)
    )
