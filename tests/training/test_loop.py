from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from many_answers import Order
from reasoning_bench.architectures.gnn import MaxGNN
from reasoning_bench.tasks.max_degree import MaxDegree
from training.in_process import MUON, RECIPE, losses, trained, training

import reasoning_bench as rb
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import buckets_of
from reasoning_bench.training import evaluate, loop, memory
from reasoning_bench.training.messages import Checkpoint
from reasoning_bench.training.schedule import Batches, rates, validation_steps


def batches(sizes, batch_size):
    return Batches(buckets_of(np.array(sizes), np.zeros(len(sizes), int), batch_size), seed=0)


def test_batches_are_full_and_see_every_problem_once_an_epoch():
    rows = batches([3] * 10, 4).rows(0, 5)[1]
    assert rows.shape == (5, 4)
    assert [sorted(epoch) for epoch in rows.reshape(2, 10).tolist()] == [list(range(10))] * 2
    assert np.array_equal(batches([3] * 10, 4).rows(2, 4)[1], rows[2:4])
    assert batches([3] * 3, 8).rows(0, 1)[1].shape == (1, 8)


def test_like_sizes_share_batches_and_every_problem_is_seen_equally_often():
    sizes = np.array([4] * 64 + [7] * 32 + [16] * 160 + [2000])
    whole = batches(sizes, 16)
    buckets, rows = whole.rows(0, 17 * 20)
    seen = [
        row[: whole.buckets[index].batch_size] for index, row in zip(buckets, rows, strict=True)
    ]
    assert all(
        set(sizes[row]) == {whole.buckets[index].objects}
        for index, row in zip(buckets, seen, strict=True)
    )
    assert set(np.bincount(np.concatenate(seen))) == {20}
    assert len(set(buckets[:8])) > 2
    for start in (1, 16, 17, 123):
        assert np.array_equal(batches(sizes, 16).rows(start, start + 9)[1], rows[start : start + 9])


def test_one_large_graph_does_not_pad_the_others():
    @dataclass(frozen=True)
    class Rare(MaxDegree):
        def dataset(self):
            sizes = [*[6] * 300, 500]
            nodes = [np.full((size, 1), index) for index, size in enumerate(sizes)]
            return rb.Problems.from_lists(nodes, [[[0, 1]]] * 301), np.arange(301)

    def watched(model):
        model.register_forward_pre_hook(lambda _, inputs: shapes.add(inputs[0].mask.shape))
        return model

    shapes = set()
    trained(
        MaxGNN(), replace(RECIPE, train_size=299, validation_size=1, test_size=1), watched, Rare()
    )
    assert (16, 6) in shapes and {count for count, objects in shapes if objects == 500} == {1, 2}


def test_a_batch_norm_sees_the_usual_sizes_together():
    sizes = [trained(MaxGNN(norm=norm), task=Order()).batches.buckets for norm in (False, True)]
    assert [[bucket.objects for bucket in buckets] for buckets in sizes] == [[7, 3], [7]]


def test_a_network_that_counts_on_full_padding_gets_it():
    def rigid(model):
        model.register_forward_pre_hook(lambda _, inputs: inputs[0].mask.view(-1, 7).sum() and None)
        return model

    run = trained(MaxGNN(norm=False), wrap=rigid, task=Order())
    assert [bucket.objects for bucket in run.batches.buckets] == [7]


def test_schedules():
    assert rates(Recipe(steps=6, lr=1, warmup=1 / 3), 0, 6).tolist() == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rates(Recipe(steps=6, lr=1, warmup=0, schedule="halving"), 0, 6).tolist() == [
        1,
        1,
        0.5,
        0.5,
        0.25,
        0.25,
    ]
    assert validation_steps(Recipe(steps=10, validations=3)) == [3, 6, 10]
    assert validation_steps(Recipe(steps=2)) == [1, 2]


def test_the_model_ends_with_the_weights_that_did_best_on_validation():
    run = training(recipe=replace(RECIPE, lr=0.3, warmup=1, validations=15))
    run.run(lambda message: None)
    scores = [point.validation_accuracy for point in run.curve]
    assert scores[-1] < max(scores) == run.validation.score(run.model).accuracy


def test_every_problem_is_scored_whatever_the_batch_size(monkeypatch):
    run = training(task=Order())
    whole = run.validation.score(run.model)
    monkeypatch.setattr(evaluate, "CPU_BATCH", (2**26, 5))
    parts = training(task=Order()).validation.score(run.model)
    assert np.array_equal(parts.predicted["previous"], whole.predicted["previous"])
    assert len(parts.predicted["least"]) == 37 and parts.loss == pytest.approx(whole.loss)


@dataclass(frozen=True)
class OwnWays(MaxGNN):
    """With an extra loss, and an optimiser whose groups have different learning rates."""

    penalty: float = 1.0

    def build(self, shape):
        model = super().build(shape)
        weight = model.embed.layers[0].weight
        model.register_forward_hook(lambda *x: (x[2], self.penalty * weight.square().sum()))
        return model

    def optimiser(self, model, lr):
        first, *rest = model.parameters()
        return torch.optim.SGD([{"params": [first], "lr": 4 * lr}, {"params": rest}], lr, 0.9)


