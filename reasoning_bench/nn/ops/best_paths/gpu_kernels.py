"""Triton kernels for best paths, which take all the rounds of Bellman-Ford in one launch.

A program holds the costs of all nodes in one search. It reads an edge's end, or writes to it, by
comparing that end with every node, so that it needs neither a gather nor an atomic operation.
"""

import triton
import triton.language as tl

from reasoning_bench.nn.ops.gpu_tiles import INFINITY

EDGES = tl.constexpr(32)  # at a time


@triton.jit(do_not_specialize=["searches", "objects", "slots"])
def search_forward(
    starts: tl.tensor,  # [batch, searches, objects], as is `out`
    costs: tl.tensor,  # [batch, slots], infinite for padding
    edges: tl.tensor,  # [batch, slots, 2]
    out: tl.tensor,
    history: tl.tensor,  # [batch, searches, rounds + 1, objects], or None without a backward pass
    searches: tl.tensor,
    objects: tl.tensor,
    slots: tl.tensor,
    padded_objects: tl.constexpr,
    is_sum: tl.constexpr,
) -> None:
    """Relax all edges, round after round. Without a history, stop once nothing changes."""
    search = tl.program_id(0).to(tl.int64)
    first_slot = search // searches * slots
    node = tl.arange(0, padded_objects)
    is_node = node < objects
    best = tl.load(starts + search * objects + node, mask=is_node, other=INFINITY)
    if history is not None:
        tl.store(history + search * objects * objects + node, best, mask=is_node)

    done = 0
    while done < objects - 1:
        better = best
        for start in range(0, slots, EDGES):
            slot = start + tl.arange(0, EDGES)
            leaves, enters, cost = _edges(edges, costs, first_slot, slot, slots, node)
            offer = _join(_at_end(best, leaves), cost, is_sum)
            better = tl.minimum(better, tl.min(tl.where(enters, offer[:, None], INFINITY), 0))
        done += 1
        if history is not None:
            tl.store(history + (search * objects + done) * objects + node, better, mask=is_node)
        elif tl.sum((better != best).to(tl.int32)) == 0:
            done = objects
        best = better
    tl.store(out + search * objects + node, best, mask=is_node)


@triton.jit(do_not_specialize=["searches", "objects", "slots"])
def search_backward(
    costs: tl.tensor,
    edges: tl.tensor,
    history: tl.tensor,
    d_out: tl.tensor,
    d_starts: tl.tensor,
    d_costs: tl.tensor,  # [batch, searches, slots], zeros at first
    searches: tl.tensor,
    objects: tl.tensor,
    slots: tl.tensor,
    padded_objects: tl.constexpr,
    is_sum: tl.constexpr,
) -> None:
    """Go back through the rounds. Values that tie share a gradient evenly, as in torch."""
    search = tl.program_id(0).to(tl.int64)
    first_slot = search // searches * slots
    node = tl.arange(0, padded_objects)
    is_node = node < objects
    d_best = tl.load(d_out + search * objects + node, mask=is_node, other=0.0)

    for rounds_back in range(1, objects):
        row = history + (search * objects + objects - 1 - rounds_back) * objects
        before = tl.load(row + node, mask=is_node, other=INFINITY)
        after = tl.load(row + objects + node, mask=is_node, other=INFINITY)

        was_kept = (before == after).to(tl.float32)
        winners = was_kept
        for start in range(0, slots, EDGES):
            slot = start + tl.arange(0, EDGES)
            leaves, enters, cost = _edges(edges, costs, first_slot, slot, slots, node)
            offer = _join(_at_end(before, leaves), cost, is_sum)
            has_won = enters & (offer[:, None] == after[None, :])
            winners += tl.sum(has_won.to(tl.float32), 0)

        share = d_best / tl.maximum(winners, 1.0)
        d_best = share * was_kept
        for start in range(0, slots, EDGES):
            slot = start + tl.arange(0, EDGES)
            leaves, enters, cost = _edges(edges, costs, first_slot, slot, slots, node)
            sent = _at_end(before, leaves)
            has_won = enters & (_join(sent, cost, is_sum)[:, None] == after[None, :])
            d_offer = tl.sum(tl.where(has_won, share[None, :], 0.0), 1)
            d_sent = d_offer
            d_cost = d_offer
            if not is_sum:
                d_sent = d_offer * tl.where(sent == cost, 0.5, (sent > cost).to(tl.float32))
                d_cost = d_offer - d_sent
            d_best += tl.sum(tl.where(leaves, d_sent[:, None], 0.0), 0)
            # Only this program adds to these, so the order of the additions is fixed.
            tl.atomic_add(d_costs + search * slots + slot, d_cost, mask=slot < slots, sem="relaxed")
    tl.store(d_starts + search * objects + node, d_best, mask=is_node)


@triton.jit
def _edges(
    edges: tl.tensor,
    costs: tl.tensor,
    first_slot: tl.tensor,
    slot: tl.tensor,
    slots: tl.tensor,
    node: tl.tensor,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Tell which node each edge leaves and which it enters, both [edges, nodes], and its cost."""
    in_range = slot < slots
    sender = tl.load(edges + 2 * (first_slot + slot), mask=in_range, other=-1).to(tl.int32)
    receiver = tl.load(edges + 2 * (first_slot + slot) + 1, mask=in_range, other=-1).to(tl.int32)
    cost = tl.load(costs + first_slot + slot, mask=in_range, other=INFINITY)
    return sender[:, None] == node[None, :], receiver[:, None] == node[None, :], cost


@triton.jit
def _at_end(values: tl.tensor, is_end: tl.tensor) -> tl.tensor:
    """Give each edge the value of one of its ends."""
    return tl.min(tl.where(is_end, values[None, :], INFINITY), 1)


@triton.jit
def _join(path: tl.tensor, cost: tl.tensor, is_sum: tl.constexpr) -> tl.tensor:
    """Extend a path by one edge."""
    return path + cost if is_sum else tl.maximum(path, cost)
