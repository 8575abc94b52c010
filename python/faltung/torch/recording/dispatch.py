"""Takes the place of PyTorch's kernels while a model's Python code runs.

An operator that computes is put on the tape, and gives placeholders. Views are made by PyTorch itself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode, any_torch_dispatch_mode_on_stack

from ...errors import UnsupportedError
from ..layouts import is_dense
from ..untraced import untraced
from .cuda_operators import restatement_of
from .direct_access import DirectAccess
from .forms import Form, is_on_known_device, map_arguments, require_dense, tensors_in
from .inference import infer_results
from .operators import DIRECT_READS, FILLS, Kind, assigns_data, aten, describe, is_autocast, passes_gradients
from .placeholders import Geometry
from .recorder import Recorder, can_have_gradient

# Without these, composite operators arrive whole, and nothing is saved for a backward pass.
_AUTOGRAD = (
    torch._C.DispatchKeySet(DispatchKey.AutogradCPU)
    .remove(DispatchKey.CPU)
    .add(DispatchKey.AutogradFunctionality)
    .add(DispatchKey.AutogradOther)
    .add(DispatchKey.ADInplaceOrView)
)

# A part of the model that has been through `torch.compile` then runs as plain Python, on this thread.
_keep_dynamo_out = torch._C._dynamo.guards.set_is_in_mode_without_ignore_compile_internals
# With `fullgraph=True` it would raise for having compiled nothing, unless someone else is counting.
_count_compiled_frames = torch._C._dynamo.eval_frame.set_fullgraph_compiled_frame_count


def record(recorder: Recorder, function: Callable[..., Any], args: Sequence[Any], kwargs: Any) -> Any:
    """Calls `function`, with the recorder in place of PyTorch's kernels."""
    recorder.outermost = sys._getframe()
    _keep_dynamo_out(True)
    was_counting = _count_compiled_frames(0) >= 0
    try:
        with (
            torch._C._ExcludeDispatchKeyGuard(_AUTOGRAD),
            _Dispatch(recorder).on_stack(),
            DirectAccess(recorder),
        ):
            return function(*args, **kwargs)
    finally:
        recorder.outermost = None
        if not was_counting:
            _count_compiled_frames(-1)
        _keep_dynamo_out(any_torch_dispatch_mode_on_stack())


def is_recording() -> bool:
    depth, mode_at = torch._C._len_torch_dispatch_stack(), torch._C._get_dispatch_stack_at
    return depth > 0 and any(isinstance(mode_at(level), _Dispatch) for level in range(depth))


class _ObstacleError(Exception):
    """An operator cannot be put on a tape."""


