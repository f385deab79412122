"""Each format, read back by a program that reads it."""

import csv
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ROOT, cli, needs
from markdown_it import MarkdownIt
from matplotlib.image import imread
from reporting.made_up import cell, results

import reasoning_bench as rb

NASTY = r"=cmd|<script>x=1</script> $\bad{ 50% a_b & #1 [link](y) *z*"
PUBLISHED = [{"architecture": "gnn", "accuracy": 0.92, "source": NASTY}]


@pytest.fixture
def study():
    cells = []
    for name, accuracy in {"mlp": 0.1, "gnn": 0.9}.items():
        for seed in (0, 1):
            cells.append(cell(name, accuracy + seed / 100, seed, published=PUBLISHED))
    cells.append(cell(NASTY, 0.5))
    cells.append(cell("broken", 0, status="failed", reason=NASTY, splits={}))
    for name in ("mlp", "gnn"):
        for size in (10, 100, 1000):
            cells.append(cell(name, 0.3, size=size, task="u", task_name="u"))
    return results(*cells)


def test_csv_is_tidy_and_holds_no_formula(study):
    study.save("r.csv")
    with open("r.csv", newline="") as file:
        lines = list(csv.DictReader(file))
    accuracies = []
    for line in lines:
        if (line["task"], line["architecture"], line["split"]) == ("t", "gnn", "test"):
            accuracies.append(float(line["accuracy"]))
    assert accuracies == [0.9, 0.91]
    assert [line["reason"] for line in lines if line["status"] == "failed"] == [f"'{NASTY}"]
    assert not any(value.startswith("=") for line in lines for value in line.values())


def test_markdown_keeps_names_as_text(study):
    study.save("r.md")
    html = MarkdownIt().enable("table").render(Path("r.md").read_text())
    page = ElementTree.fromstring(f"<p>{html}</p>")
    entries = [entry.text for entry in page.iter("td")]
    assert {NASTY, "90.5", "92 (open)", "more than 1,000"} <= set(entries)
    assert not {"script", "a", "em"} & {element.tag for element in page.iter()}


def test_latex_is_escaped(study):
    study.save("r.tex")
    text = Path("r.tex").read_text()
    assert r"\$\textbackslash{}bad\{ 50\% a\_b \& \#1" in text
    assert r"\textbf{90.5}{*} $\pm$ 0.7" in text


@needs("pdflatex")
def test_latex_compiles(study):
    study.save("r.tex")
    document = r"\documentclass{article}\usepackage{booktabs}"
    Path("paper.tex").write_text(document + r"\begin{document}\input{r.tex}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], check=True)
    assert Path("paper.pdf").read_bytes().startswith(b"%PDF")


def test_figures_keep_labels_as_text(study):
    paths = study.save("f.svg")
    assert [path.name for path in paths[:2]] == ["f.svg", "f-1-t-accuracy.svg"]
    assert "samples" in paths[-1].name
    for path in paths[:3]:
        assert any(NASTY[:30] in (element.text or "") for element in ElementTree.parse(path).iter())


def test_one_cell_makes_every_kind_of_figure():
    alone = results(cell("mlp", 0.5))
    assert imread(alone.save("f.png")[0]).std() > 0
    assert alone.save("f.pdf")[0].read_bytes().startswith(b"%PDF")
    with pytest.raises(rb.InputError, match=r"Did you mean '\.html'"):
        alone.save("f.htm")


def test_the_command_writes_every_file_named():
    done = cli("report", ROOT / "tests/store/format-1", "--to", "out/r.md", "--to", "r.csv")
    assert done.stdout == ""
    assert "shortest-path" in Path("r.csv").read_text()
    assert "Alignment gap on shortest-path" in Path("out/r.md").read_text()


@pytest.mark.slow
@needs("chromium")
def test_the_page_works_offline_on_a_desk_and_on_a_phone(study):
    from playwright.sync_api import sync_playwright

    (path,) = study.save("r.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width in (1280, 360):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            fetched = []
            page.on("request", lambda request, fetched=fetched: fetched.append(request.url))
            page.goto(path.resolve().as_uri())
            assert not [url for url in fetched if url.startswith("http")]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            loaded = "[...document.images].filter(image => image.naturalWidth).length"
            assert page.evaluate(loaded) == 5
            assert page.locator("script").count() == 0
            assert f"failed: broken on t, seed 0: {NASTY}" in page.inner_text("body")
            for heading in ("verdict", "gap [95%]"):
                box = page.get_by_role("columnheader", name=heading).first.bounding_box()
                assert box["x"] + box["width"] <= width and box["y"] < 800
            page.locator("summary").first.click()
            assert "train_size=1000" in page.inner_text("details")
        browser.close()


def test_the_variants_of_an_architecture_stand_together_in_order():
    ten = cell("gnn:layers=10", 0.9, architecture_name="gnn")
    two = cell("gnn:layers=2", 0.9, architecture_name="gnn")
    (path,) = results(cell("mlp", 0.1), ten, cell("other", 0.5), two).save("t.tex")
    text = path.read_text()
    assert text.index("mlp") < text.index("layers=2") < text.index("=10") < text.index("other")
