"""What is stored about one cell. docs/format.md describes each field."""

import base64
import math
import re
import zlib
from statistics import fmean
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from reasoning_bench.contracts.problems import Array

FORMAT = 2
UNSCORED = 2  # in `solved`, a problem whose answers are all masked
ORDINARY = ("train", "validation", "test")
SIZED = re.compile(r"size-([1-9][0-9]*)")  # the name of a split from `--test-sizes`

Fraction = Annotated[float, Field(ge=0, le=1 + 1e-9)]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")  # keep what a later version of this format added


class Outcomes(_Stored):
    """For each problem, the numerator and the denominator of one output's score, packed."""

    right: str
    asked: str
    pooled: bool = False  # whether they are added up over the split before they are divided

    def counts(self) -> tuple[Array, Array]:
        return unpack(self.right), unpack(self.asked)

    def score(self, problems: Array | slice = slice(None)) -> float:
        """An F1 with nothing to find, and nothing found, is 1."""
        above, below = (terms[problems] for terms in self._terms())
        return float(above.sum() / below.sum()) if below.any() else 1.0

    def values(self) -> Array:
        """[problems]: they have the score as their mean, and its variance (the delta method)."""
        (above, below), score = self._terms(), self.score()
        return np.asarray(score + (above - score * below) / (below.mean() or 1))

    def _terms(self) -> tuple[Array, Array]:
        right, asked = self.counts()
        return (right, asked) if self.pooled else (right / asked.clip(1), asked > 0)


class Split(_Stored):
    """A cell's score on one split. Without an accuracy, `reason` says why."""

    accuracy: Fraction | None = None
    baseline: Fraction | None = None
    problems: int = 0
    sizes: tuple[int, int] | None = None  # the fewest and the most objects in a problem
    exact: Fraction | None = None
    outputs: dict[str, Fraction] = {}
    outcomes: dict[str, Outcomes] = {}
    solved: str | None = None  # packed: for each problem, 1 if it is exact, 0 if not, or UNSCORED
    reason: str | None = None
    failed: bool = False  # as opposed to declined
    notes: list[str] = []
    pool: int | None = None  # the problems from which every seed draws, if they are that few
    task: str | None = None  # for a harder split, the spec of its task
    key: str | None = None  # a hash of all that decides its score, but for the weights
    data: str | None = None  # and a hash of its problems

    @model_validator(mode="after")
    def _agrees_with_its_outcomes(self) -> "Split":
        scores = {name: one.score() for name, one in self.outcomes.items()}
        arrays = [x for one in self.outcomes.values() for x in one.counts()]
        claims = [(self.outputs.get(name), score) for name, score in scores.items()]
        claims += [(self.accuracy, fmean(scores.values()))] if scores else []
        if self.solved is not None:
            arrays.append(unpack(self.solved))
            claims.append((self.exact, exact_share(arrays[-1])))
        if any(len(array) != self.problems for array in arrays):
            raise ValueError("its outcomes do not match its problems")
        if any(stated is None or abs(stated - found) > 1e-6 for stated, found in claims):
            raise ValueError("a score contradicts its outcomes")
        return self

    @property
    def status(self) -> str:
        return "failed" if self.failed else "unsupported" if self.accuracy is None else "done"

    def values(self) -> Array | None:
        """Each problem's part in the accuracy. Format 1 kept it for the test split alone."""
        each = [one.values() for one in self.outcomes.values()]
        return np.mean(each, axis=0) if each else None


class Behaviour(_Stored):
    """What a plugin's network is and does, when it is built for `shape` from fixed seeds."""

    shape: dict[str, Any]
    structure: str  # a hash of its tensors' names and sizes, and of its optimiser
    numbers: list[float]  # the magnitudes of its outputs, loss and gradients

    def matches(self, other: "Behaviour") -> bool:
        pairs = zip(self.numbers, other.numbers, strict=False)
        close = all(math.isclose(*pair, rel_tol=1e-3, abs_tol=1e-6) for pair in pairs)
        return close and self.structure == other.structure


class PublishedScore(_Stored):
    architecture: str
    accuracy: float
    source: str
    model: str = ""


class StoredSuite(_Stored):
    name: str
    weights: dict[str, int]  # by the label of each of its tasks


class Point(_Stored):
    step: int
    epoch: float
    loss: float
    validation_loss: float
    validation_accuracy: float


class Record(_Stored):
    format: int = FORMAT
    identity: str
    variant: str  # the same for cells that differ only in their seed
    data: str  # a hash of the three ordinary splits
    inputs: str | None = None  # and of how they are encoded and judged
    code: str | None = None  # for a plugin's architecture, a hash of its source
    behaviour: Behaviour | None = None

    task: str
    task_name: str
    task_version: str
    task_parameters: dict[str, Any]
    architecture: str
    architecture_name: str
    architecture_parameters: dict[str, Any]
    family: str
    tuned: bool
    suggested: dict[str, Any] = {}  # values that the task gave it, in place of its defaults
    ablated: str | None = None  # the part of its reference that it lacks
    preset: str
    recipe: dict[str, Any]
    seed: int

    reference: str
    aligned: str | None
    is_aligned: bool
    published: list[PublishedScore] = []
    headline: str = "test"
    suite: StoredSuite | None = None  # in whose mean it counts

    status: Literal["done", "failed", "unsupported"] = "failed"
    reason: str | None = None
    parameters: int | None = None
    seconds: float = 0.0
    splits: dict[str, Split] = {}
    notes: list[str] = []
    elsewhere: bool = False  # it holds predictions that were handed in, and no model
    extra_loss: bool = False
    optimiser: str | None = None  # the name of the architecture's own
    curve: list[Point] = []
    best_step: int | None = None
    batch_parts: int = 1  # more if memory was short; batch norms then saw only a part at a time
    shape: dict[str, Any] | None = None
    encoding: dict[str, Any] | None = None
    weights_sha256: str | None = None

    command: str = ""
    finished: str = ""  # ISO 8601, in UTC
    used: str = ""  # when the last command that asked for it began
    device: str = ""
    hardware: str = ""
    captured: bool | None = None
    tf32: bool | None = None
    versions: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> "Record":
        if not {"train_size", "steps", "batch_size"} <= self.recipe.keys():
            raise ValueError("its recipe is incomplete")
        if self.elsewhere:
            if not (self.splits and all(one.outcomes for one in self.splits.values())):
                raise ValueError("it was made elsewhere, but lacks its outcomes")
        elif self.status == "done":
            if any(self.accuracy(name) is None for name in ORDINARY):
                raise ValueError("it is marked done, but lacks a score")
            if not self.splits["test"].outcomes or not (self.curve or self.parameters == 0):
                raise ValueError("it is marked done, but lacks its outcomes or its curve")
            if self.parameters is None:
                raise ValueError("it is marked done, but lacks its size")
        return self

    @property
    def failed(self) -> bool:
        """Whether training failed, or scoring one of its splits did."""
        return self.status == "failed" or any(split.failed for split in self.splits.values())

    def accuracy(self, split: str) -> float | None:
        return self.splits[split].accuracy if split in self.splits else None


def exact_share(solved: Array) -> float:
    return float((solved == 1).sum() / max(1, (solved != UNSCORED).sum()))


def pack(counts: Array) -> str:
    return base64.b64encode(zlib.compress(counts.astype("<u4").tobytes(), 9)).decode()


def unpack(text: str) -> Array:
    try:
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<u4").astype(np.int64)
    except zlib.error as error:
        raise ValueError(f"its packed outcomes are damaged ({error})") from None
