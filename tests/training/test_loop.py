from dataclasses import dataclass, replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from many_answers import Order
from reasoning_bench.architectures.gnn import MaxGNN
from reasoning_bench.tasks.max_degree import MaxDegree
from training.in_process import CPU, MUON, RECIPE, first_step, losses, trained

import reasoning_bench as rb
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import buckets_of
from reasoning_bench.training import adamw, clock, evaluate, memory
from reasoning_bench.training.batches import FixedSet
from reasoning_bench.training.schedule import learning_rate


def minibatches(sizes, batch_size, steps):
    buckets = buckets_of(np.array(sizes), np.zeros(len(sizes), int), batch_size)
    source = FixedSet(SimpleNamespace(device=CPU), buckets, seed=0)
    return list(islice(source.minibatches(), steps))


def rates(recipe):
    return [float(learning_rate(recipe, step, CPU)) for step in range(recipe.steps)]


def padded_sizes(architecture, wrap=lambda model: model):
    """The numbers of objects to which the batches of `Order` are padded in training."""

    def note(model, inputs):
        if model.training:
            sizes.add(inputs[0].mask.shape[1])

    def watched(model):
        model.register_forward_pre_hook(note)
        return wrap(model)

    sizes = set()
    trained(architecture, wrap=watched, task=Order())
    return sizes


def test_batches_are_full_and_see_every_problem_once_an_epoch():
    rows = torch.stack([minibatch.rows for minibatch in minibatches([3] * 10, 4, steps=5)])
    assert rows.shape == (5, 4)
    assert [sorted(epoch) for epoch in rows.reshape(2, 10).tolist()] == [list(range(10))] * 2
    assert minibatches([3] * 3, 8, steps=1)[0].rows.shape == (8,)


def test_like_sizes_share_batches_and_every_problem_is_seen_equally_often():
    sizes = np.array([4] * 64 + [7] * 32 + [16] * 160 + [2000])
    seen = minibatches(sizes, 16, steps=17 * 20)
    assert all(set(sizes[batch.rows.numpy()]) == {batch.bucket.objects} for batch in seen)
    assert set(np.bincount(np.concatenate([batch.rows for batch in seen]))) == {20}
    assert len({batch.bucket for batch in seen[:8]}) > 2


def test_a_cell_builds_its_network_and_one_spare():
    assert trained().builds == 2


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
    assert [padded_sizes(MaxGNN(norm=norm)) for norm in (False, True)] == [{7, 3}, {7}]


def test_a_network_that_counts_on_full_padding_gets_it():
    def rigid(model):
        model.register_forward_pre_hook(lambda _, inputs: inputs[0].mask.view(-1, 7).sum() and None)
        return model

    assert padded_sizes(MaxGNN(norm=False), rigid) == {7}


def test_schedules():
    assert rates(Recipe(steps=6, lr=1, warmup=1 / 3)) == [0.5, 1, 1, 0.75, 0.5, 0.25]
    halving = Recipe(steps=6, lr=1, warmup=0, schedule="halving")
    assert rates(halving) == [1, 1, 0.5, 0.5, 0.25, 0.25]


@pytest.mark.parametrize(("steps", "expected"), [(10, [3, 6, 10]), (2, [1, 2])])
def test_validations_are_evenly_spread_and_end_with_the_last_step(steps, expected):
    run = trained(recipe=replace(RECIPE, steps=steps, validations=3))
    assert [point.step for point in run.curve] == expected


def test_the_model_ends_with_the_weights_that_did_best_on_validation():
    run = trained(recipe=replace(RECIPE, lr=0.3, warmup=1, validations=15))
    scores = [point.validation_accuracy for point in run.curve]
    assert scores[-1] < max(scores) == run.evaluations["validation"].accuracy


