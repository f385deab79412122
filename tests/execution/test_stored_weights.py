"""`--init`, and the trained networks that come with the package."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT, invoke, invoke_json, write

import reasoning_bench as rb
from reasoning_bench.data.draw import draw_split
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.study import read_study

QUICK = {"preset": "smoke", "reference": "none", "device": "cpu", "quiet": True}
STILL = {"recipe": {"lr": 1e-12, "weight_decay": 0}}
TRAINED = ROOT / "architectures/trained"

pytestmark = pytest.mark.usefixtures("no_workers")


def cell_of(task, architecture=None, **options):
    (cell,) = rb.run(task, architecture, **QUICK | options).cells
    return cell


def weights(cell, part=""):
    state = rb.load_model(cell).module.state_dict()
    return torch.cat([x.flatten() for name, x in state.items() if name.startswith(part)])


@pytest.fixture
def source():
    return cell_of("clrs-minimum", "triples:width=16", out="old")


def test_on_its_own_task_it_takes_all_the_weights(source):
    cell = cell_of("clrs-minimum", init=source, seeds=[1], **STILL)
    for part in ("encoder.embed", "processor", "decoder"):
        assert torch.allclose(weights(cell, part), weights(source, part), atol=1e-6)
    assert cell["architecture"] == "triples:width=16 (from clrs-minimum)"
    assert (cell["division"], cell["division_note"]) == ("open", "stored weights")
    assert "It starts from all the weights of clrs-minimum." in cell["notes"]


def test_on_its_own_task_it_keeps_its_encoding():
    source = cell_of("maxdiff", "deepsets")
    cell = cell_of("maxdiff", init=source, recipe={"train_size": 4})
    first, second = [json.loads(Path(one["path"]).read_text()) for one in (source, cell)]
    assert second["training"]["encoding"] == first["training"]["encoding"]


@pytest.mark.slow
def test_another_file_is_another_task():
    for seed in (0, 1):
        invoke(
            "export",
            "--task=clrs-minimum",
            f"--to={seed}.npz",
            f"--seed={seed}",
            "--count=99",
            "--preset=smoke",
        )
    source = cell_of("file:path=0.npz", "triples")
    same, other = [cell_of(f"file:path={seed}.npz", init=source)["notes"] for seed in (0, 1)]
    assert "from all the weights" in str(same) and "from the processor" in str(other)


@pytest.mark.slow
def test_two_sources_of_one_name_keep_a_row_each(source):
    other = cell_of("clrs-minimum", "triples:width=16", out="old", seeds=[1])
    write("configs/one.yaml", f"{{init: ../{source['path']}, freeze: true}}")
    cell_of("clrs-sorting", config="configs/one.yaml")
    cell_of("clrs-sorting", init=other, freeze=True)
    label = "triples:width=16 (frozen from clrs-minimum)"
    assert {cell["architecture"] for cell in rb.report().cells} == {label, f"{label} #2"}


def test_on_another_task_it_takes_the_processor_and_can_freeze_it(source, caplog):
    free = cell_of("clrs-sorting", init=source["path"])
    frozen = cell_of("clrs-sorting", "triples", init=source["path"], freeze=True)
    still = cell_of("clrs-sorting", init=source["path"], freeze=True, **STILL)
    assert torch.equal(weights(frozen, "processor"), weights(source, "processor"))
    assert not torch.equal(weights(free, "processor"), weights(source, "processor"))
    assert not torch.allclose(weights(frozen, "encoder"), weights(still, "encoder"))
    assert frozen["architecture"].endswith("(frozen from clrs-minimum)")
    assert "It starts from the processor of clrs-minimum" in caplog.text


@pytest.mark.slow
def test_the_new_cell_does_without_the_old_and_is_known_by_its_weights(source):
    cell = cell_of("clrs-sorting", init=source)
    shutil.move("old", "moved")
    moved = source["path"].replace("old", "moved", 1)
    assert cell_of("clrs-sorting", init=moved)["reused"]
    other = cell_of("clrs-minimum", "triples:width=16", out="moved", seeds=[1])
    assert not cell_of("clrs-sorting", init=other)["reused"]

    shutil.rmtree("moved")
    assert rb.load_model(cell).predict([[[0.3], [0.1], [0.2], [0.5]]]).shape == (1, 4)
    assert "verified: 2" in invoke("verify")


def test_a_curve_sets_it_against_the_same_network_from_nothing(source):
    options = QUICK | {"reference": None, "sizes": [16, 64], "init": source}
    new, transferred = rb.curve("clrs-sorting", **options).samples_needed
    assert new["architecture"] == transferred["reference"] == "triples:width=16"
    assert transferred["architecture"] == "triples:width=16 (from clrs-minimum)"


@pytest.mark.slow
def test_a_shared_processor_can_be_started_from_and_can_start_from_one(source):
    tasks = ["clrs-sorting", "clrs-quickselect"]
    first, _ = rb.matrix(tasks, init=source, freeze=True, shared=True, **QUICK).cells
    assert first["architecture"] == "triples:width=16 (shared, frozen from clrs-minimum)"
    third = cell_of("clrs-lcs", init=first, freeze=True)
    assert torch.equal(weights(third, "processor"), weights(source, "processor"))


def test_weights_that_an_earlier_version_named_otherwise_are_found():
    paths = sorted((ROOT / "tests/released").glob("0.2.0/runs/cells/*/triples_*.json"))
    cell = cell_of("clrs-minimum", init=paths[0], freeze=True)
    assert torch.equal(weights(cell, "processor.round"), weights(paths[0], "processor.round"))


def test_what_cannot_be_started_from_says_why(source):
    for options, message in [
        ({"init": "nothing.json"}, "cannot read nothing.json"),
        ({"init": "old"}, "old is a folder"),
        ({"init": "trained-path"}, "trained-paths"),
        ({"init": 3}, "expected a cell"),
        ({"freeze": True}, "--freeze needs --init"),
        ({"init": source, "architecture": "mlp"}, "--init has the weights of triples"),
        ({"init": source, "division": "fixed"}, "Stored weights are in the open division"),
    ]:
        with pytest.raises(rb.InputError, match=message):
            cell_of("clrs-sorting", **options)
    with pytest.raises(rb.InputError, match="ablate does not take --init"):
        rb.ablate("clrs-sorting", init=source)

    with pytest.raises(rb.InputError, match="trained-paths is not trained again"):
        rb.curve("clrs-bfs", "trained-paths")

    wider = cell_of("clrs-sorting", "triples:width=32", init=source)
    assert wider["status"] == "failed" and "no weight of the processor" in wider["reason"]
    flat = cell_of("count", init=cell_of("maxdiff", "deepsets"))
    assert flat["status"] == "unsupported" and "it has no processor" in flat["reason"]


def test_a_trained_network_predicts_and_gives_its_program():
    task = rb.task("clrs-prim:sizes=[100]")
    problems, answers = task.sample(np.random.default_rng(0), 3)
    model = rb.load_model("trained-paths", task="clrs-prim")
    assert np.array_equal(model.predict(problems), answers)
    assert "def solve" in model.program()
    with pytest.raises(rb.InputError, match="on which it was trained: clrs-bellman-ford, clrs-bfs"):
        rb.load_model("trained-paths")


@pytest.mark.slow
def test_a_trained_network_is_shifted_and_inspected_without_training():
    before = {path: path.stat().st_mtime for path in TRAINED.glob("*/**/*") if path.is_file()}
    arguments = ["--arch=trained-paths", "--task=clrs-bfs"]
    assert "least sum of cost" in invoke("inspect", *arguments, "--up-to=0")

    options = ["--task=count", "--reference=none", "--preset=smoke", "--shifts"]
    bfs, count = invoke_json("matrix", *arguments, *options)["cells"]
    assert (bfs["learnt"], bfs["seconds"], bfs["division"]) == (True, 0, "open")
    assert "trained-paths has no weights for this task" in count["reason"]
    assert "trained-paths" in invoke("report", "--to=page.html") + Path("page.html").read_text()
    assert "verified: 1" in invoke("verify")
    assert {path: path.stat().st_mtime for path in before} == before


def test_rounded_weights_can_be_trained_further():
    assert cell_of("clrs-bfs", init="trained-paths")["accuracy"]["more-objects"] > 0.9


def test_a_plugin_offers_its_own_trained_network(source):
    text = """
        import reasoning_bench as rb

        @rb.hookimpl
        def register_trained():
            return {"mine": "old"}
    """
    cell = cell_of("clrs-minimum", "mine", plugins=[write("offer.py", text)])
    assert cell["architecture"] == "mine" and cell["accuracy"] == source["accuracy"]
    assert "mine" in invoke("list", "--plugin=offer.py")


SHIPPED = [record for path in TRAINED.glob("*/cells") for record in Folder(path.parent).records()]


def as_case(record):
    """At size 64 `triples` is slow, so CI scores it on two tasks only."""
    is_quick = record.spec.task.name in ("clrs-bfs", "clrs-segments")
    is_long = record.spec.architecture.name == "triples" and not is_quick
    return pytest.param(record, marks=[pytest.mark.long] * is_long, id=record.path.parent.name)


@pytest.mark.slow
@pytest.mark.parametrize("shipped", [as_case(record) for record in SHIPPED])
def test_a_trained_network_scores_what_the_docs_say(shipped):
    studies = sorted((ROOT / "docs/results").glob("*.jsonl"))
    study = [path for path in studies if shipped.identity in path.read_text()][-1]
    (published,) = [cell for cell in read_study(study) if cell.identity == shipped.identity]
    name = next(name for name in published.evaluations if name in ("more-objects", "er-80"))
    figures = published.evaluations[name]

    task = rb.task(published.labels.task).harder()[name]
    split = draw_split(task, name, figures.problems, 0, []).splits[name]
    found, _ = rb.load_model(shipped.path)._stored.evaluate(split, task, torch.device("cpu"))
    assert split.digest() == figures.data
    assert found.accuracy == pytest.approx(figures.accuracy, abs=0.005)
    assert found.exact == pytest.approx(figures.exact, abs=0.02)


def test_the_trained_networks_are_small():
    assert sum(path.stat().st_size for path in TRAINED.glob("*/**/*")) < 5_000_000
