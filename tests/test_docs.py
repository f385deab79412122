"""The manual's commands, snippets and examples, at smoke size."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import MEDIAN, ROOT, built_in, cli, environment, invoke, write

import reasoning_bench as rb
from reasoning_bench.reporting.figures.canvas import render
from reasoning_bench.reporting.inspecting.pen import ANSWER
from scripts import gallery, interval_coverage, leaderboard, results_page

pytestmark = pytest.mark.page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = ROOT / "docs/examples"
BFS = (EXAMPLES / "bfs.py").read_text()
SETTING_UP = ([], ["make", "run"], ["make", "test"])
TRAINS = ("run", "matrix", "curve", "search", "tune")


def blocks(page, languages):
    return re.findall(rf"```({languages})\n(.*?)```", page.read_text(), re.DOTALL)


def at_smoke_size(arguments):
    line = shlex.join(arguments)
    line = re.sub(r"\bsteps=\d+", "steps=20", line)
    line = re.sub(r"--trials \d+", "--trials 2", line)
    if arguments[0] in TRAINS:
        line += " --preset smoke"
    return shlex.split(line)


def as_case(page):
    trains_many_tasks = page.name in ("suites.md", "transfer.md")
    return pytest.param(page, marks=[pytest.mark.long] * trains_many_tasks, id=page.name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [as_case(page) for page in PAGES if blocks(page, "sh|python|yaml")]
)
def test_the_commands_and_snippets_run(page, no_workers):
    """The README's run as a user runs them. The rest run in this process, which is quicker."""
    run = cli if page.name == "README.md" else invoke
    for language, text in blocks(page, "sh|python|yaml"):
        if text == MEDIAN or text.startswith("# median.py"):
            write("median.py", text)
        elif text == BFS:
            write("bfs.py", text)
        elif language == "python":
            subprocess.run(
                [sys.executable, write("snippet.py", text)], env=environment(), check=True
            )
        elif language == "yaml":
            run("matrix", "--config", write("config.yaml", text))
        else:
            for words in (shlex.split(line, comments=True) for line in text.splitlines()):
                if words not in SETTING_UP:
                    assert words[0] == "reasoning-bench", f"no test runs {words}"
                    run(*at_smoke_size(words[1:]))


def test_the_pages_that_teach_have_blocks_to_run():
    taught = {page.name for page in PAGES if blocks(page, "sh|python|yaml")}
    assert {"README.md", "plugins.md", "reference.md", "alignment.md"} <= taught


def test_the_tutorial_opens_with_the_example():
    assert blocks(ROOT / "docs/plugins.md", "python")[0][1] == MEDIAN
    assert ("python", BFS) in blocks(ROOT / "docs/plugins.md", "python")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]


def test_the_results_page_says_what_the_stored_cells_hold():
    pages = [page.read_text() for page in results_page.PAGES]
    texts = results_page.blocks()
    assert set(results_page.GENERATED_BLOCK.findall("".join(pages))) == set(texts)
    assert [results_page.filled(page, texts) for page in pages] == pages


@pytest.mark.slow
def test_the_table_of_intervals_says_what_the_simulation_gives():
    page = interval_coverage.PAGE.read_text()
    assert results_page.GENERATED_BLOCK.findall(page) == ["coverage"]
    assert interval_coverage.page() == page


def test_the_leaderboard_says_what_the_stored_cells_hold():
    assert leaderboard.page() == leaderboard.PAGE.read_text()


def test_the_gallery_shows_every_task():
    assert (ROOT / "docs/gallery.md").read_text() == gallery.page()
    files = {
        gallery.file_name(name, form) for name in built_in("tasks") for form in gallery.forms(name)
    }
    assert {path.name for path in (ROOT / "docs/gallery").iterdir()} == files
    for name in ("count", "clrs-prim", "clrs-lcs", "clrs-convex-hull"):
        assert ANSWER.lower().encode() in render(gallery.picture(name), "svg")


@pytest.mark.slow
def test_the_example_plugins_pass_check():
    found = rb.check(
        files=[EXAMPLES / name for name in ("median.py", "reachable.py", "bfs.py", "gat.py")]
    ).plugins
    assert {name: [one.level for one in own] for name, own in found.items()} == {
        "task median": [],
        "task reachable": [],
        "task bfs": [],
        "architecture gat": ["note"],
    }


@pytest.mark.slow
def test_the_example_plugins_train_together_and_reach_tensorboard(no_workers):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    files = [
        shutil.copy(EXAMPLES / name, ".")
        for name in ("reachable.py", "gat.py", "tensorboard_logger.py")
    ]
    cells = rb.run("reachable", "gat", plugins=files, preset="smoke", recipe={"steps": 200}).cells
    assert cells[1]["accuracy"]["test"] > cells[1]["baseline"] + 0.05
    events = EventAccumulator(str(next(Path("tensorboard/reachable/gat").iterdir()))).Reload()
    assert [event.step for event in events.Scalars("loss")] == [100, 200]
    assert events.Scalars("accuracy/test")[0].value == pytest.approx(cells[1]["accuracy"]["test"])


@pytest.mark.slow
def test_the_own_loop_ends_in_a_row_of_the_report(no_workers):
    runpy.run_path(str(EXAMPLES / "own_loop.py"))
    (cell,) = rb.report().cells
    assert cell["architecture"] == "my loop" and cell["accuracy"]["test"] > 2 * cell["baseline"]
    assert "my loop" in Path("runs/report.html").read_text()


@pytest.mark.slow
def test_the_run_on_a_pyg_dataset_shows_a_gap(no_workers):
    assert runpy.run_path(str(EXAMPLES / "pyg_dataset.py"))["results"].gaps[0]["low"] > 0.5


@pytest.mark.slow
def test_the_blogs_config_runs(no_workers):
    results = rb.run(
        config=EXAMPLES / "blog.yaml",
        preset="smoke",
        recipe={"steps": 3, "batch_size": 4, "train_size": 16},
    )
    assert results.ok and results.cells[1]["architecture_parameters"]["width"] == 256


@pytest.mark.slow
@pytest.mark.long
def test_a_new_processor_goes_from_tuning_to_a_verified_table():
    options = ["--preset", "smoke", "--trials", "2", "--task", "clrs-bfs", "--task", "clrs-minimum"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", EXAMPLES / "new_processor.sh", *options],
        env=environment(PATH=path),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "min-rounds has learnt the algorithm on 0 of 2 tasks." in done.stdout
    assert done.stdout.endswith("4 cells; verified: 4.\n")
    table = Path("table.tex").read_text()
    assert "The gap is that of min-rounds over gnn-recurrent." in table
    assert re.search("division & tuned [& ]+ tuned", table)
