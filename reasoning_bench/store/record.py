"""What is stored about one cell. docs/format.md describes each field."""

import base64
import zlib
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from reasoning_bench.contracts.answers import Array

FORMAT = 1
ORDINARY = ("train", "validation", "test")


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")  # keep what a later version of this format added


class Split(_Stored):
    """A cell's score on one split. The accuracy is None where the architecture declined it."""

    accuracy: float | None
    baseline: float | None
    problems: int
    reason: str | None = None
    task: str | None = None  # for a harder split, the spec of its task
    key: str | None = None  # for a harder split, a hash of all that decides its problems


class PublishedScore(_Stored):
    architecture: str
    accuracy: float
    source: str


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

    task: str
    task_name: str
    task_version: str
    task_parameters: dict[str, Any]
    architecture: str
    architecture_name: str
    architecture_parameters: dict[str, Any]
    family: str
    tuned: bool
    preset: str
    recipe: dict[str, Any]
    seed: int

    reference: str
    aligned: str | None
    is_aligned: bool
    published: list[PublishedScore] = []

    status: Literal["done", "failed", "unsupported"] = "failed"
    reason: str | None = None
    parameters: int | None = None
    seconds: float = 0.0
    splits: dict[str, Split] = {}
    right: str | None = None  # packed: for each test problem, how many of its answers were right
    asked: str | None = None  # and how many it has
    curve: list[Point] = []
    best_step: int | None = None
    batch_parts: int = 1  # more if memory was short; batch norms then saw only a part at a time
    shape: dict[str, Any] | None = None
    encoding: dict[str, Any] | None = None
    weights_sha256: str | None = None

    command: str = ""
    finished: str = ""  # ISO 8601, in UTC
    device: str = ""
    hardware: str = ""
    versions: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> "Record":
        if not {"train_size", "steps", "batch_size"} <= self.recipe.keys():
            raise ValueError("its recipe is incomplete")
        if self.status == "done":
            if any(self.accuracy(name) is None for name in ORDINARY):
                raise ValueError("it is marked done, but lacks a score")
            if len(self.outcomes()) != self.splits["test"].problems:
                raise ValueError("its outcomes do not match its test problems")
        return self

    def accuracy(self, split: str) -> float | None:
        return self.splits[split].accuracy if split in self.splits else None

    def outcomes(self) -> Array:
        """For each test problem, the share of its answers that were right."""
        return np.asarray(unpack(self.right or "") / unpack(self.asked or ""))


def pack(counts: Array) -> str:
    return base64.b64encode(zlib.compress(counts.astype("<u4").tobytes(), 9)).decode()


def unpack(text: str) -> Array:
    try:
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<u4")
    except zlib.error as error:
        raise ValueError(f"its packed outcomes are damaged ({error})") from None
