# What kernels call. Triton's interpreter has no libdevice, and neither rounds nor multiplies bf16.

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

INTERPRETS = tl.constexpr(triton.knobs.runtime.interpret)
# The interpreter calls a plain function a hundred times sooner.
inline = (lambda function: function) if INTERPRETS else triton.jit


class InterpretedLibdevice:
    def __getattr__(self, name: str) -> object:
        function = {
            "rint": torch.round,
            "round": lambda x: torch.where(x.frac().abs() == 0.5, x + x.frac(), x.round()),
            "cbrt": lambda x: (x.abs().double() ** (1 / 3)).to(x.dtype).copysign(x),
        }.get(name) or getattr(torch, name)

        def call(*operands: tl.tensor) -> tl.tensor:
            first, *_ = operands = tl.broadcast(*operands) if len(operands) == 2 else operands
            result = function(*(torch.tensor(x.handle.data) for x in operands))
            return tl.tensor(type(first.handle)(result.numpy(), first.dtype), first.type)

        return call


if INTERPRETS:
    libdevice = InterpretedLibdevice()


@inline
def widen(x: tl.tensor) -> tl.tensor:
    if INTERPRETS and x.dtype == tl.bfloat16:
        x = (x.to(tl.uint16, bitcast=True).to(tl.uint32) << 16).to(tl.float32, bitcast=True)
    return x.to(tl.float32)


@inline
def narrow(x: tl.tensor, dtype: tl.constexpr) -> tl.tensor:
    if INTERPRETS and dtype == tl.bfloat16:
        bits = x.to(tl.uint32, bitcast=True)
        bits = tl.where(x == x, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16, 0x7FC0)
        x = bits.to(tl.uint16).to(tl.bfloat16, bitcast=True)
    return x.to(dtype)


@inline
def round_to_tf32(x: tl.tensor) -> tl.tensor:
    # Tensor cores would cut the last bits off, which shrinks every sum.
    rounded = (x.to(tl.int32, bitcast=True) + 0x1000) & -0x2000
    return tl.where(x == x, rounded.to(tl.float32, bitcast=True), float("nan"))


@inline
def dot(a: tl.tensor, b: tl.tensor, sums: tl.tensor, tf32: tl.constexpr) -> tl.tensor:
    if a.dtype != tl.float32:
        sums = tl.dot(widen(a), widen(b), sums) if INTERPRETS else tl.dot(a, b, sums)
    elif tf32:
        sums = tl.dot(round_to_tf32(a), round_to_tf32(b), sums, input_precision="tf32")
    else:
        sums = tl.dot(a, b, sums, input_precision="ieee")
    return sums


@inline
def floor_mod(x: tl.tensor, divisor: tl.constexpr) -> tl.tensor:
    rest = x % divisor
    return tl.where(rest < 0, rest + divisor, rest)


@inline
def floor_div(x: tl.tensor, divisor: tl.constexpr) -> tl.tensor:
    return x // divisor - (x % divisor < 0).to(tl.int32)


@inline
def count_ones(x: tl.tensor) -> tl.tensor:
    """Of a uint64."""
    x -= x >> 1 & 0x5555555555555555
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333)
    return ((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@inline
def count_digits(x: tl.tensor) -> tl.tensor:
    """Of a uint64, in binary."""
    for step in tl.static_range(6):
        x |= x >> (1 << step)
    return count_ones(x)


@inline
def maximum(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)


@inline
def minimum(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.minimum(a, b, propagate_nan=tl.PropagateNan.ALL)


@inline
def holds_anywhere(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    return tl.max(x.to(tl.int32), axis, keep_dims=axis is not None) > 0


@inline
def fold(x: tl.tensor, axis: tl.constexpr, kind: tl.constexpr) -> tl.tensor:
    """Reduces a tile along an axis, which stays."""
    if kind == "addf" or kind == "addi":
        total = tl.sum(x, axis, keep_dims=True)
    elif kind == "maximumf" or kind == "minimumf":
        numbers = tl.where(x == x, x, 0.0)
        total = (
            tl.max(numbers, axis, keep_dims=True)
            if kind == "maximumf"
            else tl.min(numbers, axis, keep_dims=True)
        )
        total = tl.where(holds_anywhere(x != x, axis), float("nan"), total)
    elif kind == "maxs" or kind == "maxu":
        total = tl.max(x, axis, keep_dims=True)
    elif kind == "mins" or kind == "minu":
        total = tl.min(x, axis, keep_dims=True)
    elif kind == "xori":
        total = tl.xor_sum(x, axis, keep_dims=True)
    elif kind == "ori":
        total = holds_anywhere(x, axis) if x.dtype == tl.int1 else tl.reduce(x, axis, either, keep_dims=True)
    elif kind == "andi":
        total = ~(
            holds_anywhere(~x, axis) if x.dtype == tl.int1 else tl.reduce(~x, axis, either, keep_dims=True)
        )
    else:
        total = tl.reduce(x, axis, product, keep_dims=True)
    return total.to(x.dtype)


@triton.jit
def either(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return a | b


@triton.jit
def product(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return a * b