class _Dispatch(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._recorder = recorder

    @contextmanager
    def on_stack(self) -> Iterator[None]:
        """`with self` would also set flags that all threads share."""
        torch._C._push_on_torch_dispatch_stack(self)
        try:
            yield
        finally:
            torch._C._pop_torch_dispatch_stack(None)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch's way to do so would import it."""
        return False

    @untraced
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if types and any(kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types):
            return NotImplemented  # The subclass goes first, and asks for operators on plain tensors.
        recorder, tracer = self._recorder, sys.gettrace()
        sys.settrace(None)
        try:
            with torch._C.DisableTorchFunction():
                if not recorder.has_given_up:
                    try:
                        return self._record(func, args, kwargs or {})
                    except _ObstacleError as obstacle:
                        reason = str(obstacle)
                    recorder.give_up(getattr(func, "__name__", str(func)), reason)
                with _autocast_for_parts(func, args):
                    return func(*args, **(kwargs or {}))
        finally:
            _keep_dynamo_out(True)  # Any mode that has come and gone meanwhile has reset it.
            sys.settrace(tracer)

    def _record(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if special := _SPECIAL.get(op):
            return special(self, *args, **kwargs)
        if restatement := restatement_of(op, args):
            with _autocast_for_parts(op, args), self.on_stack():
                return restatement(*args, **kwargs)
        match describe(op).kind:
            case Kind.PURE:
                return self._compute(op, args, kwargs)
            case Kind.VIEW:
                return self._view(op, args, kwargs)
            case Kind.COMPOSITE:
                return self._decompose(op, args, kwargs)
            case Kind.WRITE:
                return self._compute_into(op, args, kwargs)
            case Kind.REVIEW:
                return self._review(op, args, kwargs)
            case Kind.READ:
                args, kwargs = map_arguments(Tensor, self._recorder.read, args, kwargs)
                return op(*args, **kwargs)
        raise _ObstacleError("it has side effects or control flow")

    def _compute(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        recorder = self._recorder
        tensors: list[Tensor] = []
        try:
            form = Form.of(op, args, kwargs, tensors)
            inferred = infer_results(form, recorder.uses_cache)
        except UnsupportedError as error:
            raise _ObstacleError(str(error)) from None
        if (fill := FILLS.get(op)) is not None:
            value = fill if isinstance(fill, int) else _by_name(op, args, kwargs)[fill]
            placement = {"dtype": inferred.dtype, "device": inferred.device}
            form, tensors = Form.of(aten.full.default, [inferred.shape, value], placement, []), []
        operands = recorder.operands_for(tensors)
        has_gradient = recorder.has_gradient(tensors, operands) and passes_gradients(op)
        numbers: list[int] = []
        results = self._make_results(inferred, has_gradient, numbers)
        recorder.add_step(form, operands, numbers)
        return results

    def _make_results(self, inferred: Any, has_gradient: bool, numbers: list[int]) -> Any:
        if type(inferred) is tuple:
            return tuple([self._make_results(part, has_gradient, numbers) for part in inferred])
        if not isinstance(inferred, Geometry):
            return inferred
        tensor, number = self._recorder.add_placeholder(inferred)
        if has_gradient and can_have_gradient(tensor):
            tensor.requires_grad = True
        numbers.append(number)
        return tensor

    def _view(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        recorder, base = self._recorder, args[0]
        try:
            require_dense(base)
        except UnsupportedError as error:
            raise _ObstacleError(str(error)) from None
        number = recorder.number_of(base)
        _, root, base_offset = recorder.tape.entries[number]
        start = base.storage_offset() * base.element_size() - base_offset
        result, numbers = op(*args, **kwargs), []
        has_gradient = recorder.has_gradient([base], [number]) and passes_gradients(op)
        for view in tensors_in(result):
            offset = int(view.storage_offset() * view.element_size() - start)
            if op is aten.as_strided.default and not self._stays_inside(view, root, offset, len(args) > 3):
                return result
            numbers.append(recorder.add_view(view, root, offset))
            if has_gradient and can_have_gradient(view):
                view.requires_grad = True
        recorder.add_step(Form.of(op, args, kwargs, []), [number], numbers)
        return result

    def _stays_inside(self, view: Tensor, root: int, offset: int, is_absolute: bool) -> bool:
        """`as_strided` can reach any of a storage. What leaves a source is a source of its own."""
        if (source := self._recorder.tape.sources.get(root)) is None:
            return True
        end = offset + Geometry.of(view).span * view.element_size()
        is_inside = is_dense(source) and offset >= 0 and end <= source.nbytes
        # An offset that is given counts from the start of the storage, which the tape does not know.
        self._recorder.is_repeatable &= is_inside and not is_absolute
        return is_inside

    def _decompose(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if positions := DIRECT_READS.get(op):
            args = [self._recorder.read(value) if i in positions else value for i, value in enumerate(args)]
        with _autocast_for_parts(op, args), self.on_stack():
            return op._op_dk(DispatchKey.CompositeImplicitAutograd, *args, **kwargs)

    def _compute_into(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        _, pure_form, written = describe(op)
        schema = op._schema
        given = _by_name(op, args, kwargs)
        outs = {argument.name for argument in schema.arguments if argument.is_out}
        destinations = tensors_in([given.get(name) for name in written])
        options = {name: value for name, value in kwargs.items() if name not in outs}
        if outs and "dtype" not in given and any(a.name == "dtype" for a in pure_form._schema.arguments):
            options["dtype"] = destinations[0].dtype
        # The pure form may lack a default, as `bernoulli` does.
        args = [*args, *(a.default_value for a in schema.arguments[len(args) :] if not a.kwarg_only)]
        values = tensors_in(self._record(pure_form, args, options))
        # A pure form gives its own results, and then the new values of what would be written.
        own_count = len(values) - len(destinations)
        for destination, value in zip(destinations, values[own_count:], strict=True):
            if outs and destination.shape != value.shape:
                self._resize(destination, value.shape)
            _check_write(destination, value)
            self._recorder.add_write(destination, value)
        returned = (values[:own_count] or destinations) if schema.returns else [None]
        return returned[0] if len(schema.returns) <= 1 else tuple(returned)

    def _review(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor:
        tensor: Tensor = args[0]
        if op.overloadpacket in (aten.resize_, aten.resize_as_):
            self._resize(tensor, args[1].shape if isinstance(args[1], Tensor) else args[1])
        elif assigns_data(op):
            self._recorder.become(tensor, args[1])
        elif describe(op).pure_form is None or op.overloadpacket is aten.set_:
            raise _ObstacleError("it gives a tensor other memory")
        else:
            self._recorder.become(tensor, self._record(describe(op).pure_form, args, kwargs))
        return tensor

    def _resize(self, tensor: Tensor, shape: Sequence[int]) -> None:
        geometry = Geometry.of(torch.empty(shape, dtype=tensor.dtype, device="meta"))
        if tensor.numel() == 0:
            options = {"dtype": tensor.dtype, "device": tensor.device}
            resized = self._compute(aten.empty.memory_format, [list(shape)], options)
        elif geometry.span <= tensor.numel() and is_dense(tensor):
            resized = self._view(aten.as_strided.default, [tensor, geometry.shape, geometry.strides], {})
        else:
            raise _ObstacleError("it enlarges a tensor that has elements")
        self._recorder.become(tensor, resized)

    def _lift(self, constant: Tensor) -> Any:
        """What `torch.tensor` and `torch.from_numpy` have made arrives here."""
        if not is_on_known_device(constant):
            return constant
        if constant.untyped_storage().resizable():
            # A copy, so that a call that is repeated finds the constant as it was.
            return self._compute(aten.lift_fresh_copy.default, [constant], {})
        self._recorder.add_array(constant)
        return constant

    def _detach(self, tensor: Tensor) -> Tensor:
        return tensor.detach_() if tensor.grad_fn else tensor.requires_grad_(False)

    def _batch_norm(self, x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *options: Any) -> Any:
        """Its schema does not say that it writes the statistics."""
        is_training, momentum, eps = options
        if mean is None or variance is None:
            return self._record(aten._native_batch_norm_legit.no_stats, [x, weight, bias, *options], {})
        tensors = [x, weight, bias, mean, variance]
        if is_training:
            return self._record(aten._native_batch_norm_legit.default, [*tensors, *options], {})
        return self._record(aten._native_batch_norm_legit_no_training.default, [*tensors, momentum, eps], {})

    def _check_metadata(self, *args: Any, **kwargs: Any) -> None:
        aten._assert_tensor_metadata.default(*args, **kwargs)


_SPECIAL: dict[Any, Callable[..., Any]] = {
    aten.lift_fresh.default: _Dispatch._lift,
    aten.detach_.default: _Dispatch._detach,
    aten.native_batch_norm.default: _Dispatch._batch_norm,
    aten._assert_tensor_metadata.default: _Dispatch._check_metadata,
}


def _by_name(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    return dict(zip((argument.name for argument in op._schema.arguments), args, strict=False)) | kwargs


def _autocast_for_parts(op: Any, args: Sequence[Any]) -> AbstractContextManager[Any]:
    """Autocast is off down here. In PyTorch it applies to an operator's parts, unless it did to the whole."""
    if describe(op).kind is not Kind.COMPOSITE or is_autocast(op, any(x.is_cuda for x in tensors_in(args))):
        return nullcontext()
    return torch.overrides.enable_reentrant_dispatch()


def _check_write(destination: Tensor, value: Tensor) -> None:
    """Refuses what PyTorch's kernels would."""
    if not torch.can_cast(value.dtype, destination.dtype):
        raise RuntimeError(
            f"a result of type {value.dtype} cannot be written into one of {destination.dtype}"
        )
    if destination.shape != value.shape:
        raise RuntimeError(
            f"a result of shape {list(value.shape)} cannot be written into one of {list(destination.shape)}"
        )
    if any(
        size > 1 and step == 0 for size, step in zip(destination.shape, destination.stride(), strict=True)
    ):
        raise RuntimeError(
            "several elements of the tensor that is written share their memory; clone it first"
        )
