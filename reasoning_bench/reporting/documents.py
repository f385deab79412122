"""Results as CSV, Markdown and LaTeX. Whatever a plugin or a user wrote stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.suites import SuiteTable, suites_of
from reasoning_bench.reporting.summary import (
    ELSEWHERE,
    OWN_TRAINING,
    Comparison,
    row_labels,
    titles,
)
from reasoning_bench.reporting.text import percent, printable
from reasoning_bench.reporting.wording import (
    SMOKE,
    budget,
    detail,
    finding,
    gap_text,
    legend,
    notes,
)
from reasoning_bench.specs.syntax import as_text

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "×": r"$\times$",
}


def flat_table(comparisons: Sequence[Comparison]) -> tuple[list[str], list[dict[str, Any]]]:
    """The columns, and a line for each cell and split. Parameters are as in `task.objects`."""
    columns = [
        *("task", "task_version", "architecture", "family", "is_aligned", "seed", "status"),
        *("train_size", "steps", "batch_size", "lr"),
        *("split", "accuracy", "baseline", "problems", "reason"),
        *("parameters", "seconds", "identity", "exact", "split_status", "elsewhere"),
    ]
    lines, more = [], set[str]()
    for cell in (cell for one in comparisons for row in one.rows for cell in row.cells):
        parameters = {
            f"{owner}.{key}": as_text(x) if isinstance(x, list) else x
            for owner in ("task", "architecture")
            for key, x in getattr(cell, f"{owner}_parameters").items()
        }
        splits = [
            vars(x) | {"split": name, "task": cell.task, "split_status": x.status}
            for name, x in cell.splits.items()
        ]
        for split in splits or [{}]:
            values = vars(cell) | cell.recipe | split
            values |= dict.fromkeys(("steps", "batch_size", "lr", "seconds") * cell.elsewhere)
            lines.append({key: values.get(key) for key in columns} | parameters)
        more.update(parameters)
    return columns + sorted(more), lines


def as_csv(comparisons: Sequence[Comparison], remarks: Sequence[str]) -> str:
    """The flat table, then a line of the status `remark` for each remark."""
    columns, lines = flat_table(comparisons)
    writer = csv.DictWriter(buffer := io.StringIO(), columns)
    writer.writeheader()
    for line in (*lines, *({"status": "remark", "reason": remark} for remark in remarks)):
        writer.writerow({key: _inert(x) for key, x in line.items()})
    return buffer.getvalue()


def as_markdown(
    comparisons: Sequence[Comparison], curves: Sequence[Curves], remarks: Sequence[str]
) -> str:
    parts = []
    for suite in suites_of(comparisons)[0]:
        parts += [f"## {_markdown(suite.heading())}", markdown_table(suite.table())]
        lines = [legend(suite.comparisons, True), *suite.sentences()]
        parts.append("\n".join(f"- {_markdown(line)}" for line in lines if line))
    for title, comparison in zip(titles(comparisons), comparisons, strict=True):
        parts += [f"## {_markdown(title)}", _markdown(finding(comparison))]
        parts += [f"Accuracy (%) with {budget(comparison)}.", markdown_table(detail(comparison))]
        parts.append("\n".join(f"- {_markdown(line)}" for line, _ in notes([comparison], True)))
    for one in curves:
        parts += [
            f"## {_markdown(one.points[0].task)}: samples needed",
            markdown_table(one.table()),
        ]
        parts.append("\n".join(f"- {_markdown(line)}" for line in one.sentences()))
    return "\n\n".join(filter(None, [*parts, *map(_markdown, remarks)])) + "\n"


def markdown_table(table: list[list[str]], text_columns: int = 1) -> str:
    lines = ["| " + " | ".join(map(_markdown, line)) + " |" for line in table]
    rule = "|" + "---|" * text_columns + "--:|" * (len(table[0]) - text_columns)
    return "\n".join([lines[0], rule, *lines[1:]])


def as_latex(comparisons: Sequence[Comparison], remarks: Sequence[str]) -> str:
    """A `tabular` for each suite, and one for the other tasks, to put inside a `table`."""
    suites, rest = suites_of(comparisons)
    smoke = [SMOKE] * any(one.newest.preset == "smoke" for one in comparisons)
    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {_latex(x)}" for x in (*remarks, *smoke))]
    for suite in suites:
        lines += _latex_suite(suite)
    return "\n".join(lines + (_latex_grid(rest) if rest else [])) + "\n"


def _latex_suite(suite: SuiteTable) -> list[str]:
    said = suite.heading(), legend(suite.comparisons, True), *suite.sentences()
    rows = [" & ".join(map(_latex, line)) + r" \\" for line in suite.table()]
    return [
        *(f"% {_latex(line)}" for line in said if line),
        rf"\begin{{tabular}}{{l{'r' * (len(suite.table()[0]) - 1)}}}",
        *(r"\toprule", rows[0], r"\midrule", *rows[1:-2], r"\midrule", *rows[-2:], r"\bottomrule"),
        r"\end{tabular}",
    ]


def _latex_grid(comparisons: Sequence[Comparison]) -> list[str]:
    labels = row_labels(comparisons)

    def line(first: str, entries: Sequence[str]) -> str:
        return " & ".join([first, *entries]) + r" \\"

    gaps = [gap_text(one.gap(row)) if (row := one.headline()) else "" for one in comparisons]
    return [
        "% Accuracy (%), with half the 95% interval over seeds and",
        "% problems where there are several seeds. In parentheses: exact. Bold: aligned. Dagger: a",
        "% seed failed and is left out. Plus: a loss or an optimiser of its own. At sign: made",
        "% elsewhere, on a budget of its own.",
        "% The gap is that of the aligned architecture, or else of the best on validation.",
        rf"\begin{{tabular}}{{l{'r' * len(comparisons)}}}",
        r"\toprule",
        line("Architecture", [_latex(title) for title in titles(comparisons, with_split=True)]),
        r"\midrule",
        *(line(_latex(x), [_latex_score(one, x) for one in comparisons]) for x in labels),
        r"\midrule",
        line("Baseline", [percent(one.baseline(one.split)) for one in comparisons]),
        line(
            "Gap", [gap if gap in ("", "n/a") else f"${gap.replace(' [', '~[')}$" for gap in gaps]
        ),
        line("Samples", [f"{one.recipe['train_size']:,}" for one in comparisons]),
        line("Steps", [f"{one.recipe['steps']:,}" for one in comparisons]),
        line("Seeds", [", ".join(map(str, one.seed_counts)) for one in comparisons]),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~$&#])", r"\\\1", printable(text).replace("\n", " "))


def _latex(text: str) -> str:
    """Characters beyond Latin-1, for which pdflatex has no glyphs, are spelt out."""
    spelt = printable(text).encode("latin-1", "backslashreplace").decode("latin-1")
    return "".join(_LATEX.get(character, character) for character in spelt)


def _latex_score(comparison: Comparison, label: str) -> str:
    row, split = (
        comparison.row(label),
        comparison.split,
    )
    if row is None or (found := row.interval(split)) is None:
        return "" if row is None else row.shown(split)
    text = rf"\textbf{{{percent(found.value)}}}" if row.first.is_aligned else percent(found.value)
    margin, exact = max(found.high - found.value, found.value - found.low), row.exact(split)
    text += r"$^\dagger$" * bool(row.failed) + "$^+$" * (OWN_TRAINING in row.marks)
    text += "$^@$" * (ELSEWHERE in row.marks)
    text += rf" $\pm$ {percent(margin)}" * (len(row.done) > 1)
    text += f" ({percent(exact)})" * (exact is not None)
    return text + f" $n={len(row.done)}$" * (len(comparison.seed_counts) > 1)
