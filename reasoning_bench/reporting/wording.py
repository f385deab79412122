"""What every format says about a comparison, as plain text."""

from collections.abc import Sequence

from reasoning_bench.reporting.summary import (
    ALIGNED,
    ELSEWHERE,
    IMPROVING,
    OWN_TRAINING,
    PARTIAL,
    UNTUNED,
    Comparison,
    Gap,
    Row,
    gap_between,
)
from reasoning_bench.reporting.text import counted, duration, percent, points
from reasoning_bench.specs.parameters import digest
from reasoning_bench.specs.syntax import write

SMOKE = "The smoke preset only shows that things run: its accuracies mean nothing."
EXACT = "( ) exact: the share of problems that are wholly right"


def finding(comparison: Comparison) -> str:
    """The alignment gap, and then the gap to the best rival."""
    if wholes := dict.fromkeys(row.first.reference for row in comparison.ablations):
        return " ".join(_ablation_of(comparison, whole) for whole in wholes)
    row, reference = comparison.headline(), comparison.newest.reference
    if not reference:
        return f"No gap to measure on {comparison.task}: there is no reference."
    if row is None or row is comparison.reference:
        return f"No gap to measure on {comparison.task}: {reference} is the reference itself."
    if (gap := comparison.gap(row)).interval is None:
        return f"No gap to measure on {comparison.task}: {gap.reason}."
    aligned = row.first.aligned
    absent = f"the aligned {aligned} did not run" if aligned else "the task declares no aligned one"
    role = "made elsewhere" if row.first.elsewhere else f"the best on validation, as {absent}"
    role = "the aligned architecture" if row.first.is_aligned else role
    value, low, high = gap.interval.value, gap.interval.low, gap.interval.high
    over = f"{gap.seeds} seeds and " * (gap.over == "seeds") + "test problems"
    place = comparison.task + f", on its {comparison.split} split" * (comparison.split != "test")
    verdict = "" if low > 0 else ", which is no clear difference" if high >= 0 else ""
    verdict = verdict or (", against the theory" if high < 0 and row.first.is_aligned else "")
    return (
        f"Alignment gap on {place}: {row.label}, {role}, scores "
        f"{_distance(value)} {reference} "
        f"(95% interval over {over}: {points(low)} to {points(high)}){verdict}."
        + _beside_its_rival(comparison, row)
    )


def _beside_its_rival(comparison: Comparison, row: Row) -> str:
    if (rival := comparison.rival(row)) is comparison.reference:
        return " That is also its best rival." * (sum(bool(x.done) for x in comparison.rows) > 2)
    if rival is None or not (found := gap_between(row, rival, comparison.split).interval):
        return ""
    return (
        f" It scores {_distance(found.value)} its best rival, {rival.label} "
        f"({points(found.low)} to {points(found.high)})."
    )


def _ablation_of(comparison: Comparison, whole: str) -> str:
    rows = [row for row in comparison.ablations if row.first.reference == whole]
    gaps = {row: found for row in rows if (found := comparison.gap(row).interval)}
    changes: dict[str, list[str]] = {}
    for row, gap in sorted(gaps.items(), key=lambda pair: pair[1].value):
        if gap.high < 0 or gap.low > 0:
            part = f"{row.first.ablated} ({points(gap.value)})"
            changes.setdefault("falls" if gap.high < 0 else "rises", []).append(part)
    clear = ", and ".join(f"{way} without {', '.join(parts)}" for way, parts in changes.items())
    verdict = f"the score clearly {clear}" if changes else "no part clearly matters"
    verdict = verdict if gaps else "there is no gap to measure"
    return f"Ablation of {whole} on {comparison.task}: {verdict}."


def _distance(gap: float) -> str:
    if not round(100 * gap, 1):
        return "the same as"
    return f"{abs(100 * gap):.1f} points {'above' if gap >= 0 else 'below'}"


def detail(comparison: Comparison, published: bool = True) -> list[list[str]]:
    """One task's table as plain text, with its headings first and its baselines last."""
    splits = ["train", "test", *comparison.harder]
    gap = "gap" + f" on {comparison.split}" * (comparison.split != "test") + " [95%]"
    table = [["architecture", "parameters", "seeds", *splits, gap, "published", "time"]]
    for row in comparison.rows:
        figure = row.published() if published else None
        table.append(
            [
                f"{short_label(comparison, row)} {row.marks}".strip(),
                "" if row.first.parameters is None else f"{row.first.parameters:,}",
                str(len(row.done)) if row.done else "",
                *(row.shown(split, split != "train") for split in splits),
                "reference" if row is comparison.reference else gap_text(comparison.gap(row)),
                f"{100 * figure.accuracy:g}" if figure else "",
                duration(row.seconds) if row.done and row.first.curve else "",
            ]
        )
    table.append(
        ["baseline", "", "", *(percent(comparison.baseline(x)) for x in splits), "", "", ""]
    )
    needless = {
        "published": not any(x[-2] for x in table[1:]),
        gap: not comparison.newest.reference,
    }
    columns = [column for column in zip(*table, strict=True) if not needless.get(column[0])]
    return [list(line) for line in zip(*columns, strict=True)]


def short_label(comparison: Comparison, row: Row) -> str:
    """An ablation stands below the whole network, and need not repeat its name."""
    whole = f"{comparison.newest.reference} " * bool(row.first.ablated)
    return row.label.removeprefix(whole)


