"""A vector of floats for Numba, and the decorators that compile kernels.

Numba cannot be talked into keeping a tile of sums in registers, which is what makes a small matrix
product fast. These few operations on LLVM's vector type let the kernels say so outright, and LLVM
maps them to whatever the processor has: AVX-512, AVX2, SSE or NEON.

An `@intrinsic` runs while a kernel is compiled. It is given the types of its arguments, after a
typing context that none of ours needs. It returns its signature, and a function `generate` that
writes its LLVM instructions. A kernel calls it with values: `load(array, (row, column))`.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypeVar, cast

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import njit, types
from numba.core import caching, cgutils, codegen, config
from numba.core.base import BaseContext
from numba.core.types import Type
from numba.core.typing import Signature
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.kernel_cache import cache_folder

# The same features key Numba's cache, so a cached kernel always has this number of lanes.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8


class Vector(Protocol):
    """`LANES` floats in a register, with arithmetic lane by lane. It exists only inside kernels."""

    def __add__(self, other: "Vector") -> "Vector": ...
    def __mul__(self, other: "Vector") -> "Vector": ...
    def __truediv__(self, other: "Vector") -> "Vector": ...


# Three ways to compile a function

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call, and keep the machine code on disk."""
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = cache_folder(_FEATURES)
    try:
        # Without `_nrt`, a kernel that a subroutine calls would take over that one's setting.
        compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=True)(function)
        if config.CACHE_DIR:
            compiled._cache = _Cache(function)
        return cast(_Function, compiled)
    finally:
        config.CACHE_DIR = usual_folder


def subroutine(function: _Function) -> _Function:
    """Compile one step of a kernel, which can neither allocate an array nor return one.

    In return it counts no references, so that passing it a tuple of many arrays costs nothing.
    """
    register = register_jitable(
        error_model="numpy", forceinline=True, no_cfunc_wrapper=True, _nrt=False
    )
    register(function)
    return function


def inlined(function: _Function) -> _Function:
    """Compile a short helper into each function that calls it."""
    return cast(_Function, njit(inline="always", error_model="numpy")(function))


class _Cache(caching.FunctionCache):
    """Numba's cache of machine code, which here survives a damaged entry."""

    def load_overload(self, signature: Signature, context: BaseContext) -> object:
        """Have a damaged entry compiled again, where Numba would raise until it is deleted."""
        try:
            return super().load_overload(signature, context)
        except Exception:
            self.flush()
            return None


# The vector's type, in LLVM and in Numba

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _FLOATS(None)
_LANE_NUMBERS = ir.VectorType(_INT32, LANES)  # tells a shuffle where each lane comes from


class _VectorType(Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: Type) -> None:
        super().__init__(manager, numba_type, _FLOATS)


# Instructions

_Values: TypeAlias = Sequence[Value]
_Generate: TypeAlias = Callable[[BaseContext, IRBuilder, Signature, _Values], Value | None]
_Intrinsic: TypeAlias = tuple[Signature, _Generate]
_Selection = Callable[[Vector, Vector, Vector, Vector], Vector]


