"""Training on an algorithm's steps."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
import traced
from helpers import cli_json
from traced import EveryKind, OneRound, Round, Walk

import reasoning_bench as rb

OPTIONS = {"reference": "none", "device": "cpu", "quiet": True, "seeds": 1}

pytestmark = pytest.mark.usefixtures("no_workers")


def cell_of(task=Walk, architecture=OneRound, **recipe):
    (cell,) = rb.run(task, architecture, recipe=recipe, **OPTIONS).cells
    return cell


def weights_of(cell, *plugins):
    return rb.load_model(cell, plugins=[*plugins, OneRound]).module.state_dict()


@dataclass(frozen=True)
class Backwards(Walk):
    """The same problems and numbers of steps, with other states."""

    def trace(self, problem):
        for state in super().trace(problem):
            yield state | {"seen": ~state["seen"]}


@pytest.mark.slow
def test_a_strangers_round_learns_the_steps_and_when_to_stop():
    cell = cell_of(traces="fed", steps=300, lr=0.01)
    assert cell["metrics"]["test"]["traces"]["seen"] > 0.95
    assert cell["metrics"]["more-objects"]["traces"].keys() == {"seen", "hops"}
    assert (cell["division"], cell["division_note"]) == ("open", "traces fed")

    model = rb.load_model(cell, plugins=[Walk, OneRound])
    # No training problem has more than 5 hops, and a network that never stops takes 20 rounds.
    for hops, expected in [(2, range(2, 5)), (9, range(6, 13))]:
        nodes = np.stack([np.arange(10) == 9 - hops, np.linspace(0, 1, 10)], axis=-1)
        edges = np.stack([np.arange(9), np.arange(1, 10)], axis=-1)
        rounds = []
        with model.module.processor.register_forward_hook(lambda *_, r=rounds: r.append(1)):
            assert model.predict(rb.Problem(nodes, edges)).tolist() == [9]
        assert len(rounds) in expected


def test_in_training_there_is_a_round_for_each_step():
    Round.calls.clear()
    cell_of(traces="decoded", trace_weight=0)
    told = [trace for in_training, trace in Round.calls if in_training and trace is not None]
    last = told[-1]
    assert sum(trace is last for trace in told) == last.steps.max() > 1


@pytest.mark.parametrize("true_steps", [False, True])
def test_at_test_time_it_is_told_the_steps_only_if_asked_and_never_the_states(true_steps):
    cell = cell_of(traces="fed", teacher_forcing=1, true_steps=true_steps)
    problems = rb.dataset(Walk, "test").problems
    model = rb.load_model(cell, plugins=[Walk, OneRound])
    Round.calls.clear()
    model.predict(problems)
    _, trace = Round.calls[-1]
    if true_steps:
        assert trace.steps.tolist() == [len(list(Walk().trace(one))) for one in problems]
        assert not trace.states
    else:
        assert trace is None


@pytest.mark.parametrize(
    ("recipe", "depends"),
    [
        ({"traces": "decoded"}, True),
        ({"traces": "decoded", "trace_weight": 0}, False),
        ({"traces": "fed", "trace_weight": 0}, False),
        ({"traces": "fed", "trace_weight": 0, "teacher_forcing": 0.5}, True),
    ],
)
def test_the_states_reach_the_weights_only_by_their_loss_or_by_forcing(recipe, depends):
    usual = cell_of(Walk, **recipe)
    other = cell_of(Backwards, **recipe)
    assert not other["reused"]
    first = weights_of(usual, Walk)["processor.norm.weight"]
    second = weights_of(other, Backwards)["processor.norm.weight"]
    assert torch.equal(first, second) != depends


@pytest.mark.parametrize("architecture", [OneRound, "triples:width=16", "bellman-ford"])
@pytest.mark.slow
def test_every_kind_of_variable_is_decoded_and_fed(architecture):
    cell = cell_of(EveryKind, architecture, traces="fed", teacher_forcing=0.5)
    assert cell["status"] == "done", cell["reason"]
    assert cell["metrics"]["more-objects"]["traces"].keys() == EveryKind().trace_kinds().keys()


@pytest.mark.parametrize("architecture", ["gnn-recurrent:width=16", "triples:width=16"])
@pytest.mark.slow
def test_an_answer_does_not_depend_on_its_batch_or_its_padding(architecture):
    cell = cell_of(EveryKind, architecture, traces="fed")
    model = rb.load_model(cell, plugins=[EveryKind])
    rng = np.random.default_rng(0)
    small, large = (EveryKind(size).sample(rng, 1)[0][0] for size in (5, 7))
    alone = model.predict(small, probabilities=True)[0]
    together = model.predict([small, large], probabilities=True)[0, :5]
    np.testing.assert_allclose(alone, together, atol=1e-4)


def test_without_traces_the_task_is_never_asked_for_them(caplog):
    @dataclass(frozen=True)
    class Untouchable(Walk):
        def trace_kinds(self):
            raise AssertionError

    cell = cell_of(Untouchable, teacher_forcing=0.5)
    assert cell["status"] == "done"
    assert "traces" not in cell["metrics"]["test"]
    assert cell["recipe"]["teacher_forcing"] == 0
    assert caplog.text.count("teacher_forcing has no effect without traces=fed") == 1


def test_a_plugin_keeps_its_own_use_of_the_new_names():
    @dataclass(frozen=True)
    class Older(Walk):
        trace: bool = True
        trace_kinds: int = 2

    @dataclass(frozen=True)
    class Wider(OneRound):
        traces: int = 1

    assert rb.check(Older).ok
    (cell,) = rb.run(Older, "one-round:traces=3", plugins=[Wider], **OPTIONS).cells
    assert cell["architecture_parameters"]["traces"] == 3
    assert cell["recipe"]["traces"] == "none"


def test_an_architecture_outside_the_shell_declines():
    cell = cell_of(Walk, "gnn-max", traces="decoded")
    assert cell["status"] == "unsupported"
    assert "cannot take traces" in cell["reason"]


def test_a_subclass_of_the_shell_with_its_own_loop_declines():
    class Loop(rb.nn.EncodeProcessDecode):
        def forward(self, batch):
            encoded = self.encoder(batch)
            return self.decoder(self.processor(encoded.initial_state, encoded), encoded, batch)

    @dataclass(frozen=True)
    class OwnLoop(OneRound):
        def build(self, shape):
            return Loop(*super().build(shape).children(), rounds=None)

    assert "does not call the shell's" in cell_of(Walk, OwnLoop, traces="fed")["reason"]


def test_a_row_on_earlier_traces_is_set_aside():
    cell_of(Walk, traces="decoded")
    cell_of(Backwards, traces="fed")
    report = rb.report("runs").to_json()
    assert [cell["recipe"]["traces"] for cell in report["cells"]] == ["fed"]
    assert [left["reason"] for left in report["set_aside"]] == ["trained on other data"]


def test_tuning_refuses_a_task_without_traces_before_any_trial():
    with pytest.raises(rb.InputError, match="'maxdiff' has no traces"):
        rb.tune("maxdiff", "bellman-ford", recipe={"traces": "fed"}, preset="smoke", to="t.yaml")


def test_a_named_task_without_traces_is_refused():
    with pytest.raises(rb.InputError, match="'maxdiff' has no traces"):
        cell_of("maxdiff", traces="fed")


def test_a_suite_goes_on_with_the_tasks_that_have_traces(caplog):
    options = {"suite": "core", "preset": "smoke", "recipe": {"steps": 1}, **OPTIONS}
    cells = rb.matrix(architectures=["bellman-ford:traces=decoded"], **options).cells
    assert [cell["task"] for cell in cells] == ["shortest-path"]
    assert "no traces to train on: count" in caplog.text


def test_traces_are_not_in_the_fixed_division():
    with pytest.raises(rb.InputError, match="traces is in the open division"):
        rb.run(Walk, OneRound, recipe={"traces": "fed"}, division="fixed", **OPTIONS)


def test_a_trace_that_fails_on_a_harder_split_costs_only_its_own_scores():
    @dataclass(frozen=True)
    class OnlySmall(Walk):
        def trace(self, problem):
            assert len(problem.nodes) < 10, "too large"
            return super().trace(problem)

    cell = cell_of(OnlySmall, traces="decoded")
    assert cell["accuracy"]["more-objects"] is not None
    assert "traces" not in cell["metrics"]["more-objects"]
    assert any("too large" in note for note in cell["notes"])


def test_runs_with_and_without_traces_share_a_table_and_are_verified():
    for recipe in ({}, {"traces": "fed"}, {"traces": "decoded", "trace_weight": 0}):
        cell_of(**recipe)
    assert {cell["architecture"] for cell in rb.report("runs").cells} == {
        "one-round",
        "one-round:traces=fed",
        "one-round:traces=decoded,trace_weight=0.0",
    }
    assert rb.verify("runs", plugins=[Walk, OneRound]).ok


@pytest.mark.slow
def test_one_command_gives_the_gap_to_the_same_network_without_traces():
    arguments = ["--plugin", traced.__file__, "--task", "walk", "--reference", "one-round"]
    found = cli_json("run", *arguments, "--arch", "one-round:traces=fed")
    assert [cell["recipe"]["traces"] for cell in found["cells"]] == ["none", "fed"]
    (gap,) = found["gaps"]
    assert (gap["architecture"], gap["reference"]) == ("one-round:traces=fed", "one-round")
