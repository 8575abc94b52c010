"""What the recorder has to know about each of PyTorch's operators."""

from __future__ import annotations

import enum
import re
from functools import cache
from typing import Any, NamedTuple

import torch
from torch._C import DispatchKey

from ..ops import RULES

aten = torch.ops.aten


class Kind(enum.Enum):
    PURE = enum.auto()
    # Its results share the memory of its first operand.
    VIEW = enum.auto()
    # PyTorch's own code computes it from other operators.
    COMPOSITE = enum.auto()
    # It writes into operands, in place or as `out=`.
    WRITE = enum.auto()
    # It changes which memory a tensor stands for, such as `squeeze_`.
    REVIEW = enum.auto()
    # It gives Python a value that is computed from the data, such as `item`.
    READ = enum.auto()
    # It has effects that a graph cannot hold.
    OPAQUE = enum.auto()


class Operator(NamedTuple):
    kind: Kind
    # The same operator without its writes.
    pure_form: Any = None
    # The names of the arguments that it writes.
    written: tuple[str, ...] = ()


# Composite operators that read these arguments' memory directly, which the recorder would not see.
DIRECT_READS = {
    aten.tensor_split.tensor_indices_or_sections: (1,),
    aten.ctc_loss.Tensor: (2, 3),
    aten._pad_packed_sequence.default: (1,),
    **{getattr(aten, name).data: (1,) for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")},
}

# They take only a type and a layout from their operand. The numbers are what they fill with, and the
# strings name the argument that has that.
FILLS: dict[Any, int | str] = {
    **{getattr(aten, name).default: 0 for name in ("zeros_like", "new_zeros", "empty_like", "new_empty")},
    **{getattr(aten, name).default: 1 for name in ("ones_like", "new_ones")},
    **{getattr(aten, name).default: "fill_value" for name in ("full_like", "new_full")},
}

# They return nothing, and are there to fail.
ASSERTIONS = {aten._assert_async.default, aten._assert_async.msg}


@cache
def describe(op: Any) -> Operator:
    if not isinstance(op, torch._ops.OpOverload):
        return Operator(Kind.OPAQUE)
    schema = op._schema
    if op not in RULES and _has_kernel(op, DispatchKey.CompositeImplicitAutograd):
        return Operator(Kind.COMPOSITE)
    if torch.Tag.inplace_view in op.tags or op.overloadpacket is aten.resize_as_ or assigns_data(op):
        return Operator(Kind.REVIEW, _pure_form_of(op))
    if schema.is_mutable:
        written = tuple(a.name for a in schema.arguments if a.alias_info and a.alias_info.is_write)
        pure_form = _pure_form_of(op)
        return Operator(Kind.WRITE, pure_form, written) if pure_form else Operator(Kind.OPAQUE)
    if op.is_view or op is aten._unsafe_view.default:
        return Operator(Kind.VIEW)
    if op in ASSERTIONS or any("Tensor" in str(result.type) for result in schema.returns):
        return Operator(Kind.PURE)
    takes_tensors = any("Tensor" in str(argument.type) for argument in schema.arguments)
    return Operator(Kind.OPAQUE if takes_tensors and not schema.returns else Kind.READ)


def assigns_data(op: Any) -> bool:
    """The second is how TorchDynamo writes an assignment to `.data`."""
    return op is aten.set_.source_Tensor or op.overloadpacket.__name__ == "shallow_copy_data_"


def is_random(op: Any) -> bool:
    """Attention has the tag for its dropout, which its rule refuses."""
    return torch.Tag.nondeterministic_seeded in getattr(op, "tags", ()) and op not in RULES


@cache
def passes_gradients(op: Any) -> bool:
    return not re.search(r"_like$|^new_|^detach$", op.overloadpacket.__name__)


@cache
def is_autocast(op: Any, is_on_gpu: bool) -> bool:
    return _has_kernel(op, DispatchKey.AutocastCUDA if is_on_gpu else DispatchKey.AutocastCPU)


def _has_kernel(op: Any, key: DispatchKey) -> bool:
    """In C++. Those that Python adds are for PyTorch's own compiler, and can differ from eager mode."""
    name = op.name()
    return torch._C._dispatch_has_kernel(name) and torch._C._dispatch_has_kernel_for_dispatch_key(name, key)


def _pure_form_of(op: Any) -> Any:
    """The overload that takes the same arguments, but for `out=`, and writes none."""

    def inputs_of(overload: Any) -> list[tuple[str, str]]:
        return [
            (a.name if a.kwarg_only else "", str(a.type)) for a in overload._schema.arguments if not a.is_out
        ]

    wanted, name = inputs_of(op), op.overloadpacket.__name__
    stem = name if name.endswith("__") else name.removesuffix("_")
    stem = re.sub(r"^__i(\w+shift__)$", r"__\1", stem)
    for candidate in (stem, f"{stem}_functional"):
        packet = getattr(getattr(torch.ops, op.namespace), candidate, None)
        overloads = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
        for overload in overloads:
            if overload._schema.is_mutable or not torch._C._dispatch_has_kernel(overload.name()):
                continue
            # A factory's `out=` form takes its type and place from that tensor.
            inputs = [entry for entry in inputs_of(overload) if entry in wanted or entry[0] not in _PLACEMENT]
            if inputs == wanted:
                return overload
    return None


_PLACEMENT = ("dtype", "layout", "device", "pin_memory")
