"""A search's trials and conclusions, for a terminal."""

import shlex
from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType

from reasoning_bench.reporting.tables import new_table
from reasoning_bench.reporting.text import counted, percent, plain

SHOWN = 12


def search_view(best: Mapping[str, Any]) -> tuple[list[RenderableType], list[str]]:
    """What goes before the winner's own table, and what after."""
    trials = [one for one in best["trials"] if one["short"] is not None]
    trials.sort(key=lambda one: (one["full"] or 0, one["short"]), reverse=True)
    table = new_table("trial", "parameters", "short", "full")
    for one in trials[:SHOWN]:
        full = "pruned" if one["full"] is None else percent(one["full"])
        table.add_row(
            plain(one["architecture"]), f"{one['parameters']:,}", percent(one["short"]), full
        )
    heading = (
        f"{best['task']}: validation accuracy (%) of the best among {counted(len(trials), 'trial')}"
    )
    missing = [
        plain(f"{one['status']}: {one['architecture']}: {one['reason']}", "dim")
        for one in best["trials"]
        if one["short"] is None
    ]

    lines = []
    for choice in best["choices"]:
        scores = ", ".join(f"{value} {percent(score)}" for value, score in choice["best"].items())
        lines += [f"  {choice['choice']}: {scores}"] * choice["mattered"]
    if lines:
        lines.insert(0, "Choices that mattered, with the best short trial (%) of each value:")
    lines += [
        f"The trials cannot tell {one['choice']} apart from {', '.join(one['confounded_with'])}."
        for one in best["choices"]
        if one["confounded_with"]
    ]
    if idle := [
        x["choice"] for x in best["choices"] if not (x["mattered"] or x["confounded_with"])
    ]:
        lines.append(f"No clear difference: {', '.join(idle)}.")
    if prediction := best["prediction"]:
        mine, theirs = map(percent, prediction["validation"])
        outcome = {
            "won": "held: it is the winner",
            "tied": f"held: it does as well as the winner, {mine}% against {theirs}% on validation",
            "lost": f"did not hold: it scores {mine}% on validation, and the winner {theirs}%",
        }[prediction["how"]]
        lines.append(f"The task's prediction, {prediction['aligned']}, {outcome}.")
    if best["config"]:
        lines.append(f"Run the tuned architectures again with --config {best['config']}")
    score = percent(best["test"])
    lines.append(
        f"Winner, with {score}% on fresh seeds: --arch {shlex.quote(best['architecture'])}"
    )
    return [Group(plain(heading, "bold"), table, *missing)], lines
