"""Serves PyTorch's CUDA kernels with its CPU kernels, in a process that has runtime.c preloaded.

All else is PyTorch's own: the allocator, streams, autocast, and the choice of ops for a CUDA tensor.
"""

import ctypes
import warnings
from functools import partial

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

RUNTIME = ctypes.CDLL(None)
RUNTIME.mock_host_address.restype, RUNTIME.mock_host_address.argtypes = ctypes.c_void_p, [ctypes.c_void_p]

CPU = torch.device("cpu")
# Their CUDA kernels launch nothing.
_KEPT = {
    "empty",
    "empty_strided",
    "resize_",
    "set_",
    "record_stream",
    "is_pinned",
    "_pin_memory",
    "is_set_to",
}
# These take CPU tensors of any rank beside CUDA ones.
_MIXING = {"copy_", "index", "index_put_", "_index_put_impl_"}
_library = torch.library.Library("aten", "IMPL")


def setting(name, kind=ctypes.c_size_t):
    """One of the variables of runtime.c."""
    return kind.in_dll(RUNTIME, f"mock_{name}")


def _on_host(x, is_written=False):
    """A CPU tensor over the same memory. Only a write may clear PyTorch's copy-on-write mark."""
    if not x.is_cuda:
        return x
    if is_written:
        x.data_ptr()
    start = x.const_data_ptr() - x.storage_offset() * x.element_size() if x.numel() else 0
    address, size = RUNTIME.mock_host_address(start) or 0, x.untyped_storage().nbytes()
    storage = torch._C._construct_storage_from_data_pointer(address, CPU, size)
    host = torch.empty(0, dtype=x.dtype, device=CPU).set_(storage, x.storage_offset(), x.shape, x.stride())
    torch._C._set_conj(host, x.is_conj())
    torch._C._set_neg(host, x.is_neg())
    return host


def _copy(destination, source, non_blocking=False):
    _on_host(destination, is_written=True).copy_(_on_host(source))
    return destination


def _to_device(device, x):
    return _copy(torch.empty_like(x, device=device), x)


def _run_on_host(op, *args, **kwargs):
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    device = kwargs.get("device") or next(x.device for x in tensors if x.is_cuda)
    strangers = [x.device for x in tensors if x.device != device and (x.ndim or x.is_cuda)]
    if strangers and "device" not in kwargs and op.overloadpacket.__name__ not in _MIXING:
        raise RuntimeError(f"Expected all tensors to be on the same device, but {op} has {strangers[0]}")
    arguments = op._schema.arguments
    given = dict(zip((argument.name for argument in arguments), args, strict=False)) | kwargs
    written = [given[x.name] for x in arguments if x.alias_info and x.alias_info.is_write]
    for x in tree_leaves(written):
        x.data_ptr()
    args, kwargs = tree_map_only(torch.Tensor, _on_host, (args, kwargs))
    # An `out` may have to grow, which only the device's own tensor can.
    outs = {x.name: given[x.name] for x in arguments if x.is_out}
    kwargs |= {name: kwargs[name].clone() for name in outs} | ({"device": CPU} if "device" in kwargs else {})
    kwargs.pop("generator", None)
    result = op(*args, **kwargs)
    for name, out in outs.items():
        _copy(out.resize_(kwargs[name].shape), kwargs[name])
    if written and op._schema.returns:
        return written[0] if len(op._schema.returns) == 1 else tuple(written)
    return tree_map_only(torch.Tensor, partial(_to_device, device), result)


def _kernel(op, *args, **kwargs):
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        return (_copy if op is torch.ops.aten.copy_.default else partial(_run_on_host, op))(*args, **kwargs)


def install():
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    names = [name for name in names if has_kernel(name, "CUDA") and has_kernel(name, "CPU")]
    with warnings.catch_warnings(action="ignore"):  # That kernels are replaced.
        for name in [*names, "aten::copy_", "aten::convolution"]:
            packet, _, overload = name.removeprefix("aten::").partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            if packet not in _KEPT and not op.is_view:
                _library.impl(op, partial(_kernel, op), "CUDA", allow_override=True)
        # It only lays the weights out for cuDNN.
        _library.impl(
            "_cudnn_rnn_flatten_weight", lambda weights, *_: weights[0], "CUDA", allow_override=True
        )