def test_every_problem_is_scored_whatever_the_batch_size(monkeypatch):
    whole = trained(task=Order())
    monkeypatch.setattr(evaluate, "CPU_BATCH", (2**26, 5))
    parts = trained(task=Order())
    assert parts.evaluations == whole.evaluations and parts.evaluations["test"].problems == 37
    assert parts.curve[-1].validation_loss == pytest.approx(whole.curve[-1].validation_loss)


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
        groups = [{"params": [first], "lr": 4 * lr}, {"params": rest}]
        model.own_optimiser = torch.optim.SGD(groups, lr, 0.9)
        return model.own_optimiser


def test_an_extra_loss_and_an_own_optimiser_take_part():
    run, free = trained(OwnWays()), trained(OwnWays(penalty=0))
    assert run.model.embed.layers[0].weight.norm() < 0.5 * free.model.embed.layers[0].weight.norm()
    last = rates(RECIPE)[-1]
    groups = run.model.own_optimiser.param_groups
    assert [group["lr"] for group in groups] == pytest.approx([4 * last, last])
    assert run.extra_loss and run.optimiser == "SGD"


def test_adam_decays_through_the_gradient_as_torchs_does():
    @dataclass(frozen=True)
    class WithAdam(MaxGNN):
        def optimiser(self, model, lr):
            return torch.optim.Adam(model.parameters(), lr, (0.9, 0.99), weight_decay=0.01)

    ours = trained(MaxGNN(norm=False), replace(RECIPE, optimiser="adam"))
    assert losses(ours) == pytest.approx(losses(trained(WithAdam(norm=False))), rel=1e-3)
    assert losses(ours) != pytest.approx(losses(trained(MaxGNN(norm=False))), rel=1e-3)


def test_muon_moves_matrices_as_torchs_does_and_leaves_the_rest_to_adamw():
    ours, parts = first_step(MUON)
    with_adamw, _ = first_step()
    before = {name: x.detach().clone() for name, x in ours.model.named_parameters()}
    lr = learning_rate(MUON, 0, CPU)
    for step in (ours, with_adamw):
        step(parts, lr)
    flat = ours.optimiser.flat
    gradients = dict(zip(flat.parameters, flat.gradient_views, strict=True))
    for name, parameter in ours.model.named_parameters():
        expected = with_adamw.model.get_parameter(name)
        if parameter.dim() == 2:
            expected = before[name].clone()
            expected.grad = gradients[parameter]
            muon = torch.optim.Muon(
                [expected], float(lr), 0.01, 0.9, adjust_lr_fn="match_rms_adamw"
            )
            muon.step()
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

    monkeypatch.setattr(clock, "CHECKPOINT_SECONDS", -1)
    options = {"architecture": MaxGNN(norm="task" not in options), "wrap": noisy} | options
    whole = trained(**options)
    checkpoints = [update.checkpoint for update in whole.updates if update.checkpoint]
    monkeypatch.setattr(clock, "CHECKPOINT_SECONDS", 1e9)
    for step in (1, 6, 17, 18, 19, 30):  # before and after a validation, and the norms' freezing
        resumed = trained(**options, checkpoint=checkpoints[step - 1])
        assert resumed.updates[0].notice == f"resumes from step {step}"
        assert resumed.curve == whole.curve and resumed.extra_loss == whole.extra_loss
        assert resumed.weights == whole.weights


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

    roomy = trained()
    tight = trained(wrap=cramped)
    assert tight.batch_parts == 4 and "split in 4" in caplog.text
    assert losses(tight) == pytest.approx(losses(roomy), rel=1e-3)


def test_the_plain_update_equals_the_fused_one(monkeypatch):
    fused = trained()
    monkeypatch.setattr(adamw, "FUSED_DEVICES", ())
    plain = trained()
    assert plain.weights != fused.weights
    weights = [run.model.state_dict() for run in (plain, fused)]
    torch.testing.assert_close(*weights, rtol=1e-3, atol=1e-4)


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

    assert losses(trained(wrap=restless)) == losses(trained())


def test_a_model_too_large_to_train_is_refused_as_it_is_built(monkeypatch):
    monkeypatch.setattr(memory, "BYTES_PER_PARAMETER", 10**12)
    with pytest.raises(rb.InputError, match=r"needs .* GB, and this machine has"):
        trained()
