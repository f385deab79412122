"""What a file of problems holds, whatever its format."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import UNNAMED, Answer
from reasoning_bench.contracts.problems import Array, Problems
from reasoning_bench.data.labelled import Labelled, with_masks
from reasoning_bench.data.rows import Row, answers_of, problems_of
from reasoning_bench.errors import InputError


@dataclass(frozen=True, eq=False)
class DataFile:
    problems: Problems
    outputs: dict[str, Array]  # by name, and masked where they are not scored
    # For each output, as much of its kind as the file states, as in {"kind": "mask", "per": "edge"}
    kinds: dict[str, dict[str, Any]] = field(default_factory=dict)
    ordered: bool | None = None
    split: Array | None = None  # for each problem, the name of its split

    def __post_init__(self) -> None:
        try:
            for name, stated in self.kinds.items():
                if name not in self.outputs:
                    raise InputError(f"{name!r} is not among the outputs {list(self.outputs)}")
                Answer.from_json(stated if "kind" in stated else {"kind": "mask"} | stated)
        except (InputError, TypeError, AttributeError) as error:
            example = '{"answer": {"kind": "pointer", "per": "node"}}'
            raise InputError(f"kinds must be as in {example}: {error}") from None

    @classmethod
    def of_labelled(cls, data: Labelled, ordered: bool) -> "DataFile":
        kinds = {name: kind.to_json() for name, kind in data.kinds.items()}
        # A lone class or number per problem or node needs none, so the first release can read it.
        plain = list(kinds) == [UNNAMED] and "per_node" in repr(data.kinds[UNNAMED])
        outputs = with_masks(data.outputs, data.masks)
        return cls(data.problems, outputs, {} if plain else kinds, ordered or None)

    @classmethod
    def of_rows(cls, rows: list[Row]) -> "DataFile":
        problems = problems_of(rows)
        found = answers_of(rows, problems)
        outputs = {name: x if np.ma.is_masked(x) else x.data for name, (x, _) in found.items()}
        # Once they are padded, answers per edge may look like answers per node.
        kinds = {name: {"per": per} for name, (_, per) in found.items() if per == "edge"}
        return cls(problems, outputs, kinds)  # type: ignore[arg-type]
