"""Bringing a stored cell up to the current format as it is read. Its file stays as it is."""

from typing import Any

from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.store.record import ORDINARY, pack, unpack


def from_format_1(cell: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one unnamed output, and outcomes for the test split alone."""
    right, asked = cell.pop("right", None), cell.pop("asked", None)
    for name, split in cell.get("splits", {}).items():
        if split["accuracy"] is not None:
            split["outputs"] = {UNNAMED: split["accuracy"]}
            if not cell["shape"]["per_node"]:
                split["exact"] = split["accuracy"]
        elif name not in ORDINARY:
            split["failed"] = split.get("key") is None or not split["problems"]
    if right and asked:
        solved = unpack(right) == unpack(asked)
        outcomes = {UNNAMED: {"right": right, "asked": asked}}
        cell["splits"]["test"] |= {
            "outcomes": outcomes,
            "solved": pack(solved),
            "exact": solved.mean(),
        }
    if encoding := cell.get("encoding"):
        kind, code = encoding.pop("kind"), encoding.pop("answer")
        kind["kind"], answers = ("classes", {}) if "count" in kind else ("number", {UNNAMED: code})
        encoding |= {
            "kinds": {UNNAMED: kind},
            "answers": answers,
            "context": None,
            "positions": False,
        }
    return cell | {"format": 2}
