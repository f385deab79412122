"""Writing results to a file, in the format that its ending names."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from reasoning_bench.errors import unknown
from reasoning_bench.files import write_atomically
from reasoning_bench.reporting import documents, figures, latex, wording
from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.suites import suites_of
from reasoning_bench.reporting.summary import Comparison, recency, row_labels, titles
from reasoning_bench.reporting.text import printable
from reasoning_bench.store.study import as_study
from reasoning_bench.version import VERSION

ENDINGS = (".html", ".md", ".csv", ".tex", ".jsonl", ".svg", ".pdf", ".png")
MOST_ILLUSTRATED = 16  # comparisons on a page; older ones get tables only, to keep it quick

Drawings = dict[str, Callable[[], Figure]]


def save(
    path: Path, comparisons: Sequence[Comparison], curves: Sequence[Curves], remarks: Sequence[str]
) -> list[Path]:
    """The files written. For figures, `path` gets the overview, and the rest go beside it."""
    if (ending := path.suffix.lower()) not in ENDINGS:
        raise unknown("file ending", ending, ENDINGS)
    # A curve's smaller sizes are shown in the curve alone.
    smaller = {point for one in curves for point in one.points[:-1]}
    main = [one for one in comparisons if one not in smaller]
    texts = {
        ".html": lambda: _page(main, curves, remarks),
        ".md": lambda: documents.as_markdown(main, curves, remarks),
        ".csv": lambda: documents.as_csv(comparisons, remarks),
        ".jsonl": lambda: as_study(x for one in comparisons for r in one.rows for x in r.cells),
        ".tex": lambda: latex.as_latex(main, remarks),
    }
    if ending in texts:
        write_atomically(path, texts[ending]().encode())
        return [path]
    drawings = {path: partial(figures.heat_map, main, remarks)}
    for index, comparison in enumerate(main, 1):
        task = re.sub(r"[^a-z0-9-]", "-", comparison.newest.task_name)
        for name, draw in _drawings(comparison, curves).items():
            drawings[path.with_stem(f"{path.stem}-{index}-{task}-{name}")] = partial(draw)
    for target, draw in drawings.items():
        write_atomically(target, figures.render(draw, ending[1:]))
    return list(drawings)


def _drawings(comparison: Comparison, curves: Sequence[Curves]) -> Drawings:
    if not any(row.done for row in comparison.rows):
        return {}
    drawings: Drawings = {"accuracy": partial(figures.bars, comparison)}
    if any(row.first.curve for row in comparison.rows):
        drawings["learning"] = partial(figures.learning, comparison)
    if sized := comparison.sized.values():
        drawings["size"] = partial(figures.by_size, comparison)
        if any(row.exact(split) is not None for row in comparison.rows for split in sized):
            drawings["size-exact"] = partial(figures.by_size, comparison, exact=True)
    if len(comparison.harder) > len(sized):
        drawings["extrapolation"] = partial(figures.extrapolation, comparison)
    for one in curves:
        if comparison in one.points:
            drawings["samples"] = partial(figures.samples, one)
    return drawings


def _page(
    comparisons: Sequence[Comparison], curves: Sequence[Curves], remarks: Sequence[str]
) -> str:
    def image(draw: Callable[[], Figure]) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(figures.render(draw, "svg")).decode()

    sections, newest = [], sorted(comparisons, key=lambda one: recency(one.newest), reverse=True)
    for title, one in zip(titles(comparisons), comparisons, strict=True):
        drawings = _drawings(one, curves) if one in newest[:MOST_ILLUSTRATED] else {}
        cells = [cell for row in one.rows for cell in row.cells]
        sections.append(
            {
                "title": title,
                "comparison": one,
                "finding": wording.finding(one),
                "budget": wording.budget(one),
                "images": {name: image(draw) for name, draw in drawings.items()},
                "table": wording.detail(one),
                "curves": [each for each in curves if one in each.points],
                "notes": wording.notes([one], with_gaps=True),
                "commands": list(dict.fromkeys(cell.command for cell in cells)),
                "machines": list(
                    dict.fromkeys(f"{x.device}, {x.hardware}" for x in cells if x.device)
                ),
                "sources": list(dict.fromkeys(figure.source for figure in one.newest.published)),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reasoning_bench.reporting"),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    suites, rest = suites_of(comparisons)
    rest = [one for one in rest if not one.ablations]  # their rows are not shared between tasks
    return environment.get_template("page.html").render(
        sections=sections,
        suites=suites,
        columns=[(comparisons.index(one) + 1, sections[comparisons.index(one)]) for one in rest],
        grid={label: [one.row(label) for one in rest] for label in row_labels(rest)},
        marks=wording.legend(comparisons, True).replace("   ", "; "),
        smoke=wording.SMOKE * any(one.newest.preset == "smoke" for one in comparisons),
        remarks=remarks,
        version=VERSION,
    )