def legend(comparisons: Sequence[Comparison], with_gaps: bool) -> str:
    """What the marks mean."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    meanings = {
        f"{ALIGNED} aligned": with_gaps and any(row.first.is_aligned for row in rows),
        f"{UNTUNED} untuned": with_gaps and any(UNTUNED in row.marks for row in rows),
        f"{OWN_TRAINING} has a loss or an optimiser of its own": any(
            OWN_TRAINING in row.marks for row in rows
        ),
        f"{ELSEWHERE} made elsewhere, on a budget of its own": any(r.first.elsewhere for r in rows),
        f"{IMPROVING} still improving": any(row.improving for row in rows),
        f"{PARTIAL} mean of the finished seeds only": any(
            0 < len(r.done) < len(r.cells) for r in rows
        ),
        "n= its seeds": any(len(one.seed_counts) > 1 for one in comparisons),
        EXACT: any(
            row.exact(x) is not None
            for one in comparisons
            for row in one.rows
            for x in ("test", *one.harder)
        ),
    }
    return "   ".join(meaning for meaning, used in meanings.items() if used)


def notes(comparisons: Sequence[Comparison], with_gaps: bool = False) -> list[tuple[str, str]]:
    """The legend, what was decided about the data, and every reason for a missing number."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    lines = [legend(comparisons, with_gaps)]
    gaps = [one.gap(row) for one in comparisons for row in one.rows if row is not one.reference]
    if with_gaps and any(gap.over == "problems" for gap in gaps):
        lines.append("An interval from one seed leaves out training's variation; try --seeds 3.")
    if with_gaps and any(gap.interval and gap.reason for gap in gaps):
        lines.append("A gap uses only the seeds that both sides finished.")
    if with_gaps and any(row.done and row.accuracy("validation") is None for row in rows):
        lines.append("Validation picks the best rival, so a row that lacks that split comes last.")
    lines += tuned(comparisons)
    if any(one.ablations for one in comparisons):
        lines.append("An ablation keeps the learning rate of the whole network.")
    if overlapping := {one.task: 0 for one in comparisons if one.recipe.get("overlap")}:
        lines.append(
            f"With overlap=true, test problems may occur in training: {', '.join(overlapping)}."
        )
    for row in rows:  # the notes of other seeds would differ only in their figures
        cell = row.first
        said = cell.notes + [
            f"{x} ({name})" for name, split in cell.splits.items() for x in split.notes
        ]
        lines += [line for note in said if (line := f"{cell.task}: {note}") not in lines]
    declined: dict[tuple[str, str], dict[str, None]] = {}
    for row in rows:
        for cell in row.cells:
            if cell.status == "unsupported":
                declined.setdefault((row.label, str(cell.reason)), {})[cell.task] = None
            for name, split in cell.splits.items():
                if split.reason and not split.failed:
                    declined.setdefault((row.label, split.reason), {})[f"{cell.task} {name}"] = None
    lines += [f"n/a: {label} on {', '.join(on)}: {why}" for (label, why), on in declined.items()]
    styled = [(line, "dim") for line in lines if line]
    for cell in (cell for row in rows for cell in row.cells):
        parts = {f" {name}": split.reason for name, split in cell.splits.items() if split.failed}
        for part, why in ({"": cell.reason} if cell.status == "failed" else parts).items():
            which = f"{cell.architecture} on {cell.task}{part}, seed {cell.seed}"
            styled.append((f"failed: {which}: {why}", "red"))
    if any(row.first.preset == "smoke" for row in rows):
        styled.append((SMOKE, "yellow"))
    return styled


def tuned(comparisons: Sequence[Comparison]) -> list[str]:
    """What the tasks' suggestions made of each architecture."""
    lines = []
    for one in comparisons:
        cells = (row.first for row in one.rows if row.done and row.first.suggested)
        specs = (f"{x.architecture} has {write('', x.suggested).lstrip(':')}" for x in cells)
        if listed := "; ".join(specs):
            lines.append(f"Tuned for {one.task}: {listed}.")
    return list(dict.fromkeys(lines))


def origin(comparisons: Sequence[Comparison]) -> str:
    """What tells a reader whether the numbers of two tables can be compared."""
    cells = [cell for one in comparisons for row in one.rows for cell in row.cells]
    versions, presets, seeds = (
        ", ".join(map(str, sorted(values)))
        for values in (
            {x.versions["reasoning-bench"] for x in cells if x.versions} or {"unknown"},
            {x.preset for x in cells},
            {x.seed for x in cells},
        )
    )
    data = data_hash(comparisons)
    return f"reasoning-bench {versions}; preset {presets}; seeds {seeds}; data {data}."


def data_hash(comparisons: Sequence[Comparison]) -> str:
    """Of the problems that the seeds were trained on, and those of every split that is shown."""
    hashes = {
        part
        for one in comparisons
        for row in one.rows
        for cell in row.done
        for part in (cell.data, *(split.data for split in cell.splits.values()))
    }
    return digest(sorted(filter(None, hashes)))[:8]


def gap_text(gap: Gap) -> str:
    if (found := gap.interval) is None:
        return "n/a"
    return f"{points(found.value)} [{percent(found.low)}, {percent(found.high)}]"


def budget(comparison: Comparison) -> str:
    recipe, counts = comparison.recipe, comparison.seed_counts
    seeds = f"{counts[0]} to " * (len(counts) > 1) + counted(counts[-1], "seed")
    return (
        f"{counted(recipe['train_size'], 'sample')}, {counted(recipe['steps'], 'step')} of "
        f"{recipe['batch_size']}, {seeds}"
    )
