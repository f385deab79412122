"""Results of every release open whole, and those of 0.2.0 stand beside today's as equals."""

import json
import shutil
from pathlib import Path

import many_answers
import networkx as nx
import pytest
from helpers import ROOT

import reasoning_bench as rb
from reasoning_bench.store.study import read_study

STORE = ROOT / "tests/store"
# `format-2-runs` holds what version 0.2.0 stored for these options, with seed 0.
OF_0_2_0 = {
    "preset": "smoke",
    "reference": "mlp:width=4",
    "device": "cpu",
    "quiet": True,
    "recipe": {"train_size": 64, "validation_size": 16, "test_size": 16, "harder_size": 4},
}
GNN = "gnn-max:width=4,head=0"


def paths():
    """Graphs whose answer is their number of nodes, and whose columns tell them apart."""
    graphs = []
    for index in range(40):
        graph = nx.path_graph(2 + index % 3)
        nx.set_node_attributes(graph, index, "number")
        graph.graph["y"] = len(graph)
        graphs.append(graph)
    return graphs


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).glob("cells/*/*")}


def leaves(value):
    """List every number and text in some JSON."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value] if value else []


@pytest.fixture
def folder_of_0_2_0():
    shutil.copytree(STORE / "format-2-runs", "runs")


def test_the_migration_of_format_2_loses_no_value():
    for study in [*STORE.glob("format-2*"), STORE / "studies-of-0.2.0/sequences.jsonl"]:
        rb.report(study).save("study.jsonl")
        migrated = {record.identity: record for record in read_study(Path("study.jsonl"))}
        texts = [path.read_text() for path in study.glob("cells/*/*.json")]
        for text in texts or study.read_text().splitlines():
            stored = json.loads(text)
            if stored["task"].startswith("graphs-"):
                stored["task_parameters"]["path"] = f"data/{stored['task']}.npz"
            stored.pop("format")
            for split in stored["splits"].values():
                split.pop("key")  # a hash of source that is gone
            if stored.pop("elsewhere", False) or stored["status"] != "done":
                stored.pop("batch_parts")  # a default, as nothing was trained
            assert set(leaves(stored)) <= set(leaves(migrated[stored["identity"]].model_dump()))


def test_a_cell_of_0_2_0_is_reused_and_shares_a_row_with_a_new_seed(folder_of_0_2_0, no_workers):
    old = {cell["identity"]: cell for cell in rb.report(tasks="count").cells}
    for weights in Path("runs").rglob("*.safetensors"):
        weights.unlink()
    before = contents("runs")
    results = rb.run("count", GNN, seeds=2, **OF_0_2_0)
    assert [cell["reused"] for cell in results.cells] == [True, False, True, False]
    for cell in results.cells[::2]:
        assert cell["accuracy"] == old[cell["identity"]]["accuracy"]
        assert cell["path"] == old[cell["identity"]]["path"]
    assert before.items() <= contents("runs").items()
    report = rb.report(tasks="count")
    assert "set_aside" not in report.to_json()
    assert [gap["seeds"] for gap in report.gaps if gap["architecture"] == GNN] == [2]


def test_a_study_of_0_2_0_and_a_new_seed_are_one_row(no_workers):
    rb.run("count", GNN, seeds=[1], **OF_0_2_0)
    report = rb.report("runs", STORE / "format-2-runs", tasks="count")
    assert "set_aside" not in report.to_json()
    assert [gap["seeds"] for gap in report.gaps if gap["architecture"] == GNN] == [2]


def test_a_plugins_cell_of_0_2_0_is_reused(folder_of_0_2_0, no_workers):
    plugins = ROOT / "tests/released/first_release_plugins.py"
    results = rb.run("ranks", "pooled", plugins=plugins, **OF_0_2_0)
    assert [cell["reused"] for cell in results.cells] == [True, True]


def test_predictions_scored_by_0_2_0_gain_a_split(folder_of_0_2_0):
    options = {key: OF_0_2_0[key] for key in ("preset", "recipe")}
    answers = rb.dataset("count", "validation", **options).answers
    oracle = rb.score("count", answers, "oracle", split="validation", **options).cells[0]
    assert oracle["accuracy"] == {"train": None, "validation": 1, "test": 1}


def test_a_cell_of_0_1_0_is_not_taken_for_one_of_today():
    records = rb.report(STORE / "format-1")._finished
    assert {record.spec.training_version for record in records} == {1}


@pytest.mark.parametrize("made_by", ["0.2.0", "this version"])
def test_a_folder_with_graphs_can_be_moved(made_by, no_workers):
    options = OF_0_2_0 | {"recipe": {}}
    if made_by == "0.2.0":
        shutil.copytree(STORE / "format-2-runs", "moved")
    else:
        rb.run(paths(), GNN, **options)
        Path("runs").rename("moved")
        assert not any(b'"/' in text for text in contents("moved").values() if b"recipe" in text)
    (task,) = {cell["task"] for cell in rb.report("moved").cells if "graphs" in cell["task"]}
    assert len(rb.inspect(task, GNN, out="moved").problems) == 4
    cells = rb.run(paths(), GNN, out="moved", **options).cells
    assert [cell["reused"] for cell in cells] == [True, True]
    assert rb.load_model(cells[1]).predict(paths()[:3]).shape == (3,)


def test_each_run_has_a_manifest_and_leaves_reused_cells_alone(no_workers):
    first = rb.run("count", GNN, **OF_0_2_0)
    before = contents("runs")
    rb.run("count", GNN, **OF_0_2_0 | {"reference": GNN})
    assert contents("runs") == before

    manifests = [json.loads(path.read_text()) for path in Path("runs/manifests").iterdir()]
    manifests.sort(key=lambda manifest: manifest["started"])
    rows = [[(x["labels"]["reference"], x["cells"]) for x in each["rows"]] for each in manifests]
    mlp, gnn = ([cell["identity"]] for cell in first.cells)
    assert rows == [[("mlp:width=4", mlp), ("mlp:width=4", gnn)], [(GNN, gnn)]]
    assert [gap["reference"] for gap in rb.report().gaps] == ["mlp:width=4"]


def test_a_damaged_manifest_is_named_and_costs_no_cell(no_workers):
    results = rb.run("count", GNN, **OF_0_2_0)
    (manifest,) = Path("runs/manifests").iterdir()
    manifest.write_text("{")
    report = rb.report()
    assert report.gaps == results.gaps and f"Damaged, and left out: {manifest}" in str(report)


def test_results_in_format_3_open_whole():
    """The folder is never regenerated."""
    folder = STORE / "format-3"
    stored = [json.loads(path.read_text()) for path in folder.glob("cells/*/*.json")]
    report = rb.report(folder)
    assert {cell["identity"]: cell["accuracy"]["test"] for cell in report.cells} == {
        cell["identity"]: cell["evaluations"].get("test", {}).get("accuracy") for cell in stored
    }
    assert {gap["reference"] for gap in report.gaps} == {"mlp:width=4,layers=1"}  # the first run's
    trained = next(cell for cell in report.cells if cell["architecture"] == "gnn-max:width=4")
    problems = rb.Problems([[[0.9], [0.1], [0.5]]], context=[[0.3]])
    answers = rb.load_model(trained, [many_answers.__file__]).predict(problems)
    assert answers["above"].shape == (1, 3)


def test_a_users_task_of_0_2_0_shares_a_row_only_once_it_is_seen_to_be_the_same(
    folder_of_0_2_0, no_workers
):
    options = OF_0_2_0 | {"plugins": ROOT / "tests/released/first_release_plugins.py"}
    rb.run("ranks", "pooled", seeds=[1], **options)
    assert {cell["seed"] for cell in rb.report(tasks="ranks").cells} == {1}
    rb.run("ranks", "pooled", seeds=[0], **options)
    assert {cell["seed"] for cell in rb.report(tasks="ranks").cells} == {0, 1}


def test_another_harder_size_is_kept_beside_the_first(no_workers):
    def with_size(size):
        recipe = OF_0_2_0["recipe"] | {"harder_size": size}
        return rb.run("count", GNN, **OF_0_2_0 | {"recipe": recipe}).cells[1]

    first = with_size(40)
    quick = with_size(3)
    before = contents("runs")
    assert with_size(3) == quick and with_size(40)["baselines"] == first["baselines"]
    assert contents("runs") == before
    (stored,) = rb.report(architectures=GNN).cells
    baselines = [cell["baselines"]["more-objects"] for cell in (first, quick)]
    assert baselines[0] != baselines[1]
    assert [stored["baselines"][name] for name in ("more-objects", "more-objects (3)")] == baselines
    assert len(rb.inspect("count", GNN, split="more-objects (3)").problems) == 3


def test_a_tracker_cannot_change_what_is_stored(no_workers):
    class Meddling:
        @rb.hookimpl
        def cell_finished(self, cell):
            cell["recipe"]["seed"] = cell["seed"]

    rb.run("count", GNN, seeds=2, plugins=[Meddling()], **OF_0_2_0)
    assert not any("seed" in cell["recipe"] for cell in rb.report().cells)
