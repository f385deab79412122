"""`inspect` on a network with rounds."""

from pathlib import Path

import pytest
from helpers import invoke
from traced import EveryKind, OneRound

import reasoning_bench as rb

OPTIONS = {"preset": "smoke", "reference": "none", "device": "cpu", "quiet": True}

pytestmark = pytest.mark.usefixtures("no_workers")


def test_it_says_when_the_state_settles():
    rb.run("shortest-path", "bellman-ford:mix=false,lengths=true", **OPTIONS)
    found = rb.inspect("shortest-path", "bellman-ford", up_to=0)
    rounds = found.rounds
    changes = [after["change"] for after in rounds["each"]]
    assert changes[-1] == 0 < changes[rounds["settled_after"] - 1]
    assert rounds["steps"] > 0
    assert f"settles after round {rounds['settled_after']}" in " ".join(repr(found).split())


def test_the_last_round_holds_the_answer_that_was_scored():
    rb.run("clrs-bfs", "gnn-recurrent:traces=fed,true_steps=true", **OPTIONS)
    found = rb.inspect("clrs-bfs", "gnn-recurrent", split="test", up_to=0)
    index = found.wrong[0]
    last = found.rounds["each"][-1]
    assert last["outputs"]["answer"] == (found.predictions[index] == found.answers[index]).mean()
    assert last["traces"].keys() == {"reached", "parent"}
    assert len(found.rounds["each"]) == found.rounds["steps"]


@pytest.mark.slow
def test_the_picture_has_the_answer_and_every_variable_at_every_round():
    rb.run(EveryKind(3), OneRound, recipe={"traces": "fed", "true_steps": True}, **OPTIONS)
    found = rb.inspect(EveryKind(3), OneRound, split="test", up_to=0)
    picture = found.save_rounds("rounds.svg").read_text()
    for name in EveryKind().trace_kinds():
        assert f"step 2; {name}" in picture
    assert "round 2; answer" in picture


def test_a_network_without_rounds_says_so():
    rb.run("subset-sum", "mlp", **OPTIONS)
    found = rb.inspect("subset-sum", "mlp", up_to=0)
    assert found.rounds is None
    with pytest.raises(rb.InputError, match="no rounds to draw"):
        found.save_rounds("rounds.png")


def test_the_command_draws_a_task_without_a_trace():
    task = "count:objects=5"
    rb.run(task, "gnn-recurrent:extra_rounds=1,per_doubling=0", **OPTIONS)
    arguments = ["--task", task, "--arch", "gnn-recurrent", "--up-to", "0"]
    assert "Round by round" in invoke("inspect", *arguments, "--rounds", "rounds.png")
    assert Path("rounds.png").read_bytes().startswith(b"\x89PNG")
