"""Write the manual's tables of results, and their pictures, from the studies in docs/results/.

    python -m scripts.results_page

To replace a study first: `reasoning-bench report DIR --to docs/results/NAME.jsonl`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import reasoning_bench as rb
from reasoning_bench.reporting.building.curve import curve_table
from reasoning_bench.reporting.building.notes import legend_notes, score_notes
from reasoning_bench.reporting.building.shifts import verdict_section
from reasoning_bench.reporting.building.suite import suite_table
from reasoning_bench.reporting.building.task import task_section, task_table
from reasoning_bench.reporting.building.theory import theory_section
from reasoning_bench.reporting.document import Column, Line, Medium, Table
from reasoning_bench.reporting.figures.canvas import render
from reasoning_bench.reporting.figures.heat_map import heat_map
from reasoning_bench.reporting.figures.plots import by_size
from reasoning_bench.reporting.renderers import markdown, terminal
from reasoning_bench.reporting.summaries.comparisons import Comparison, summarise
from reasoning_bench.reporting.summaries.curves import DEFAULT_TARGET, curves_of
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.statistics import Interval
from reasoning_bench.reporting.summaries.suites import suites_of
from reasoning_bench.reporting.text import duration, percent, rendered
from reasoning_bench.reporting.wording.caveats import about_origin
from reasoning_bench.reporting.wording.divisions import about_divisions
from reasoning_bench.reporting.wording.labels import budget_text, row_heading
from reasoning_bench.reporting.wording.marks import MARKS_WITHOUT_GAPS, marked
from reasoning_bench.reporting.wording.scores import gap_text, score_text
from reasoning_bench.reporting.wording.verdicts import verdict_text
from reasoning_bench.specs import syntax
from reasoning_bench.store.record import Record
from reasoning_bench.store.study import read_study
from scripts.clrs_picture import clrs_picture
from scripts.leaderboard import published_scores

DOCS = Path(__file__).parents[1] / "docs"
PAGES = (DOCS / "results.md", DOCS / "tables.md", DOCS.parent / "README.md")
STUDIES = DOCS / "results"
GENERATED_BLOCK = re.compile(r"<!-- generated: (\w+) -->\n.*?<!-- end -->", re.DOTALL)
CLRS_STUDIES = ("clrs-shifts", "clrs-settle", "clrs", "clrs-shared", "clrs-shared-longer")
FIRST_RUN = ("mlp", "gnn-min", "gnn-max", "gnn-sum")
HARDER_SPLITS = ("more-objects", "larger-values")
# The order of docs/tasks.md, in which each task asks for more structure than the one before.
TASK_ORDER = re.findall(r"^## (.*)", (DOCS / "tasks.md").read_text(), re.MULTILINE)

# A study has a comparison for each task and budget, and that has a row for each architecture.
Study = Sequence[Comparison]


def main() -> None:
    """Write the pages and their pictures."""
    for page in PAGES:
        page.write_text(filled(page.read_text(), blocks()))
    sizes_by_task = {comparison.task: comparison for comparison in load("sizes")}
    pictures = {
        "heat-map": partial(heat_map, load("matrix")),
        "clrs": partial(clrs_picture, STUDIES / "clrs.jsonl"),
        "sizes": partial(by_size, sizes_by_task["shortest-path"]),
    }
    for name, draw in pictures.items():
        (STUDIES / f"{name}.png").write_bytes(render(draw, "png"))


def filled(page: str, texts: Mapping[str, str]) -> str:
    """Return the page with each generated block replaced by the text of its name."""

    def rewrite(match: re.Match[str]) -> str:
        name = match[1]
        return f"<!-- generated: {name} -->\n{texts[name]}\n<!-- end -->"

    return GENERATED_BLOCK.sub(rewrite, page)


@cache
def blocks() -> dict[str, str]:
    """Write every block, by its name."""
    return {
        "first_run": first_run(),
        "theory": theory_table("theory"),
        "clrs": joined_suite_table(*CLRS_STUDIES),
        "triples_shifts": heat_maps(load("clrs")),
        "shared_shifts": heat_maps(load("clrs-shared-longer")),
        "triples_ablations": verdicts_table(load("triples-ablations")),
        "sequences": joined_suite_table("sequences"),
        "sizes": splits_table(load("sizes"), all_rows, "most objects", score_at_largest_size),
        "salsa": joined_suite_table("salsa"),
        "salsa_shifts": heat_maps(load("salsa")),
        "paths": with_provenance(heat_maps(load("paths")), load("paths")),
        "paths_salsa": with_provenance(heat_maps(load("paths-salsa")), load("paths-salsa")),
        "paths_ablations": verdicts_table(load("paths-ablations")),
        "clrs_shifts": heat_maps(load("clrs-shifts")),
        "core_shifts": verdicts_table(those_with_shifts(load("theory"))),
        "matrix": splits_table(load("matrix"), aligned_and_rivals, "gap [95%]", lead_of_aligned),
        "ablations": splits_table(load("ablations"), all_rows, "change [95%]", change_by_ablation),
        "core_samples": samples_table(load("theory")),
        "traces": traces_table(load("traces")),
        "traces_shifts": verdicts_table(load("traces")),
        "trace_curves": samples_table(load("trace-curves")),
        "transfer": samples_table(load("transfer")),
        "transfer_low_rate": samples_table(load("transfer-low-rate")),
        "search": splits_table(load("search"), winner_and_aligned, "gap [95%]", lead_of_aligned),
        "published": published_table([*load("full"), *load("longer")]),
        "full": detailed_tables(load("full")),
    }


@cache
def load(name: str) -> Study:
    """Read a stored study, in the order of the page."""
    cells = read_study(STUDIES / f"{name}.jsonl")
    return summarise(sorted(cells, key=place_on_page))


def place_on_page(cell: Record) -> tuple[int, bool, str, int]:
    """Order cells by task, and within a task put the reference first."""
    task_place = len(TASK_ORDER)
    if cell.labels.task in TASK_ORDER:
        task_place = TASK_ORDER.index(cell.labels.task)
    is_reference = cell.labels.architecture == cell.labels.reference
    return task_place, not is_reference, cell.labels.architecture, cell.spec.seed


def provenance(study: Study) -> str:
    """Say how long a study's cells trained, and on what."""
    cells = []
    for comparison in study:
        for row in comparison.rows:
            cells.extend(row.done)
    machines = {
        f"{cell.machine.hardware} with torch {cell.machine.versions['torch']}" for cell in cells
    }
    where = " or ".join(sorted(machines))
    total = duration(sum(cell.seconds for cell in cells))
    return f"The {len(cells)} cells trained for {total} in all, each on one core of {where}."