def test_an_extra_loss_and_an_own_optimiser_take_part():
    run, free = trained(OwnWays()), trained(OwnWays(penalty=0))
    assert run.model.embed.layers[0].weight.norm() < 0.5 * free.model.embed.layers[0].weight.norm()
    last = float(rates(RECIPE, 29, 30)[0])
    assert [x["lr"] for x in run.step.optimiser.param_groups] == pytest.approx([4 * last, last])
    assert not run.step.mean.any()


def test_adam_decays_through_the_gradient_as_torchs_does():
    @dataclass(frozen=True)
    class WithAdam(MaxGNN):
        def optimiser(self, model, lr):
            return torch.optim.Adam(model.parameters(), lr, (0.9, 0.99), weight_decay=0.01)

    ours = trained(MaxGNN(norm=False), replace(RECIPE, optimiser="adam"))
    assert losses(ours) == pytest.approx(losses(trained(WithAdam(norm=False))), rel=1e-3)
    assert losses(ours) != pytest.approx(losses(trained(MaxGNN(norm=False))), rel=1e-3)


def test_muon_moves_matrices_as_torchs_does_and_leaves_the_rest_to_adamw():
    ours, adamw = training(recipe=MUON), training()
    before = {name: x.detach().clone() for name, x in ours.model.named_parameters()}
    for run in (ours, adamw):
        next(run.steps(0, 1))
    gradients = dict(zip(ours.step.parameters, ours.step.gradients, strict=True))
    for name, parameter in ours.model.named_parameters():
        expected = adamw.model.get_parameter(name)
        if parameter.dim() == 2:
            expected = before[name].clone()
            expected.grad = gradients[parameter]
            lr = float(ours.step.lr)
            torch.optim.Muon([expected], lr, 0.01, 0.9, adjust_lr_fn="match_rms_adamw").step()
        moved, wanted = (x.detach() - before[name] for x in (parameter, expected))
        # Torch's own rounds to bfloat16, and then magnifies that noise where the rank is low.
        assert moved.norm() > 0 and (moved - wanted).norm() < 0.5 * wanted.norm()


@pytest.mark.parametrize(
    "options", [{}, {"task": Order()}, {"architecture": OwnWays()}, {"recipe": MUON}]
)
def test_any_checkpoint_leads_to_the_same_end(monkeypatch, options):
    def noisy(model):
        model.embed.register_forward_hook(lambda m, _, h: torch.dropout(h, 0.3, m.training))
        return model

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    options = {"architecture": MaxGNN(norm="task" not in options), "wrap": noisy} | options
    whole, messages = training(**options), []
    whole.run(messages.append)
    checkpoints = [one.state for one in messages if isinstance(one, Checkpoint)]
    for step in (1, 6, 17, 18, 19, 30):  # before and after a validation, and the norms' freezing
        resumed = training(**options)
        resumed.load(checkpoints[step - 1])
        resumed.run(lambda message: None)
        assert resumed.curve == whole.curve
        torch.testing.assert_close(
            resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0
        )


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)")],
)
def test_out_of_memory_splits_the_batch_and_learns_the_same(caplog, error):
    def cramped(model):
        def check(module, inputs):
            if len(inputs[0].nodes) > 4:
                raise error

        model.register_forward_pre_hook(check)
        return model

    roomy, tight = training(), training(wrap=cramped)
    for run in (roomy, tight):
        run.run(lambda message: None)
    assert tight.step.parts == 4 and "split in 4" in caplog.text
    assert [p.loss for p in tight.curve] == pytest.approx([p.loss for p in roomy.curve], rel=1e-3)


def test_the_unfused_update_equals_the_fused_one():
    fused, unfused = training(), training()
    unfused.step._update = unfused.step.update_unfused
    for run in (fused, unfused):
        run.run(lambda message: None)
    torch.testing.assert_close(unfused.step.weights, fused.step.weights, rtol=1e-3, atol=1e-4)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
@pytest.mark.parametrize("device", ["cuda", "cuda:1"])
def test_an_absent_device_is_an_error(device):
    with pytest.raises(rb.InputError, match="is not available"):
        rb.run("maxdiff", device=device)


def test_a_parameter_that_the_model_moves_goes_on_learning():
    def restless(model):
        def move(module, inputs):
            for parameter in module.parameters() if module.training else ():
                parameter.data = parameter.data.clone()

        model.register_forward_pre_hook(move)
        return model

    calm, moved = training(), training(wrap=restless)
    for run in (calm, moved):
        run.run(lambda message: None)
    assert losses(moved) == losses(calm)


def test_a_model_too_large_to_train_is_refused_as_it_is_built(monkeypatch):
    monkeypatch.setattr(memory, "BYTES_PER_PARAMETER", 10**12)
    with pytest.raises(rb.InputError, match=r"needs .* GB, and this machine has"):
        training()
