"""Results as booktabs tables. Whatever a plugin or a user wrote stays text."""

import textwrap
from collections.abc import Iterable, Sequence

from reasoning_bench.reporting import wording
from reasoning_bench.reporting.suites import SuiteTable, suites_of
from reasoning_bench.reporting.summary import (
    ALIGNED,
    IMPROVING,
    PARTIAL,
    Comparison,
    Row,
    gap_between,
    row_labels,
    titles,
)
from reasoning_bench.reporting.text import percent, printable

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

Block = list[list[str]]  # the rows between two rules, already in LaTeX


def as_latex(comparisons: Sequence[Comparison], remarks: Sequence[str]) -> str:
    """A `tabular` for each suite, and one for the other tasks, to put inside a `table`."""
    suites, rest = suites_of(comparisons)
    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {_latex(x)}" for x in remarks)]
    for suite in suites:
        lines += _suite(suite)
    return "\n".join(lines + (_grid(rest) if rest else [])) + "\n"


def _tabular(
    blocks: Sequence[Block], comparisons: Sequence[Comparison], caption: Iterable[str]
) -> list[str]:
    """The caption is in the last rows, so that it stays with the numbers wherever they are put."""
    columns, lines = len(blocks[0][0]), list[str]()
    for block in blocks:
        lines += [r"\midrule" if lines else r"\toprule", *(" & ".join(x) + r" \\" for x in block)]
    smoke = wording.SMOKE * any(one.newest.preset == "smoke" for one in comparisons)
    marks = wording.legend(comparisons, True).replace("   ", "; ")
    said = (*caption, marks, *wording.tuned(comparisons), smoke, wording.origin(comparisons))
    notes = [
        rf"\multicolumn{{{columns}}}{{l}}{{\footnotesize {_latex(line)}}} \\"
        for text in said
        for line in textwrap.wrap(text, 80, break_on_hyphens=False)
    ]
    start = rf"\begin{{tabular}}{{l{'r' * (columns - 1)}}}"
    return [start, *lines, r"\bottomrule", *notes, r"\end{tabular}"]


def _suite(suite: SuiteTable) -> list[str]:
    rows = [list(map(_latex, line)) for line in suite.table()]
    caption = suite.heading(), *suite.sentences()
    return _tabular([rows[:1], rows[1:-2], rows[-2:]], suite.comparisons, caption)


def _grid(comparisons: Sequence[Comparison]) -> list[str]:
    """Tasks as columns, with a block of rows for each split."""
    blocks = [[["Architecture", *map(_latex, titles(comparisons))]]]
    for split in dict.fromkeys(x for one in comparisons for x in ("test", *one.harder)):
        scores = [
            [_latex(label), *(_score(one, one.row(label), split) for one in comparisons)]
            for label in row_labels(comparisons)
        ]
        baselines = (
            percent(x) if (x := one.baseline(split)) is not None else "" for one in comparisons
        )
        heading = [rf"\emph{{{_latex(split)}}}"] + [""] * len(comparisons)
        blocks.append([heading, *(x for x in scores if any(x[1:])), ["Baseline", *baselines]])
    facts = [_facts(one) for one in comparisons]
    blocks.append([[key, *(one[key] for one in facts)] for key in facts[0]])
    caption = (
        "Score (%), with half its 95% interval where there are several seeds. Gaps are those "
        "of the aligned architecture, in bold, or else of the best on validation."
    )
    return _tabular(blocks, comparisons, [caption])


def _facts(one: Comparison) -> dict[str, str]:
    row = one.headline()
    rival = one.rival(row) if row else None

    def gap_to(other: Row | None) -> str:
        if not row or not other or other is row:
            return ""
        text = wording.gap_text(gap_between(row, other, one.split))
        return text if text == "n/a" else f"${text.replace(' [', '~[')}$"

    return {
        "Gaps on": _latex(one.split),
        "Gap to the reference": gap_to(one.reference),
        "Best rival shown": _latex(rival.label) if rival else "",
        "Gap to that rival": gap_to(rival),
        "Samples": f"{one.recipe['train_size']:,}",
        "Steps": f"{one.recipe['steps']:,}",
        "Seeds": ", ".join(map(str, one.seed_counts)),
        "Data": wording.data_hash([one]),
    }


def _score(comparison: Comparison, row: Row | None, split: str) -> str:
    if row is None or split not in ("test", *comparison.harder):
        return ""
    if (accuracy := row.accuracy(split)) is None:
        return row.shown(split)
    text = rf"\textbf{{{percent(accuracy)}}}" if ALIGNED in row.marks else percent(accuracy)
    text += _latex(row.marks + IMPROVING * row.improving + PARTIAL * bool(row.failed))
    if len(row.done) > 1 and (found := row.interval(split)):
        text += rf" $\pm$ {percent(max(found.high - accuracy, accuracy - found.low))}"
    if (exact := row.exact(split)) is not None:
        text += f" ({percent(exact)})"
    return text + f" $n={len(row.done)}$" * (len(comparison.seed_counts) > 1)


def _latex(text: str) -> str:
    """Characters beyond Latin-1, for which pdflatex has no glyphs, are spelt out."""
    spelt = printable(text).encode("latin-1", "backslashreplace").decode("latin-1")
    return "".join(_LATEX.get(character, character) for character in spelt)
