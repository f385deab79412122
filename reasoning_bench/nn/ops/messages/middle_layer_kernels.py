"""The middle layer of a message of three layers, for the pairs of one receiver at a time.

One receiver has too few pairs for a fast product into the weight's gradient. The backward pass
therefore queues the pairs of several receivers, and multiplies once it has `QUEUE_LENGTH` of them.
"""

from typing import NamedTuple

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    add_bias_gradient,
    add_transposed_gradient,
    padded,
    padded_bias,
    scratch,
    scratch_matrix,
    scratch_row,
)
from reasoning_bench.nn.ops.messages.first_layer_kernels import FirstLayerGradients
from reasoning_bench.nn.ops.messages.weights import MessageWeights
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    inlined,
    load,
    relu,
    splat,
    store,
    subroutine,
    through_relu,
)
from reasoning_bench.nn.ops.sparse_kernels import add_sparse_product, multiply_sparse

QUEUE_LENGTH = 128  # pairs


class MiddleLayer(NamedTuple):
    """The layer's weights."""

    weight_t: Array  # [width, width]
    bias: Array  # [width]


class MiddleLayerGradients(NamedTuple):
    """What the layer's backward pass works with."""

    weight: Array  # [width, width]
    # The queue:
    inputs: Array  # [pairs, width]: the first layer's output
    d_product: Array  # [pairs, width]: the gradient that has passed back through this layer's ReLU
    # For the receiver at hand:
    d_inputs: Array  # [senders, width]
    # Summed over all pairs:
    d_weight_t: Array  # [width, width]
    d_bias: Array  # [width]


@inlined
def make_middle_layer(weights: MessageWeights) -> MiddleLayer:
    """Lay out the weights for `multiply`."""
    return MiddleLayer(weight_t=padded(weights.middle.T), bias=padded_bias(weights.middle_bias))


@inlined
def make_middle_layer_gradients(weights: MessageWeights, objects: int) -> MiddleLayerGradients:
    """Make room for the queue and for the layer's gradients, which start as zeros."""
    width = len(weights.middle)
    pairs = QUEUE_LENGTH + objects  # the last receiver may overfill the queue
    return MiddleLayerGradients(
        weight=padded(weights.middle),
        # A spare vector in each row keeps a column from falling into one set of the cache.
        inputs=scratch(pairs, width + LANES),
        d_product=scratch(pairs, width),
        d_inputs=scratch(objects, width),
        d_weight_t=scratch_matrix(width, width),
        d_bias=scratch_row(width),
    )


@subroutine
def middle_layer_forward(layer: MiddleLayer, inputs: Array, senders: int, out: Array) -> None:
    """Compute `out = relu(inputs @ weight.T + bias)`, with a row for each sender."""
    multiply_sparse(inputs, layer.weight_t, out, senders)
    for k in range(0, out.shape[1], LANES):
        bias = load(layer.bias, (k,))
        for i in range(senders):
            store(out, (i, k), relu(load(out, (i, k)) + bias))


@subroutine
def middle_layer_backward(
    gradients: MiddleLayerGradients, queued: int, u: int, senders: Array, first: FirstLayerGradients
) -> int:
    """Carry some pairs of `u` back to `d_own` and `d_other`, and return the queue's new length.

    `senders` has their rows of `other`. The caller has written their `inputs` and `d_product`
    behind the `queued` rows of the queue.
    """
    d_product = gradients.d_product[queued:]
    multiply_sparse(d_product, gradients.weight, gradients.d_inputs, len(senders))
    for k in range(0, first.d_own.shape[1], LANES):
        d_own = splat(0)
        d_bias = load(gradients.d_bias, (k,))
        for i in range(len(senders)):
            hidden = load(gradients.inputs, (queued + i, k))
            d_pair = through_relu(hidden, load(gradients.d_inputs, (i, k)))
            add_to(first.d_other, (senders[i], k), d_pair)
            d_own = d_own + d_pair
            d_bias = d_bias + load(d_product, (i, k))
        store(first.d_own, (u, k), d_own)
        store(gradients.d_bias, (k,), d_bias)

    length = queued + len(senders)
    if length < QUEUE_LENGTH:
        return length
    _multiply_queue(gradients, length)
    return 0


@subroutine
def add_middle_layer_gradients(
    gradients: MiddleLayerGradients, queued: int, d_weights: MessageWeights
) -> None:
    """Finish the queue, and add what was gathered to the gradients in torch's layout."""
    _multiply_queue(gradients, queued)
    add_transposed_gradient(gradients.d_weight_t, d_weights.middle, 0)
    add_bias_gradient(gradients.d_bias, d_weights.middle_bias)


@inlined
def _multiply_queue(gradients: MiddleLayerGradients, length: int) -> None:
    """Add the queued pairs to the weight's gradient."""
    add_sparse_product(gradients.inputs, gradients.d_product[:length], gradients.d_weight_t)
