"""Write results to a file, in the format that its ending names."""

from collections.abc import Sequence
from pathlib import Path

from reasoning_bench.errors import unknown
from reasoning_bench.files import write_atomically
from reasoning_bench.reporting.building.outline import build_document
from reasoning_bench.reporting.building.pictures import HEAT_MAP, all_pictures
from reasoning_bench.reporting.csv_output import as_csv
from reasoning_bench.reporting.figures import canvas
from reasoning_bench.reporting.overwriting import refuse_to_lose
from reasoning_bench.reporting.renderers import html, latex, markdown
from reasoning_bench.reporting.summaries.comparisons import cells_of
from reasoning_bench.reporting.summaries.flat_table import flat_table
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.reporting.wording.caveats import closing_remarks
from reasoning_bench.store.study import as_study

RENDERERS = {".html": html.render, ".md": markdown.render, ".tex": latex.render}
ENDINGS = (*RENDERERS, ".csv", ".jsonl", *canvas.ENDINGS)


def save(summary: Summary, path: Path, inputs: Sequence[Path]) -> list[Path]:
    """Write a summary that was read from `inputs`, and return the files written."""
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise unknown("file ending", ending, ENDINGS)
    refuse_to_lose(path, inputs)

    if ending in canvas.ENDINGS:
        return _save_figures(summary, path)
    if ending in RENDERERS:
        text = RENDERERS[ending](build_document(summary))
    elif ending == ".csv":
        text = as_csv(flat_table(summary.comparisons), closing_remarks(summary))
    else:
        text = as_study(cells_of(summary.comparisons), closing_remarks(summary))
    write_atomically(path, text.encode())
    return [path]


def _save_figures(summary: Summary, path: Path) -> list[Path]:
    """Write the heat map to `path`, and each task's figures to files beside it."""
    pictures = {}
    for name, picture in all_pictures(summary).items():
        file = path if name == HEAT_MAP else path.with_stem(f"{path.stem}-{name}")
        pictures[file] = picture

    for file in pictures:
        refuse_to_lose(file, inputs=())
    for file, picture in pictures.items():
        canvas.save(picture.draw, file)
    return list(pictures)
