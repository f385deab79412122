"""The suites, their tasks' protocols, and their tables."""

import sys
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from helpers import MEDIAN, SMOKE, TINY, cli, cli_json, core, invoke, write
from reasoning_bench.tasks.clrs._graphs import Graph
from reporting.made_up import cell, results, split
from samples import assert_solved_alike, drawn

import reasoning_bench as rb
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.draw import draw
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.plugins.registry import Registry

CLRS = Registry().suites["clrs"]
QUIET = {"preset": "smoke", "device": "cpu", "quiet": True}
# The numbers of objects in training, in validation and `test`, and in `more-objects`.
USUAL_SIZES = ({4, 7, 11, 13, 16}, 16, 64)
UNUSUAL_SIZES = {
    "clrs-segments": ({4}, 4, 4),
    "clrs-string-match": ({20}, 20, 80),
    "clrs-optimal-bst": ({5, 8, 12, 14, 17}, 17, 65),
}


def test_the_published_means_follow_from_the_weights():
    assert sum(CLRS.weights.values()) == 30
    means = Counter()
    for name in CLRS.tasks:
        for score in rb.task(name).published:
            means[score.model] += score.accuracy * CLRS.weights[name] / 30
    expected = {"Triplet-GMPNN": 0.76, "G-ForgetNet": 0.829, "GeneralBlock": 0.97}
    assert means == pytest.approx(expected, abs=6e-4)


@pytest.mark.parametrize("name", CLRS.tasks)
def test_a_clrs_task_follows_the_protocol(name):
    task = rb.task(name)
    training_sizes, held_out_size, harder_size = UNUSUAL_SIZES.get(name, USUAL_SIZES)

    splits = draw(task, Recipe(60, 9, 9), 0).splits
    sizes = {use: set(data.problems.sizes) for use, data in splits.items()}
    assert sizes == {
        "train": training_sizes,
        "validation": {held_out_size},
        "test": {held_out_size},
    }

    harder_problems = assert_solved_alike(task.harder()[task.headline], 2)
    assert set(harder_problems.sizes) == {harder_size}


@pytest.mark.parametrize("family", ["erdos-renyi", "watts-strogatz", "delaunay"])
def test_the_sparse_families(family):
    for name in CLRS.tasks:
        task = rb.task(name)
        if isinstance(task, Graph):
            assert_solved_alike(replace(task, graphs=family, sizes=(4, 30)), 6)

    (large,) = assert_solved_alike(rb.task(f"clrs-bellman-ford:graphs={family},sizes=1600"), 1)
    graph = nx.Graph(large.edges.tolist())
    assert len(graph) == 1600
    assert nx.is_connected(graph)
    assert 4 <= len(large.edges) / 1600 < 16
    assert nx.is_planar(graph) == (family == "delaunay")
    assert (nx.average_clustering(graph) > 0.1) == (family != "erdos-renyi")


def test_depth_first_search_follows_a_path_longer_than_the_recursion_limit():
    size = sys.getrecursionlimit() + 1
    nodes = np.arange(size)
    path = rb.Problem(np.ones((size, 1)), np.stack([nodes[:-1], nodes[1:]], axis=1))
    assert rb.task("clrs-dfs").algorithm(path).tolist() == [0, *nodes[:-1]]


def test_undirected_edges_have_the_probability_p_squared_and_loops_p():
    problems = drawn(rb.task("clrs-bfs:sizes=20,densities=0.4"), 300).problems
    loops = (problems.edges[..., 0] == problems.edges[..., 1]) & problems.edge_mask
    other_edges = problems.edge_mask & ~loops
    assert loops.sum() / (300 * 20) == pytest.approx(0.4, abs=0.02)
    assert other_edges.sum() / (300 * 20 * 19) == pytest.approx(0.16, abs=0.01)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("clrs-bfs:sizes=[16,2000]", "sizes=2,000 is outside"),
        ("clrs-bfs:densities=[]", "densities needs at least one"),
        ("clrs-string-match:sizes=10", "must be under half"),
        ("brackets:min_length=3,max_length=3", "even length"),
    ],
)
def test_bad_parameters_are_named(spec, message):
    with pytest.raises(rb.InputError, match=message):
        rb.task(spec)


def test_half_the_brackets_are_balanced_and_counting_alone_does_not_tell():
    data = drawn(rb.task("brackets"), 2000)
    counts_match = 2 * data.problems.nodes.sum(axis=(1, 2)) == data.problems.sizes
    assert data.answers.mean() == pytest.approx(0.5, abs=0.03)
    assert counts_match.mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.slow