def _address(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
    """Point at the vector at `array[index]`, where those are an intrinsic's first arguments."""
    array_type, index_type = sig.args[:2]
    array_value, index_value = args[:2]
    array = context.make_array(array_type)(context, builder, array_value)
    positions = cgutils.unpack_tuple(builder, index_value)
    index = []
    for position, position_type in zip(positions, index_type, strict=True):
        index.append(context.cast(builder, position, position_type, types.intp))
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(_: object, array: Type, index: Type) -> _Intrinsic:
    """Read the `LANES` floats that start at `array[index]`. Bounds are not checked."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        address = _address(context, builder, sig, args)
        return builder.load(address, align=4, typ=_FLOATS)

    return _vector(array, index), generate


@intrinsic
def store(_: object, array: Type, index: Type, value: Type) -> _Intrinsic:
    """Write a vector to `array[index]` and onwards. Bounds are not checked."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> None:
        address = _address(context, builder, sig, args)
        builder.store(args[-1], address, align=4)

    return types.void(array, index, value), generate


@intrinsic
def splat(_: object, number: Type) -> _Intrinsic:
    """Make a vector with the same number in every lane."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        as_float = context.cast(builder, args[0], number, types.float32)
        in_lane_zero = builder.insert_element(_FLOATS(ir.Undefined), as_float, _INT32(0))
        from_lane_zero = _LANE_NUMBERS([0] * LANES)
        return builder.shuffle_vector(in_lane_zero, in_lane_zero, from_lane_zero)

    return _vector(number), generate


@intrinsic
def fma(_: object, a: Type, b: Type, c: Type) -> _Intrinsic:
    """Compute `a * b + c`, in one instruction where the processor has it."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        function_type = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, args)

    return _vector(a, b, c), generate


@intrinsic
def lane_sum(_: object, x: Type) -> _Intrinsic:
    """Sum a vector's lanes, by adding its halves, then its quarters, and so on."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        sums = args[0]
        distance = LANES // 2
        while distance > 0:
            partners = _LANE_NUMBERS([lane ^ distance for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
            distance //= 2
        return builder.extract_element(sums, _INT32(0))

    return types.float32(x), generate


def _define_selection(comparison: str) -> _Selection:
    """Make the intrinsic that compares two vectors, and picks each lane from one of two others."""

    def select(_: object, a: Type, b: Type, then: Type, otherwise: Type) -> _Intrinsic:
        return _vector(a, b, then, otherwise), generate

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        a, b, then, otherwise = args
        holds = builder.fcmp_ordered(comparison, a, b)
        return builder.select(holds, then, otherwise)

    selection: _Selection = intrinsic(select)
    return selection


# if_less(a, b, x, y) is `x if a < b else y` in each lane. A comparison with NaN is false.
if_less = _define_selection("<")
if_at_most = _define_selection("<=")
if_equal = _define_selection("==")


@intrinsic
def active_lanes(_: object, x: Type) -> _Intrinsic:
    """Set a bit for each lane through which `relu(x)` passes a gradient."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        active = builder.fcmp_unordered(">", args[0], _ZEROS)
        packed = builder.bitcast(active, ir.IntType(LANES))
        return builder.zext(packed, _INT32)

    return types.uint32(x), generate


@intrinsic
def nonzero_lanes(_: object, x: Type) -> _Intrinsic:
    """Set a bit for each lane that is not zero, which includes NaN."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        differs = builder.fcmp_unordered("!=", args[0], _ZEROS)
        packed = builder.bitcast(differs, ir.IntType(LANES))
        return builder.zext(packed, ir.IntType(64))

    return types.uint64(x), generate


@intrinsic
def keep_lanes(_: object, bits: Type, x: Type) -> _Intrinsic:
    """Keep `x` in the lanes that `active_lanes` marked, and put zero in the others."""

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        bits, x = args
        packed = builder.trunc(bits, ir.IntType(LANES))
        active = builder.bitcast(packed, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(active, x, _ZEROS)

    return _vector(types.uint32, x), generate


def _define_operator(python_operator: Callable[..., object], instruction: str) -> None:
    """Make one of Python's operators, between two vectors, compile to an LLVM instruction."""

    @intrinsic
    def apply(_: object, a: Type, b: Type) -> _Intrinsic:
        return _vector(a, b), generate

    def generate(context: BaseContext, builder: IRBuilder, sig: Signature, args: _Values) -> Value:
        return getattr(builder, instruction)(*args)

    @overload(python_operator, strict=False)
    def for_vectors(a: Type, b: Type) -> Callable[[Vector, Vector], Vector] | None:
        if a == _vector and b == _vector:
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


# Functions made of those instructions


@inlined
def add_to(array: Array, index: tuple[int, ...], value: Vector) -> None:
    """Do `array[index] += value` for a whole vector."""
    store(array, index, load(array, index) + value)


@inlined
def add_scaled(array: Array, index: tuple[int, ...], factor: Vector, value: Vector) -> None:
    """Do `array[index] += factor * value` for a whole vector."""
    store(array, index, fma(factor, value, load(array, index)))


@inlined
def magnitude(x: Vector) -> Vector:
    """Take the absolute value."""
    return if_less(x, splat(0), x * splat(-1), x)


@inlined
def relu(x: Vector) -> Vector:
    """Replace negative numbers by zero. NaN stays NaN, as in torch."""
    return if_less(x, splat(0), splat(0), x)


@inlined
def through_relu(x: Vector, gradient: Vector) -> Vector:
    """Keep the part of a gradient that passes back through `relu(x)`."""
    return if_at_most(x, splat(0), splat(0), gradient)


@inlined
def maximum(best: Vector, x: Vector) -> Vector:
    """Take the greater of two numbers. NaN wins and stays, as in torch."""
    greater = if_less(best, x, x, best)
    return if_equal(x, x, greater, x)  # only NaN differs from itself


@inlined
def one_if_equal(a: Vector, b: Vector) -> Vector:
    """Give 1 in the lanes that are equal, and 0 in the others."""
    return if_equal(a, b, splat(1), splat(0))