def with_provenance(table: str, study: Study) -> str:
    """Put a study's provenance below its table."""
    return f"{table}\n\n{provenance(study)}"


def with_divisions(table: str, study: Study) -> str:
    """Put the divisions of a study's rows below its table."""
    return "\n\n".join([table, *about_divisions(study)])


def markdown_table(lines: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Write lines of text, of which the first holds the headings, as a table."""
    headings, *body = lines
    columns = [Column(text, is_text=index < text_columns) for index, text in enumerate(headings)]
    return markdown.render_table(Table(columns, [[Line.of(*line) for line in body]]))


def texts_by_column(table: Table) -> list[list[str]]:
    """List each column's heading and entries."""
    columns = []
    for index, column in enumerate(table.columns):
        entries = [line.entries[index].text for line in table.lines]
        columns.append([column.heading, *entries])
    return columns


def first_run() -> str:
    """Show the table that `run --task maxdiff` prints, whose cells are in the default matrix."""
    (maxdiff,) = (each for each in load("matrix") if each.task == "maxdiff")
    cell_of = {row.label: row.first for row in maxdiff.rows}
    (comparison,) = summarise(cell_of[architecture] for architecture in FIRST_RUN)
    section = task_section(comparison, comparison.task)
    table = terminal.render_table(section.tables[0].shown_in(Medium.TERMINAL))
    legend = section.notes[0].text
    return f"```text\n{section.heading}\n{rendered(table)}\n\n{legend}\n```"


def theory_table(name: str) -> str:
    """Give the verdict on the theory, as `report` does for a study."""
    results = rb.report(STUDIES / f"{name}.jsonl")
    summary = results._summary
    section = theory_section(summary.theory_tests, summary.main_comparisons)
    (table,) = section.tables
    return "\n\n".join([markdown.render_table(table), *section.paragraphs])


def joined_suite_table(*names: str) -> str:
    """Join several studies of a suite in one table, in which a column names its study's budget."""
    our_columns = []
    sources = []
    for name in names:
        study = load(name)
        (suite,), _ = suites_of(study)
        task_column, *columns = texts_by_column(suite_table(suite))
        architectures = len(suite.means)
        overrides = suite.budget.overrides or {}
        budget = syntax.write(suite.budget.preset, overrides).replace(":", " ", 1)
        for heading, *scores in columns[:architectures]:
            our_columns.append([f"{heading} {budget}", *scores])
        # The baseline and the published scores are shown once, as the last study has them.
        other_columns = columns[architectures:]
        details = about_origin(study).removesuffix(".")
        sources.append(f"- [{name}](results/{name}.jsonl): {provenance(study)} ({details})")
    lines = [list(line) for line in zip(task_column, *our_columns, *other_columns, strict=True)]
    return markdown_table(lines) + "\n\n" + "\n".join(sources)


def splits_table(
    study: Study,
    choose_rows: Callable[[Comparison], Sequence[Row]],
    last_heading: str,
    last_entry: Callable[[Comparison, Row], str],
) -> str:
    """Show the chosen rows of each task on every split, and one more column."""
    lines = [["task", "architecture", "test", "more objects", "larger values", last_heading]]
    for comparison in study:
        task = comparison.task
        for row in choose_rows(comparison):
            line = [task, row_heading(comparison, row), score_text(row, "test")]
            for split in HARDER_SPLITS:
                line.append(score_text(row, split) if split in comparison.harder else "")
            line.append(last_entry(comparison, row))
            lines.append(line)
            task = ""  # only its first row names a task
    table = markdown_table(lines, text_columns=2)
    return with_provenance(with_divisions(table, study), study)


def all_rows(comparison: Comparison) -> list[Row]:
    """Choose every architecture."""
    return comparison.rows


def aligned_and_rivals(comparison: Comparison) -> list[Row]:
    """Choose the aligned architecture, its best rival, and the best of another family."""
    aligned = comparison.headline()
    best_rival = comparison.rival(aligned)
    best_of_another_family = comparison.rival(aligned, of_another_family=True)
    if best_of_another_family is best_rival:
        return [aligned, best_rival]
    return [aligned, best_rival, best_of_another_family]


def winner_and_aligned(comparison: Comparison) -> list[Row]:
    """Choose a search's winner and then the aligned architecture, but not the reference."""
    aligned = comparison.headline()
    winners = [row for row in comparison.rows if row not in (comparison.reference, aligned)]
    return [*winners, aligned]


def score_at_largest_size(comparison: Comparison, row: Row) -> str:
    """Give a row's score on the largest of the study's test sizes."""
    size = max(comparison.sized)
    return f"{score_text(row, comparison.sized[size])} at {size:,}"


def lead_of_aligned(comparison: Comparison, row: Row) -> str:
    """Give the aligned architecture's lead over a row."""
    aligned = comparison.headline()
    if row is aligned:
        return ""
    return gap_text(comparison.lead(aligned, row))


def change_by_ablation(comparison: Comparison, row: Row) -> str:
    """Give the change in score from the whole network to an ablated one."""
    if not row.ablated:
        return ""
    return gap_text(comparison.gap(row))


def heat_maps(study: Study) -> str:
    """Show exact on every split of the verdicts, and on how many tasks each network has learnt."""
    section = verdict_section(study, "")
    parts = [markdown.render_table(table) for table in section.tables]
    return "\n\n".join([*parts, " ".join(section.paragraphs)])


def those_with_shifts(study: Study) -> Study:
    """Leave out the comparisons that are only points of a curve."""
    return [each for each in study if any(row.splits_to_pass for row in each.rows)]


def verdicts_table(study: Study) -> str:
    """Show each row's verdict, with its mean exact on each split that any seed fails."""
    lines = [["task", "architecture", "division", "verdict", "exact where it fails"]]
    for comparison in study:
        task = comparison.task
        for row in sorted(comparison.rows, key=lambda row: not row.is_aligned):
            failures = []
            for split in row.splits_to_pass:
                if not all(cell.passes(split) for cell in row.done):
                    failures.append(f"{split} {percent(row.exact(split))}")
            label = row_heading(comparison, row)
            lines.append([task, label, row.division, verdict_text(row), ", ".join(failures)])
            task = ""  # only its first row names a task
    return with_provenance(markdown_table(lines, text_columns=5), study)


def traces_table(study: Study) -> str:
    """Show each task's headline score under each use of its traces, beside the published one."""
    lines = [["task", "no traces", "the same rounds", "fed", "Triplet-GMPNN"]]
    for comparison in study:
        by_use = {row.first.spec.recipe.get("traces", "none"): row for row in comparison.rows}
        rows = [by_use[use] for use in ("none", "decoded", "fed")]
        ours = [score_text(row, row.headline_split) for row in rows]
        published = published_scores(comparison.task)["Triplet-GMPNN"]
        lines.append([comparison.task, *ours, percent(published.accuracy)])
    return with_provenance(markdown_table(lines), study)


def samples_table(study: Study) -> str:
    """Show each task's scores against the number of samples."""
    parts = []
    for curves in curves_of(study, DEFAULT_TARGET, 3):
        parts.append(f"Test scores on `{curves.largest.task}`:")
        parts.append(markdown.render_table(curve_table(curves)))
    return with_provenance(with_divisions("\n\n".join(parts), study), study)


def published_table(study: Study) -> str:
    """Show every pairing that has a published figure, and each task's aligned architecture."""
    scores = ["published (open)", "ours [95%]", "ours is"]
    lines = [["task", "architecture", "division", *scores, "epochs", "time"]]
    for comparison in study:
        for row in comparison.rows:
            if row.published() or row.is_aligned:
                lines.append(published_line(comparison, row))
    return with_provenance(markdown_table(lines, text_columns=3), study)


def published_line(comparison: Comparison, row: Row) -> list[str]:
    """Set one row beside its published figure, if it has one."""
    interval = row.interval()
    ours = f"{score_text(row, 'test')} [{percent(interval.low)}, {percent(interval.high)}]"

    label = row.label
    theirs = ""
    verdict = ""
    published = row.published()
    if published:
        label = published.architecture
        theirs = f"{100 * published.accuracy:g}"
        verdict = compare(interval, published.accuracy)

    budget = comparison.budget
    epochs = budget.steps * budget.batch_size / budget.samples
    return [
        comparison.task,
        marked(label, row),
        row.division,
        theirs,
        ours,
        verdict,
        f"{epochs:.0f}",
        duration(row.seconds),
    ]


def compare(ours: Interval, theirs: float) -> str:
    """Say how our score stands to a published one."""
    if ours.low > theirs:
        return "higher"
    if ours.high < theirs:
        return "lower"
    return "not clearly different"


def detailed_tables(study: Study) -> str:
    """Show a table of all rows for each task, and then the notes on them."""
    parts = []
    for comparison in study:
        parts.append(f"`{comparison.task}`, with {budget_text(comparison)}:")
        # The terminal's form leaves out the published scores, which have a table of their own.
        parts.append(markdown.render_table(task_table(comparison).shown_in(Medium.TERMINAL)))
    notes = legend_notes(study, MARKS_WITHOUT_GAPS) + score_notes(study)
    parts.append("\n".join(f"- {note.text}" for note in notes if Medium.TERMINAL in note.media))
    return "\n\n".join(parts)


if __name__ == "__main__":
    main()
