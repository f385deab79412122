"""A vector of floats for Numba.

Numba cannot be talked into keeping a tile of sums in registers, which is what makes a small matrix
product fast. These few operations on LLVM's vector type let the kernels say so outright, and LLVM
maps them to whatever the processor has: AVX-512, AVX2, SSE or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import caching, cgutils, codegen, config
from numba.extending import intrinsic, models, overload, register_model

from reasoning_bench.nn.ops.kernel_cache import cache_folder

# The same features key Numba's cache, so a cached kernel always has this number of lanes.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Cache(caching.FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        """A damaged entry is compiled again, where Numba would raise until it is deleted."""
        try:
            return super().load_overload(*arguments)
        except Exception:
            self.flush()
            return None


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call, and keep the machine code on disk."""
    usual, config.CACHE_DIR = config.CACHE_DIR, cache_folder(_FEATURES)
    try:
        compiled = njit(nogil=True, error_model="numpy")(function)
        if config.CACHE_DIR:
            compiled._cache = _Cache(function)
        return cast(_Function, compiled)
    finally:
        config.CACHE_DIR = usual


def inlined(function: _Function) -> _Function:
    """Compile a helper into the kernels that call it."""
    return cast(_Function, njit(inline="always", error_model="numpy")(function))


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_vector = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The `LANES` floats that start at `array[index]`. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_FLOATS)

    return _vector(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector to `array[index]` and onwards. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, value), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A vector with one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lane = ir.IntType(32)
        value = context.cast(builder, arguments[0], signature.args[0], types.float32)
        first = builder.insert_element(_FLOATS(ir.Undefined), value, lane(0))
        return builder.shuffle_vector(first, first, ir.VectorType(lane, LANES)(None))

    return _vector(number), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _vector(a, b, c), generate


@intrinsic
def lane_sum(_: Any, x: Any) -> Any:
    """The sum of a vector's lanes, added in pairs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value,), lane, half = arguments, ir.IntType(32), LANES
        while half := half // 2:
            swapped = ir.VectorType(lane, LANES)([index ^ half for index in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, swapped))
        return builder.extract_element(value, lane(0))

    return types.float32(x), generate


def _selection(comparison: str) -> Any:
    @intrinsic
    def select(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *arguments[:2]), *arguments[2:])

        return _vector(a, b, then, otherwise), generate

    return select


# if_less(a, b, x, y) is `x if a < b else y` in each lane. A comparison with NaN is false.
if_less = _selection("<")
if_at_most = _selection("<=")
if_equal = _selection("==")


@intrinsic
def active_lanes(_: Any, x: Any) -> Any:
    """A bit for each lane through which `relu(x)` passes a gradient."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        active = builder.fcmp_unordered(">", arguments[0], _FLOATS(None))
        return builder.zext(builder.bitcast(active, ir.IntType(LANES)), ir.IntType(32))

    return types.uint32(x), generate


@intrinsic
def keep_lanes(_: Any, bits: Any, x: Any) -> Any:
    """`x` in the lanes that `active_lanes` marked, and zero in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        packed = builder.trunc(arguments[0], ir.IntType(LANES))
        active = builder.bitcast(packed, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(active, arguments[1], _FLOATS(None))

    return _vector(types.uint32, x), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _vector(a, b), generate

    @overload(operation, strict=False)
    def for_vectors(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if a == b == _vector else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inlined
def add_to(array: Any, index: Any, value: Any) -> None:
    """`array[index] += value`, a vector at a time."""
    store(array, index, load(array, index) + value)


@inlined
def magnitude(x: Any) -> Any:
    return if_less(x, splat(0), x * splat(-1), x)


@inlined
def relu(x: Any) -> Any:
    """NaN stays NaN, as in torch."""
    return if_less(x, splat(0), splat(0), x)


@inlined
def through_relu(x: Any, gradient: Any) -> Any:
    """The part of a gradient that passes back through `relu(x)`."""
    return if_at_most(x, splat(0), splat(0), gradient)


@inlined
def maximum(best: Any, x: Any) -> Any:
    """NaN wins and stays, as in torch."""
    return if_equal(x, x, if_less(best, x, x, best), x)
