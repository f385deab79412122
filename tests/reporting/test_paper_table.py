"""The LaTeX table about one method, as text and as a PDF."""

import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, invoke, needs
from reporting.made_up import cell, results

import reasoning_bench as rb

SUITE = {"name": "s", "weights": {"s-a": 1, "s-b": 1}}
SCORES = {"mlp": (0.1, 0.1), "gnn": (0.9, 0.5), "mine": (0.8, 0.7)}  # on the two tasks


@pytest.fixture
def study():
    cells = []
    for name, scores in SCORES.items():
        for task, score in zip(SUITE["weights"], scores, strict=True):
            fields = {"task": task, "task_name": task, "suite": SUITE, "tuned": name == "gnn"}
            fields["parameters"] = 1000 if task == "s-a" else 2000
            if (name, task) == ("gnn", "s-b"):
                fields["suggested"] = {"readout": "sum"}
            for seed in range(3):
                identity = f"{name} {task} {seed}"
                cells.append(cell(name, score + seed / 100, seed, identity=identity, **fields))
    (path,) = results(*cells).save("study.jsonl")
    return path


def lines_of(*arguments):
    invoke("report", *arguments, "--to", "t.tex")
    lines = Path("t.tex").read_text().replace(r" \\", "").splitlines()
    return {line.split(" & ")[0]: line.split(" & ")[1:] for line in lines}


def compiled(body):
    """Give pdflatex's log of an article."""
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(preamble + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_it_has_deviations_the_best_in_bold_sizes_and_divisions(study):
    lines = lines_of(study)
    assert lines["a"][:3] == [r"11.0 $\pm$ 1.0", r"\textbf{91.0} $\pm$ 1.0", r"81.0 $\pm$ 1.0"]
    assert r"51.0 $\pm$ 1.0\\readout=sum" in lines["b"][1]
    assert lines[r"\textbf{mean of 2}"][2] == r"\textbf{76.0} $\pm$ 1.0"
    assert lines["most parameters"][:3] == ["2,000"] * 3
    assert lines["division"][:3] == ["fixed", "open", "fixed"]


def test_the_gaps_are_those_of_the_focus_over_the_reference(study):
    lines = lines_of(study, "--focus", "mine", "--reference", "gnn")
    names = ("a", "b", r"\textbf{mean of 2}")
    assert [lines[name][3] for name in names] == ["$-10.0$", "$+20.0$", "$+5.0$"]
    assert all(lines[name][4].endswith(r"\S{}$") for name in names)
    assert r"\S" not in lines_of(study, "--focus", "mine")["a"][4]

    found = rb.report(study, focus="mine", reference="gnn")
    assert [gap["architecture"] for gap in found.gaps if gap["headline"]] == ["mine", "mine"]


def test_one_task_has_one_table_with_a_line_for_each_split(study):
    lines = lines_of(study, "--task", "s-a")
    assert Path("t.tex").read_text().count(r"\begin{table}") == 1
    assert lines["split"] == ["mlp", "gnn", "mine", "baseline"]
    assert lines["gap on test"][:3] == ["", "$+80.0$", "$+70.0$"]


def test_a_task_that_lacks_the_focus_is_named(caplog):
    cells = [
        cell("mlp", 0.1),
        cell("gnn", 0.5),
        cell("mlp", 0.1, task="u", task_name="u", identity="u"),
    ]
    rb.report(*results(*cells).save("study.jsonl"), focus="gnn")
    assert "The focus gnn has no row on u" in caplog.text


def test_an_unknown_focus_is_refused(study):
    with pytest.raises(rb.InputError, match="Did you mean 'mine'"):
        rb.report(study, focus="minee")


@needs("pdflatex")
def test_the_table_of_24_tasks_fits_its_page_and_credits_its_sources():
    studies = [ROOT / f"docs/results/{name}.jsonl" for name in ("clrs-shifts", "clrs")]
    (path,) = rb.report(*studies).save("t.tex")
    table, _, caption = path.read_text().partition(r"\caption{%")
    assert "Triplet-GMPNN (open) is by Ibarz et al. (LoG 2022), and its figures are from" in caption
    assert "Bohde" not in table

    log = compiled(r"\input{t.tex}")
    assert "Overfull" not in log
    assert "too large" not in log


@needs("pdflatex")
def test_the_file_can_stand_inside_a_table_of_the_users(study):
    rb.report(study).save("t.tex")
    compiled(r"\begin{table}\input{t.tex}\caption{Mine}\end{table}")
    assert Path("paper.aux").read_text().count(r"\contentsline {table}") == 1
