"""The kernels on triples against their plain definitions."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from nn.test_blocks import assert_fused_equals_plain

import reasoning_bench as rb
from reasoning_bench.nn.ops import tiles
from reasoning_bench.nn.ops.triple_scores.plain import triple_scores


@settings(max_examples=40)
@given(
    sizes=st.lists(st.integers(1, 9), min_size=1, max_size=3),
    width=st.sampled_from([16, 32, 48]),
    products=st.sampled_from([0, 16, 32]),
    counts=st.sampled_from([0, 16, 32]),
    ties=st.booleans(),
    tile=st.sampled_from([1, 2**18]),
    diagonals=st.booleans(),
)
def test_a_round(sizes, width, products, counts, ties, tile, diagonals):
    torch.manual_seed(sum(sizes))
    layer = rb.nn.TripleRound(width, products, counts)
    mask = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
    z, start = torch.randn(2, *mask.shape, max(sizes), width)
    with torch.no_grad():
        layer.norm.weight.normal_()
        if ties:  # small whole numbers, which are exact in every form
            for tensor in (z, *layer.project.parameters()):
                tensor.copy_(torch.randint_like(tensor, -1, 2) * (torch.rand_like(tensor) < 0.3))
    inputs = z.requires_grad_(), start.requires_grad_(), *layer.parameters()
    gains = torch.randn(2 * width) if diagonals else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "CPU_TILE", tile)
        assert_fused_equals_plain(lambda: layer(z, start, mask, gains), *inputs)


@settings(max_examples=20)
@given(st.integers(1, 7), st.sampled_from([16, 48]), st.booleans())
def test_scores(objects, channels, ties):
    torch.manual_seed(objects)
    terms = torch.randn(2, objects, objects, 3 * channels)
    weight = torch.randn(channels, requires_grad=True)
    if ties:
        terms = terms.round()
    terms.requires_grad_()
    assert_fused_equals_plain(lambda: triple_scores(terms, weight), terms, weight)
