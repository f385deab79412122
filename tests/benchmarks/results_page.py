"""Write the tables of docs/results.md and the heat map from the cells stored in docs/results/.

    python tests/benchmarks/results_page.py [--full DIR] [--matrix DIR] [--curve DIR]

A flag first replaces that part's stored cells with those of a results folder.
"""

import argparse
import re
import shutil
from pathlib import Path

from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request
from reasoning_bench.reporting import figures
from reasoning_bench.reporting.curves import curves_of
from reasoning_bench.reporting.documents import markdown_table
from reasoning_bench.reporting.results import DEFAULT_TARGET
from reasoning_bench.reporting.stored import report
from reasoning_bench.reporting.summary import summarise
from reasoning_bench.reporting.text import duration, percent
from reasoning_bench.reporting.wording import budget, detail, notes
from reasoning_bench.store.folder import Folder

DOCS = Path(__file__).parents[2] / "docs"
PAGE, STORED = DOCS / "results.md", DOCS / "results"
PARTS = ("full", "matrix", "curve")
HARDER = ("more-objects", "larger-values")
# The order of docs/tasks.md, in which each task asks for more structure than the one before.
TASKS = re.findall(r"^## (.*)", (DOCS / "tasks.md").read_text(), re.MULTILINE)


def keep(source, part):
    """The current cells' JSON, without weights."""
    paths = [Path(cell["path"]) for cell in report(source).cells]
    contents = {path.relative_to(source): path.read_bytes() for path in paths}
    shutil.rmtree(STORED / part, ignore_errors=True)
    Folder(STORED / part).create()
    for name, content in contents.items():
        (STORED / part / name).parent.mkdir(parents=True, exist_ok=True)
        (STORED / part / name).write_bytes(content)


def comparisons(part):
    cells = sorted(
        Folder(STORED / part).records(),
        key=lambda x: (TASKS.index(x.task), x.architecture != x.reference, x.architecture, x.seed),
    )
    return summarise(cells)


def beside_rivals(matrix):
    lines = [["task", "architecture", "test", "more objects", "larger values"]]
    for one in matrix:
        aligned = one.headline()
        for row in (aligned, one.rival(aligned)):
            harder = (row.shown(x) if x in one.harder else "" for x in HARDER)
            label = f"{row.label} {row.marks}".strip()
            lines.append([one.task * (row is aligned), label, row.shown("test"), *harder])
    return markdown_table(lines, text_columns=2)


def coverage(full):
    """How much of the reproduction's plan is stored."""
    planner = Planner(make_request(None, None, {"config": DOCS / "examples/reproduce.yaml"}))
    pairings = [one for task in planner.prepared_tasks(False) for one in planner.pairings(task, [])]
    planned = {
        (x["task"], x["architecture"], x["seed"]) for x in map(Cell.names, planner.cells(pairings))
    }
    stored = {
        (x.task, x.architecture, x.seed) for one in full for row in one.rows for x in row.done
    }
    if planned <= stored:
        return ""
    return f"**Only {len(planned & stored)} of its {len(planned)} cells have been run.**\n\n"


def beside_published(full):
    lines = [
        ["task", "architecture", "published", "ours [95%]", "ours is", "seeds", "epochs", "time"]
    ]
    for comparison in full:
        recipe = comparison.recipe
        epochs = recipe["steps"] * recipe["batch_size"] / recipe["train_size"]
        for row in comparison.rows:
            if not (figure := row.published()) and not row.first.is_aligned:
                continue
            found, theirs, verdict = row.interval(), "", ""
            if figure:
                theirs, verdict = f"{100 * figure.accuracy:g}", "not clearly different"
                if not found.low <= figure.accuracy <= found.high:
                    verdict = "higher" if found.low > figure.accuracy else "lower"
            ours = f"{row.shown('test')} [{percent(found.low)}, {percent(found.high)}]"
            label = f"{row.label} {row.marks}".strip()
            cost = str(len(row.done)), f"{epochs:.0f}", duration(row.seconds)
            lines.append([comparison.task, label, theirs, ours, verdict, *cost])
    return markdown_table(lines, text_columns=2)


def every_cell(full):
    parts = []
    for one in full:
        parts += [f"`{one.task}`, with {budget(one)}:", markdown_table(detail(one, False))]
    return "\n\n".join([*parts, "\n".join(f"- {line}" for line, _ in notes(full))])


def provenance(stored):
    cells = [cell for one in stored for row in one.rows for cell in row.done]
    machines = " or ".join(
        sorted({f"{x.hardware} with torch {x.versions['torch']}" for x in cells})
    )
    total = duration(sum(cell.seconds for cell in cells))
    return f"The {len(cells)} cells trained for {total} in all, each on one core of {machines}."


def blocks():
    full, matrix, curve = map(comparisons, PARTS)
    (curves,) = curves_of(curve, DEFAULT_TARGET, 3)
    return {
        "published": f"{coverage(full)}{beside_published(full)}\n\n{provenance(full)}",
        "full": every_cell(full),
        "matrix": f"{beside_rivals(matrix)}\n\n{provenance(matrix)}",
        "curve": f"{markdown_table(curves.table())}\n\n{provenance(curve)}",
    }


def filled(page):
    made = blocks()
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{made[found[2]]}\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for part in PARTS:
        parser.add_argument(f"--{part}", type=Path, metavar="DIR")
    for part, source in vars(parser.parse_args()).items():
        if source:
            keep(source, part)
    PAGE.write_text(filled(PAGE.read_text()))
    picture = figures.render(lambda: figures.heat_map(comparisons("matrix")), "png")
    (STORED / "heat-map.png").write_bytes(picture)


if __name__ == "__main__":
    main()
