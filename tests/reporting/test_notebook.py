"""What a notebook shows, the DataFrames and figures, and the tutorial."""

import base64
import re
from dataclasses import dataclass

import nbclient
import nbformat
import numpy as np
import pytest
from helpers import ROOT, built_in, environment
from matplotlib.figure import Figure
from reporting.made_up import cell, results, split

import reasoning_bench as rb
from reasoning_bench.data.example import best_to_draw, example_as_text, example_from_text
from reasoning_bench.data.task_calls import example_problems


def pictures(html):
    """Give the source of each picture, whose text can be read."""
    return [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', html)]


def test_results_show_their_table_and_figures_and_a_label_stays_text():
    html = results(cell("mlp", 0.1), cell("<b>", 0.9))._repr_html_()
    assert "<table" in html and "&lt;b&gt;" in html and "<b>" not in html
    assert len(pictures(html)) == 2 and "<body" not in html


def test_figures_are_those_that_save_writes():
    made = results(cell("mlp", 0.1), cell("gnn", 0.9))
    figures = made.figures()
    assert list(figures) == ["heat-map", "1-t-accuracy", "1-t-learning"]
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert [path.stem for path in made.save("f.svg")] == ["f", "f-1-t-accuracy", "f-1-t-learning"]


def test_gaps_sizes_and_learning_curves_are_dataframes():
    made = results(
        cell("mlp", 0.1, earlier=0.05, more={"size-50": split(0.2)}),
        cell("gnn", 0.9, earlier=0.3, more={"size-50": split(0.7)}),
    )
    gaps = made.to_dataframe("gaps").set_index("split")["gap"].to_dict()
    assert gaps == pytest.approx({"test": 0.8, "size-50": 0.5})
    sizes = made.to_dataframe("sizes")[["architecture", "objects", "accuracy"]]
    assert sizes.values.tolist() == [["mlp", 50, 0.2], ["gnn", 50, 0.7]]
    assert made.to_dataframe("learning")["validation_accuracy"].tolist() == [0.05, 0.3]

    no_curves = made.to_dataframe("samples_needed")
    assert no_curves.empty and "samples" in no_curves.columns
    with pytest.raises(rb.InputError, match="gaps"):
        made.to_dataframe("gap")


def test_tasks_problems_and_splits_are_drawn_unless_they_are_too_large():
    task = rb.task("shortest-path")
    problems, _ = task.sample(np.random.default_rng(0), 5)
    assert "distance from the source" in task._repr_html_()
    assert len(pictures(problems._repr_html_())) == 3
    assert len(pictures(problems[0]._repr_html_())) == 1
    assert "source" in pictures(rb.dataset(task, "test", preset="smoke")._repr_html_())[0]

    large = rb.Problems(np.zeros((1, 500, 1)))._repr_html_()
    assert not pictures(large) and "is not drawn" in large


def test_a_model_shows_what_it_has_learnt():
    html = rb.load_model("trained-paths", task="clrs-prim")._repr_html_()
    assert "paths, trained on clrs-prim" in html and "least maximum" in html


@pytest.mark.parametrize("name", ["maxdiff", "clrs-dag-paths", "clrs-lcs", "clrs-max-subarray"])
def test_the_example_that_a_cell_carries_is_the_tasks_own(name):
    assert name in built_in("tasks")
    task = rb.task(name)
    data = example_problems(task, 1)
    index = best_to_draw(data.problems)
    example = example_from_text(example_as_text(data, task.hints()))
    assert example.kinds == data.kinds
    for key, array in vars(data.problems[index]).items():
        assert np.array_equal(getattr(example.problem, key), array)
    for key, array in data.answer(index).items():
        assert example.answer[key].tolist() == array.tolist()


@dataclass(frozen=True)
class Private(rb.Task):
    """Whether a patient's <b>reading</b> is high."""

    name = "private"
    aligned = "deepsets"
    why_aligned = 3  # as a released plugin might have it

    def answer(self):
        return rb.Mask()

    def dataset(self):
        values = np.random.default_rng(0).random((200, 3, 1))
        return rb.Problems(values), values.max((1, 2)) > 0.8


def test_the_page_introduces_a_task_and_its_networks_but_draws_no_fixed_data(no_workers):
    options = {"preset": "smoke", "quiet": True, "reference": "none"}
    rb.matrix(["count", Private], "deepsets", **options)
    (path,) = rb.report().save("page.html")
    page = path.read_text()
    assert "How many things are small cylinders" in page and "A count is a sum" in page
    assert "deepsets: Encodes each object alone, then pools." in page
    assert "&lt;b&gt;reading" in page and "The theory predicts deepsets.</p>" in page
    assert "count: problem" in page and "private: problem" not in page


def test_the_page_does_without_the_picture_of_an_unknown_kind_of_answer():
    made = cell("gnn", 0.9)
    task = rb.task("clrs-minimum")
    example = example_as_text(example_problems(task, 1), task.hints())
    assert '"pointer"' in example.lower()
    made.labels.about.example = re.sub('"pointer"', '"gone"', example, flags=re.IGNORECASE)
    (path,) = results(made).save("page.html")
    assert "t: accuracy" in path.read_text() and "t: problem" not in path.read_text()


@pytest.mark.slow
def test_the_tutorial_goes_from_a_network_that_fails_to_one_that_passes():
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600).execute(env=environment())
    shown = {}
    for each in notebook.cells:
        for output in each.get("outputs", []):
            if output.output_type == "execute_result":
                shown[each.source.splitlines()[-1]] = output.data

    assert "fails" in shown["shallow"]["text/html"]
    assert "The smallest wrong problems" in shown["inspection"]["text/html"]
    assert re.search(r"paths .* learnt\n", shown["both"]["text/plain"])
    assert "image/png" in shown['both.figures()["1-reach-learning"]']
