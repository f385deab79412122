"""The suites, their tasks' protocols, and their tables."""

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


def test_the_published_means_follow_from_the_weights():
    scores = [[figure.accuracy for figure in rb.task(name).published] for name in CLRS.tasks]
    means = np.average(scores, axis=0, weights=[CLRS.weights[name] for name in CLRS.tasks])
    assert sum(CLRS.weights.values()) == 30 and means == pytest.approx(
        [0.76, 0.829, 0.97], abs=6e-4
    )


@pytest.mark.parametrize("name", CLRS.tasks)
def test_a_clrs_task_follows_the_protocol(name):
    task = rb.task(name)
    mixed, last, larger = {
        "clrs-segments": ({4}, 4, 4),
        "clrs-string-match": ({20}, 20, 80),
        "clrs-optimal-bst": ({5, 8, 12, 14, 17}, 17, 65),
    }.get(name, ({4, 7, 11, 13, 16}, 16, 64))
    sizes = {
        key: set(x.problems.sizes) for key, x in draw(task, Recipe(60, 9, 9), 0).splits.items()
    }
    assert sizes == {"train": mixed, "validation": {last}, "test": {last}}
    assert set(assert_solved_alike(task.harder()[task.headline], 2).sizes) == {larger}


@pytest.mark.parametrize("family", ["erdos-renyi", "watts-strogatz", "delaunay"])
def test_the_sparse_families(family):
    for task in (rb.task(name) for name in CLRS.tasks):
        if isinstance(task, Graph):
            assert_solved_alike(replace(task, graphs=family, sizes=(4, 30)), 6)
    (large,) = assert_solved_alike(rb.task(f"clrs-bellman-ford:graphs={family},sizes=1600"), 1)
    graph = nx.Graph(large.edges.tolist())
    assert len(graph) == 1600 and nx.is_connected(graph) and 4 <= len(large.edges) / 1600 < 16
    assert nx.is_planar(graph) == (family == "delaunay")
    assert (nx.average_clustering(graph) > 0.1) == (family != "erdos-renyi")


def test_undirected_edges_have_the_chance_p_squared_and_loops_p():
    problems = drawn(rb.task("clrs-bfs:sizes=20,densities=0.4"), 300).problems
    loops = (problems.edges[..., 0] == problems.edges[..., 1]) & problems.edge_mask
    assert loops.sum() / (300 * 20) == pytest.approx(0.4, abs=0.02)
    assert (problems.edge_mask & ~loops).sum() / (300 * 380) == pytest.approx(0.16, abs=0.01)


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
    even = 2 * data.problems.nodes.sum(axis=(1, 2)) == data.problems.sizes
    assert (data.answers.mean(), even.mean()) == pytest.approx((0.5, 0.75), abs=0.03)


@pytest.mark.slow
def test_the_clrs_suite_runs_and_reads_well_in_100_columns():
    found = cli_json("matrix", "--suite", "clrs", *SMOKE)
    assert [cell["task"] for cell in found["cells"]] == sorted(CLRS.tasks * 2, key=CLRS.tasks.index)
    assert [(x["tasks"], x["complete"]) for x in found["suites"]] == [(24, True)] * 2
    text = cli("report").stdout
    table = text[: text.index("95% interval")].splitlines()
    assert max(map(len, table)) <= 100 and table[-1].split()[-3:] == ["76.0", "82.9", "97.0"]
    assert "not comparable" not in text


def test_the_sequences_suite_runs_with_one_data_set_in_memory_at_a_time(no_workers, monkeypatch):
    held, release = [], DatasetCache.release

    def counting(cache, cell):
        held.append(sum(one.ordinary is not None for one in cache._drawn.values()))
        release(cache, cell)

    monkeypatch.setattr(DatasetCache, "release", counting)
    found = rb.matrix(suite="sequences", **QUIET)
    assert [x["architecture"] for x in found.cells] == ["transformer", "lstm"] * 3 and found.ok
    assert 1 <= max(held) <= 2 and "mean of 3" in str(found)


@pytest.mark.slow
def test_an_lstm_learns_parity_for_longer_sequences(no_workers):
    (lstm,) = rb.run("parity", "lstm", reference="lstm", recipe={"steps": 1200}, device="cpu").cells
    assert lstm["accuracy"]["more-objects"] >= 0.99


def test_a_partial_suite_says_that_its_mean_is_not_comparable():
    suite = {"name": "s", "weights": {"s-a": 3, "s-b": 1, "s-c": 1}}
    published = [{"architecture": "", "accuracy": 0.5, "source": "them", "model": "Theirs"}]
    shared = {"suite": suite, "headline": "big", "published": published}
    found = results(
        *(
            cell(
                "mlp",
                1.0,
                seed,
                task=task,
                task_name=task,
                more={"big": split(x, exact=x / 2)},
                **shared,
            )
            for task, x in (("s-a", 0.8), ("s-b", 0.4))
            for seed in range(3)
        )
    )
    (mean,) = found.to_json()["suites"]
    assert (mean["mean"], mean["exact"], mean["complete"]) == (
        pytest.approx(0.7),
        pytest.approx(0.35),
        False,
    )
    assert mean["low"] < 0.7 < mean["high"]
    for text in (str(found), *(found.save(f"r.{x}")[0].read_text() for x in ("html", "md", "tex"))):
        assert all(
            part in text for part in ("mean of 4", "70.0 (35.0)", "Theirs", "not comparable")
        )


def test_a_users_plugin_wins_over_a_later_built_in_and_joins_a_bare_matrix(no_workers, caplog):
    files = (
        write("a.py", MEDIAN.replace('"median"', '"parity"')),
        write("b.py", TINY.replace('"tiny"', '"lstm"')),
    )
    registry = Registry(files)
    assert set(registry.tasks.defaults()) == {*core("tasks"), "parity"}
    assert set(registry.architectures.defaults()) == {*core("architectures"), "lstm"}
    (only,) = rb.run("parity", "lstm", reference="lstm", plugins=files, **QUIET).cells
    assert only["task_parameters"] == {"objects": 11} and "mode" in only["architecture_parameters"]
    assert "'lstm' (b.py) takes the place of the built-in" in caplog.text
    with pytest.raises(rb.InputError, match="is taken"):
        Registry(write("c.py", MEDIAN.replace('"median"', '"maxdiff"')))


def test_a_plugin_registers_a_suite_and_list_groups_by_suite(no_workers):
    suite = 'rb.Suite("mine", ["median", "count"], ["deepsets"], {"median": 2, "count": 1})'
    write("m.py", f"{MEDIAN}\n@rb.hookimpl\ndef register_suites():\n    return [{suite}]")
    assert "mean of 3" in str(rb.matrix(suite="mine", plugins="m.py", **QUIET))
    lines = [line.split()[:2] for line in invoke("list", "--plugin", "m.py").splitlines()]
    groups = [line[1] for line in lines[2 : lines.index(["architecture", "suite"])] if line[1:]]
    assert list(dict.fromkeys(groups)) == ["core", "clrs", "sequences", "mine", "built-in"]
    with pytest.raises(rb.InputError, match="Did you mean 'clrs'"):
        rb.matrix(suite="clr")
