"""How the samples of a region are divided, classified and scored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

RegionName = Literal["brow", "eye", "smile", "mouth"]
MethodName = Literal[
    "points_dfa", "points_hmm", "flow_dfa", "flow_hmm", "furrows_dfa", "furrows_hmm", "fused"
]


def measured_by(method: MethodName) -> str:
    """The rule whose output a method reads: the papers' tracker, or ours."""
    return "track_points" if method.startswith(("points", "furrows")) else "track_face"


class HmmSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    states: int = Field(ge=2, le=20)
    iterations: int = Field(ge=0, le=1000)
    own_share: float = Field(ge=0, le=1)
    ridge: float = Field(gt=0)


class Protocol(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = Field(ge=0, lt=2**32)
    min_occurrences: int = Field(ge=2)
    priors: Literal["equal", "observed"]
    covariance: Literal["canonical", "pooled", "full"]
    split: Literal["paper", "disjoint"]
    train_share: float = Field(gt=0, lt=1)
    random_splits: int = Field(ge=2, le=100_000)
    folds: int = Field(ge=2)
    resamples: int = Field(ge=20, le=100_000)
    min_cases_for_kappa: int = Field(ge=1)
    eigenflows: int = Field(ge=1, le=15)
    furrow_ridge: float = Field(gt=0)
    hmm: HmmSettings
