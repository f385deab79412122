"""Results as CSV, Markdown and LaTeX. Whatever a plugin or a user wrote stays text in each."""

import csv
import io
import re
from collections.abc import Sequence

from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.summary import Comparison, Row, row_labels, titles
from reasoning_bench.reporting.text import percent, printable
from reasoning_bench.reporting.wording import budget, detail, finding, gap_text, notes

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
}


def as_csv(comparisons: Sequence[Comparison]) -> str:
    """One line for each cell and split."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    own = ("task", "task_version", "architecture", "family", "is_aligned", "seed", "status")
    shared, cost = (
        ("train_size", "steps", "batch_size", "lr"),
        ("parameters", "seconds", "identity"),
    )
    writer.writerow([*own, *shared, "split", "accuracy", "baseline", "problems", "reason", *cost])
    for cell in (cell for one in comparisons for row in one.rows for cell in row.cells):
        scores = [[n, s.accuracy, s.baseline, s.problems, s.reason] for n, s in cell.splits.items()]
        for score in scores or [[None, None, None, None, cell.reason]]:
            start = [getattr(cell, key) for key in own] + [cell.recipe.get(key) for key in shared]
            writer.writerow(map(_inert, [*start, *score, *(getattr(cell, key) for key in cost)]))
    return buffer.getvalue()


def as_markdown(comparisons: Sequence[Comparison], curves: Sequence[Curves]) -> str:
    parts = []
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
    return "\n\n".join(filter(None, parts)) + "\n"


def markdown_table(table: list[list[str]], text_columns: int = 1) -> str:
    lines = ["| " + " | ".join(map(_markdown, line)) + " |" for line in table]
    rule = "|" + "---|" * text_columns + "--:|" * (len(table[0]) - text_columns)
    return "\n".join([lines[0], rule, *lines[1:]])


def as_latex(comparisons: Sequence[Comparison]) -> str:
    """A `tabular` of test accuracies, to put inside a `table`."""
    columns = [{row.label: row for row in one.rows} for one in comparisons]
    labels = row_labels(comparisons)

    def line(first: str, entries: Sequence[str]) -> str:
        return " & ".join([first, *entries]) + r" \\"

    gaps = [gap_text(one.gap(row)) if (row := one.headline()) else "" for one in comparisons]
    lines = [
        r"% Needs \usepackage{booktabs}. Test accuracy (%), with half the 95% interval over seeds",
        "% where there are several. Bold: aligned. Dagger: a seed failed and is left out.",
        "% The gap is that of the aligned architecture, or else of the best on validation.",
        *["% The smoke preset: these accuracies mean nothing."]
        * any(one.newest.preset == "smoke" for one in comparisons),
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        line("Architecture", [_latex(title) for title in titles(comparisons)]),
        r"\midrule",
        *(line(_latex(x), [_latex_score(column.get(x)) for column in columns]) for x in labels),
        r"\midrule",
        line("Best constant", [percent(one.baseline("test")) for one in comparisons]),
        line(
            "Gap", [gap if gap in ("", "n/a") else f"${gap.replace(' [', '~[')}$" for gap in gaps]
        ),
        line("Samples", [f"{one.recipe['train_size']:,}" for one in comparisons]),
        line("Steps", [f"{one.recipe['steps']:,}" for one in comparisons]),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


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


def _latex_score(row: Row | None) -> str:
    if row is None or not row.done:
        return "" if row is None else row.shown("test")
    found = row.interval()
    text = rf"\textbf{{{percent(found.value)}}}" if row.first.is_aligned else percent(found.value)
    margin = max(found.high - found.value, found.value - found.low)
    return (
        text + rf" $\pm$ {percent(margin)}" * (len(row.done) > 1) + r"$^\dagger$" * bool(row.failed)
    )