@pytest.mark.long
def test_the_clrs_suite_runs_and_reads_well_in_100_columns():
    found = cli_json("matrix", "--suite", "clrs", *SMOKE)
    assert [cell["task"] for cell in found["cells"]] == sorted(CLRS.tasks * 2, key=CLRS.tasks.index)
    assert [(mean["tasks"], mean["complete"]) for mean in found["suites"]] == [(24, True)] * 2

    text = cli("report").stdout
    table = text[: text.index("95% interval")].splitlines()
    assert max(map(len, table)) <= 100
    assert table[-1].split()[-3:] == ["76.0", "82.9", "97.0"]
    assert "not comparable" not in text


@pytest.mark.slow
def test_the_sequences_suite_runs_with_one_data_set_in_memory_at_a_time(no_workers, monkeypatch):
    held = []
    release = DatasetCache.release

    def counting(cache, cell):
        held.append(sum(entry.ordinary is not None for entry in cache._drawn.values()))
        release(cache, cell)

    monkeypatch.setattr(DatasetCache, "release", counting)
    found = rb.matrix(suite="sequences", **QUIET)
    assert found.ok
    assert [cell["architecture"] for cell in found.cells] == ["transformer", "lstm"] * 3
    assert 1 <= max(held) <= 2
    assert "mean of 3" in str(found)


@pytest.mark.slow
def test_an_lstm_learns_parity_for_longer_sequences(no_workers):
    (lstm,) = rb.run("parity", "lstm", reference="lstm", recipe={"steps": 1200}, device="cpu").cells
    assert lstm["accuracy"]["more-objects"] >= 0.99


def test_a_partial_suite_says_that_its_mean_is_not_comparable():
    suite = {"name": "s", "weights": {"s-a": 3, "s-b": 1, "s-c": 1}}
    published = [{"architecture": "", "accuracy": 0.5, "source": "them", "model": "Theirs"}]
    shared = {"suite": suite, "headline": "big", "published": published}
    cells = []
    for task, score in {"s-a": 0.8, "s-b": 0.4}.items():
        for seed in range(3):
            harder = {"big": split(score, exact=score / 2)}
            cells.append(cell("mlp", 1.0, seed, task=task, task_name=task, more=harder, **shared))
    found = results(*cells)

    (mean,) = found.to_json()["suites"]
    assert mean["mean"] == pytest.approx(0.7)
    assert mean["exact"] == pytest.approx(0.35)
    assert mean["complete"] is False
    assert mean["low"] < 0.7 < mean["high"]

    texts = [str(found)]
    for suffix in ("html", "md", "tex"):
        texts.append(found.save(f"r.{suffix}")[0].read_text())
    for text in texts:
        for part in ("mean of 4", "70.0", "35.0", "Theirs", "not comparable"):
            assert part in text


def test_a_users_plugin_wins_over_a_later_built_in_and_joins_a_bare_matrix(no_workers, caplog):
    files = (
        write("a.py", MEDIAN.replace('"median"', '"parity"')),
        write("b.py", TINY.replace('"tiny"', '"lstm"')),
    )
    registry = Registry(files)
    assert set(registry.tasks.defaults()) == {*core("tasks"), "parity"}
    assert set(registry.architectures.defaults()) == {*core("architectures"), "lstm"}
    (only,) = rb.run("parity", "lstm", reference="lstm", plugins=files, **QUIET).cells
    assert only["task_parameters"] == {"objects": 11}
    assert "mode" in only["architecture_parameters"]
    assert "'lstm' (b.py) takes the place of the built-in" in caplog.text
    with pytest.raises(rb.InputError, match="is taken"):
        Registry(write("c.py", MEDIAN.replace('"median"', '"maxdiff"')))


def test_a_plugin_registers_a_suite_and_list_groups_by_suite(no_workers):
    suite = 'rb.Suite("mine", ["median", "count"], ["deepsets"], {"median": 2, "count": 1})'
    write("m.py", f"{MEDIAN}\n@rb.hookimpl\ndef register_suites():\n    return [{suite}]")
    assert "mean of 3" in str(rb.matrix(suite="mine", plugins="m.py", **QUIET))

    # Each line of the table of tasks starts with a name and a suite.
    lines = [line.split()[:2] for line in invoke("list", "--plugin", "m.py").splitlines()]
    task_lines = lines[2 : lines.index(["architecture", "suite"])]
    groups = [line[1] for line in task_lines if len(line) == 2]
    assert list(dict.fromkeys(groups)) == ["core", "clrs", "salsa", "sequences", "mine", "built-in"]
    with pytest.raises(rb.InputError, match="Did you mean 'clrs'"):
        rb.matrix(suite="clr")
