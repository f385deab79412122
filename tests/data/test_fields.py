"""Padding, slicing and joining go by a field's axes, whichever those are."""

import dataclasses
import inspect

import numpy as np
import pytest
import torch

import reasoning_bench as rb
from reasoning_bench.contracts import fields
from reasoning_bench.contracts.fields import BATCH_INPUTS, INPUTS, PROBLEM_INPUTS, Field
from reasoning_bench.data.buckets import Bucket

STEP_COUNTS = Field("step_counts", "trace", count_of="step")
PARENTS = Field("parent", "trace", ("step", "node"), rb.Pointer(per="node"))


def trace(steps, nodes):
    return np.arange(1, steps * nodes + 1).reshape(steps, nodes)


def data_set(*traces):
    """The traces as padded fields, with more padding than they need."""
    step_counts, sizes = np.array([states.shape for states in traces]).T
    shape = (step_counts.max() + 1, sizes.max() + 2)
    return {
        INPUTS["sizes"]: sizes,
        STEP_COUNTS: step_counts,
        PARENTS: fields.pad(traces, shape, int),
    }


def test_the_tables_name_the_arrays_of_each_class():
    assert set(INPUTS) == set(inspect.signature(rb.Problems).parameters)
    assert set(PROBLEM_INPUTS) == {field.name for field in dataclasses.fields(rb.Problem)}
    assert {*BATCH_INPUTS, "trace"} == {field.name for field in dataclasses.fields(rb.Batch)}


def test_a_field_with_steps_is_joined_and_unpadded():
    traces = [trace(1, 4), trace(0, 2), trace(6, 3), trace(2, 1)]
    joined = fields.join([data_set(*traces[:2]), data_set(*traces[2:])])
    assert joined[PARENTS].shape == (4, 6, 4)
    assert joined[PARENTS].sum() == sum(states.sum() for states in traces)
    counts = fields.counts_in(joined)
    for index, states in enumerate(traces):
        assert np.array_equal(fields.unpad(joined[PARENTS], PARENTS.axes, counts, index), states)


@pytest.mark.parametrize("convert", [np.asarray, torch.as_tensor])
def test_a_field_with_steps_is_cut_and_masked_as_an_array_or_a_tensor(convert):
    arrays = data_set(trace(2, 3), trace(4, 1))
    lengths = fields.longest([arrays])
    masks = {
        axis: convert(fields.mask_from_counts(counts, lengths[axis]))
        for axis, counts in fields.counts_in(arrays).items()
    }
    parents = fields.cut(convert(arrays[PARENTS]), PARENTS.axes, lengths)
    assert parents.shape == (2, 4, 3)
    assert fields.real_entries(PARENTS.axes, masks).tolist() == (parents != 0).tolist()
    assert fields.real_entries(("step", "node", "node"), masks).sum() == 2 * 3 * 3 + 4
    assert fields.real_entries((), masks).tolist() == [True, True]


def test_later_dimensions_are_left_alone():
    features = np.ones((2, 3, 5))
    assert fields.resize(features, ("edge",), {"edge": 4}).shape == (2, 4, 5)
    assert fields.resize(features, ("edge",), {"edge": 0}).shape == (2, 0, 5)


@pytest.mark.parametrize(
    "use",
    [
        lambda: Field("colour", "input", ("face",)),
        lambda: Field("face_counts", "input", count_of="face"),
        lambda: fields.cut(np.ones((2, 3)), ("face",), {"node": 3, "edge": 3}),
        lambda: fields.unpad(np.ones((2, 3)), ("face",), {"edge": np.array([1, 2])}, 0),
        lambda: fields.real_entries(("face",), {"edge": np.ones((2, 3), bool)}),
        lambda: Bucket(np.arange(2), 3, 3, 2).length("face"),
    ],
)
def test_an_unknown_axis_is_not_taken_for_an_edge(use):
    with pytest.raises(ValueError, match="unknown axis 'face'"):
        use()
