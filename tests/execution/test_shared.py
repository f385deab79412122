"""`--shared`: one processor for several tasks."""

import json
import signal
from pathlib import Path

import pytest
import torch
from helpers import ROOT, cli, invoke, start, wait_for, write

import reasoning_bench as rb
from reasoning_bench.training import clock
from reasoning_bench.training.cell import CellInTraining
from reasoning_bench.training.learner import Learner

PROCESSOR = (ROOT / "docs/examples/processor.py").read_text()
TASKS = ["clrs-bfs", "clrs-minimum"]
QUICK = {"preset": "smoke", "reference": "none", "device": "cpu", "quiet": True}

pytestmark = pytest.mark.usefixtures("no_workers")


def shared(tasks=TASKS, architecture="min-rounds", **options):
    plugins = [write("processor.py", PROCESSOR)]
    return rb.matrix(tasks, architecture, **QUICK | {"plugins": plugins, "shared": True} | options)


def weights(cell, part=""):
    module = rb.load_model(cell, plugins=["processor.py"]).module
    return {name: x for name, x in module.state_dict().items() if name.startswith(part)}


def are_equal(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def test_the_tasks_have_one_processor_which_is_stored_once():
    bfs, minimum = shared().cells
    assert [bfs["task"], minimum["task"]] == bfs["shared"] == TASKS
    assert bfs["architecture"] == "min-rounds (shared)" and bfs["division"] == "fixed"
    assert weights(bfs, "processor") and are_equal(
        *(weights(c, "processor") for c in (bfs, minimum))
    )

    holders = [path for path in Path("runs").rglob("*.safetensors") if b"proc" in path.read_bytes()]
    assert [path.parent.name for path in holders] == ["shared"]
    assert "verified: 2" in invoke("verify", "--plugin", "processor.py")

    holders[0].unlink()
    with pytest.raises(rb.InputError, match=r"shared/\w+\.safetensors is missing"):
        rb.load_model(bfs, plugins=["processor.py"])


def test_a_mixture_of_one_task_is_its_specialist_and_a_second_task_changes_it():
    (alone,) = shared(TASKS[:1], shared=False).cells
    (one,) = shared(TASKS[:1]).cells
    two, _ = shared().cells
    assert are_equal(weights(one), weights(alone))
    assert not two["reused"] and not are_equal(weights(two, "processor"), weights(one, "processor"))


def test_each_task_has_its_own_steps_and_batches():
    tasks = ["clrs-minimum", "subset-sum"]
    alone = shared(tasks, shared=False, recipe={"lr": 1e-12}).cells
    together = shared(tasks, recipe={"lr": 1e-12}).cells
    curves = [
        json.loads(Path(c["path"]).read_text())["training"]["curve"] for c in alone + together
    ]
    assert [curve[-1]["step"] for curve in curves] == [10, 20, 10, 20]
    # The first task lends the processor its first values, so its losses are those it has alone.
    mean_losses = [sum(point["loss"] for point in curve) / len(curve) for curve in curves]
    assert mean_losses[2] == pytest.approx(mean_losses[0])


def test_a_step_moves_no_weight_of_another_task(monkeypatch):
    take_step = Learner.take_step
    after_own_step = {}
    checked = []

    def watched(learner):
        def own_weights():
            state = learner.model.state_dict()
            return {k: x.clone() for k, x in state.items() if not k.startswith("processor")}

        if learner in after_own_step:
            checked.append(are_equal(own_weights(), after_own_step[learner]))
        take_step(learner)
        after_own_step[learner] = own_weights()

    monkeypatch.setattr(Learner, "take_step", watched)
    assert shared().ok and checked == [True] * 18


def test_the_processor_learns_from_a_tasks_step_and_from_its_gradient(monkeypatch):
    take_step = Learner.take_step

    def processor(keep_step, keep_gradient, seed_of_noise):
        """Train with noise in place of what `clrs-minimum` offers, of which only a part is kept."""
        noise = torch.Generator().manual_seed(seed_of_noise)

        def with_noise(learner):
            flat = learner.optimiser.flat
            before = flat.weights.clone()
            take_step(learner)
            if learner.task_name == "clrs-minimum":
                direction = 1e-3 * torch.randn(before.shape, generator=noise)
                flat.weights.copy_(before + keep_step * direction)
                flat.gradient.copy_(keep_gradient * direction)

        monkeypatch.setattr(Learner, "take_step", with_noise)
        return weights(shared(fresh=True).cells[0], "processor")

    from_neither = processor(False, False, 0)
    assert are_equal(processor(False, False, 1), from_neither)
    assert not are_equal(processor(True, False, 0), from_neither)
    assert not are_equal(processor(False, True, 0), from_neither)


def test_the_order_of_the_tasks_does_not_matter_and_a_lost_cell_trains_them_all_again():
    first = shared().cells
    before = [weights(cell) for cell in first]
    assert all(cell["reused"] for cell in shared(TASKS[::-1]).cells)
    Path(first[1]["path"]).unlink()
    again = shared(TASKS[::-1]).cells[::-1]
    assert not any(cell["reused"] for cell in again)
    assert all(map(are_equal, before, map(weights, again)))


@pytest.mark.slow
def test_it_stands_beside_its_specialist_and_can_be_shifted_and_inspected():
    results = shared(reference="min-rounds", shifts=True)
    assert [cell["architecture"] for cell in results.cells[:2]] == [
        "min-rounds",
        "min-rounds (shared)",
    ]
    assert {cell["learnt"] for cell in results.cells} == {False}
    columns = {entry["architecture"]: entry["tasks"] for entry in rb.report().to_json()["suites"]}
    assert columns == {"min-rounds": 2, "min-rounds (shared)": 2}
    for label in columns:
        found = rb.inspect("clrs-bfs", label, up_to=0, plugins=["processor.py"])
        assert f"{label} (fixed) on clrs-bfs" in str(found)


def test_what_cannot_share_says_why():
    reasons = {cell["reason"] for cell in shared(["count", "maxdiff"], "deepsets").cells}
    assert reasons == {"it has no processor, as it is not an rb.nn.EncodeProcessDecode"}

    declined, done = shared(["subset-sum", "clrs-minimum"], "triples:peaks=true").cells
    assert "need objects in an order" in declined["reason"] and done["status"] == "done"

    with pytest.raises(rb.InputError, match="curve does not take --shared"):
        rb.curve(TASKS, "triples", shared=True, **QUICK)


def test_a_weight_whose_size_depends_on_the_task_is_named():
    bfs, minimum = shared(architecture="gnn-recurrent").cells
    assert "not shared: processor.messages.message.layers.0.weight." in bfs["notes"][0]
    assert are_equal(weights(bfs, "processor.update"), weights(minimum, "processor.update"))
    assert bfs["recipe"]["lr"] == minimum["recipe"]["lr"]  # though each task suggests its own


@pytest.mark.slow
def test_each_task_has_its_own_diagonal_gains_in_triples():
    first, second = shared(architecture="triples:width=16,paths=false").cells
    gains = "encoder.diagonal_gains"
    assert weights(first, gains) and not are_equal(weights(first, gains), weights(second, gains))


def test_a_later_mixture_leaves_the_column_of_an_earlier_one_alone():
    first = shared().cells
    shared(["clrs-minimum", "clrs-sorting"])
    rows = {cell["identity"]: cell["architecture"] for cell in rb.report().cells}
    assert [rows.pop(cell["identity"]) for cell in first] == ["min-rounds (shared)"] * 2
    assert list(rows.values()) == ["min-rounds (shared) #2"] * 2


def test_one_tasks_failure_after_training_costs_the_others_nothing(monkeypatch):
    finish = CellInTraining.finish

    def failing(cell):
        if cell.setup.task.name == "clrs-minimum":
            raise KeyError("no such luck")
        return finish(cell)

    monkeypatch.setattr(CellInTraining, "finish", failing)
    monkeypatch.setattr(clock, "CHECKPOINT_SECONDS", -1)
    bfs, minimum = shared().cells
    assert bfs["status"] == "done" and "no such luck" in minimum["reason"]
    assert len(list(Path("runs").rglob("*.checkpoint"))) == 1


def test_a_shard_has_whole_mixtures():
    cells = shared(seeds=2, shard="2/2").cells
    assert [(cell["task"], cell["seed"]) for cell in cells] == [(task, 1) for task in TASKS]


def test_trackers_hear_of_each_tasks_validations():
    heard = []

    class Tracker:
        @rb.hookimpl
        def epoch_finished(self, cell, point):
            heard.append((cell["task"], point["step"]))

    shared(plugins=["processor.py", Tracker()], recipe={"validations": 2})
    assert heard == [(task, step) for step in (5, 10) for task in TASKS]


@pytest.mark.slow
def test_it_resumes_exactly_after_a_kill():
    slow = """
        import time
        from pathlib import Path
        from reasoning_bench.training import clock

        class Round(Round):
            def forward(self, state, encoded):
                clock.CHECKPOINT_SECONDS = 0.2
                time.sleep(0 if Path("cured").exists() else 0.02)
                return torch.dropout(super().forward(state, encoded), 0.1, self.training)
    """
    write("slow.py", slow)
    write("processor.py", PROCESSOR + Path("slow.py").read_text())
    command = ["matrix", "--plugin=processor.py", "--arch=min-rounds", "--shared", "--preset=smoke"]
    command += [*(f"--task={task}" for task in TASKS), "--reference=none", "--set=steps=100"]

    process = start(*command)
    wait_for(lambda: list(Path("runs").rglob("*.checkpoint")))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    Path("cured").touch()
    assert "resumes from step" in cli(*command).stderr
    invoke(*command, "--out", "whole")

    def files(out):
        paths = Path(out).rglob("*.safetensors")
        return {path.relative_to(out): path.read_bytes() for path in paths}

    assert len(files("runs")) == 3 and files("runs") == files("whole")
    assert not list(Path("runs").rglob("*.checkpoint"))
