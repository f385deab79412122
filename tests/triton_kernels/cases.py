"""Calls of the operations that have Triton kernels. Each gives a function and its inputs."""

import torch

import reasoning_bench as rb


def mask_of(sizes):
    return torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]


@torch.no_grad()
def make_whole(*tensors):
    """Fill tensors with small whole numbers, which tie often and are exact in every form."""
    for tensor in tensors:
        tensor.copy_(torch.randint_like(tensor, -1, 2) * (torch.rand_like(tensor) < 0.4))


def a_round(sizes, width=32, diagonals=True, ties=False):
    torch.manual_seed(sum(sizes))
    layer = rb.nn.TripleRound(width)
    torch.nn.init.normal_(layer.norm.weight)
    mask = mask_of(sizes)
    z = torch.randn(*mask.shape, max(sizes), width, requires_grad=True)
    start = torch.randn_like(z, requires_grad=True)
    gains = [torch.randn(2 * width, requires_grad=True)] if diagonals else []
    if ties:
        make_whole(z, *layer.project.parameters())
    return lambda: layer(z, start, mask, *gains), [z, start, *gains, *layer.parameters()]


def messages(sizes, aggregation, depth, width=32, ties=False):
    torch.manual_seed(sum(sizes))
    layer = rb.nn.MessageLayer(3, width, aggregation, depth)
    mask = mask_of(sizes)
    h = torch.randn(*mask.shape, 3, requires_grad=True)
    if ties:
        make_whole(h, *layer.parameters())
        layer.message.linears[-1].bias.data += 0.5
    return lambda: layer(h, rb.Batch(h, mask)), [h, *layer.parameters()]


def paths(objects, slots, how, ties=False):
    torch.manual_seed(objects)
    starts = 3 * torch.rand(2, 2, objects)
    costs = torch.rand(2, slots)
    if ties:
        starts = starts.round()
        costs = (2 * costs).round()
    starts[:, 0, 1:] = torch.inf
    edges = torch.randint(objects, (2, slots, 2))
    edge_mask = torch.rand(2, slots) < 0.8
    inputs = [starts.requires_grad_(), costs.requires_grad_()]
    return lambda: rb.nn.best_paths(starts, costs, edges, edge_mask, how), inputs
