"""What an operator's results are like, without running it."""

from __future__ import annotations

import logging
import sys
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch._subclasses import fake_tensor

from ...errors import UnsupportedError
from ...forking import wait_also_for
from .. import disk_cache
from ..ops.table import STAND_INS
from .forms import Form, Operand, map_arguments, require_dense, using_default
from .placeholders import CPU, Geometry
from .shape_rules import infer_by_rule

# Fake tensors keep global state, which TorchDynamo protects with this lock.
wait_also_for(lambda: getattr(sys.modules.get("torch._dynamo.convert_frame"), "compile_lock", None))

# Fake tensors import TorchDynamo, which takes seconds. If nothing else has, their answers go on disk.
_LACKS_DYNAMO = "torch._dynamo" not in sys.modules

_MOST_KNOWN = 1 << 12
_known: dict[Form, Any] = {}


def infer_results(form: Form, uses_cache: bool = False) -> Any:
    """With geometries for tensors, and tuples for lists. Raises as PyTorch does if the arguments disagree."""
    if (results := _known.get(form)) is None:
        goes_on_disk = uses_cache and _LACKS_DYNAMO and disk_cache.is_pytorchs_own(form.op)
        results = infer_by_rule(form) or (_find_or_infer if goes_on_disk else infer_by_fake_tensors)(form)
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        _known[form] = results
    return results


def leaves_of(results: Any) -> list[Any]:
    """Of what `infer_results` gives."""
    return [leaf for part in results for leaf in leaves_of(part)] if type(results) is tuple else [results]


def infer_by_fake_tensors(form: Form) -> Any:
    """Takes about a millisecond, and seconds if it is the first to import TorchDynamo."""
    from torch._dynamo.convert_frame import compile_lock

    default = using_default(form.default_dtype)
    with compile_lock, torch.inference_mode(False), torch.no_grad(), default, _fake_mode():
        log = logging.getLogger(fake_tensor.__name__)
        was_silent, log.disabled = log.disabled, True  # It logs each error before it raises it.
        try:
            args, kwargs = map_arguments(Operand, Operand.allocate, form.args, form.kwargs)
            results = STAND_INS.get(form.op, form.op)(*args, **kwargs)
        except (fake_tensor.DynamicOutputShapeException, fake_tensor.DataDependentOutputException):
            raise UnsupportedError("a shape depends on the data") from None
        except (fake_tensor.UnsupportedOperatorException, NotImplementedError):
            raise UnsupportedError("PyTorch cannot tell its result's shape without running it") from None
        finally:
            log.disabled = was_silent
    return _describe(results)


def _find_or_infer(form: Form) -> Any:
    key = disk_cache.key_of(form.text, *map(_kernel_settings, [CPU, *(x.device for x in form.operands)]))
    if found := disk_cache.find(key):
        return _from_json(*found)
    results = infer_by_fake_tensors(form)
    disk_cache.keep(key, [_to_json(results)])
    return results


def _kernel_settings(device: torch.device) -> tuple[object, ...]:
    """These choose among kernels, which lay out their results differently."""
    backends, has_flash = torch.backends, torch._C._get_flash_sdp_enabled()
    if device == CPU:
        return torch.get_num_threads(), backends.mkldnn.enabled, has_flash, backends.cpu.get_cpu_capability()
    attention = has_flash, backends.cuda.mem_efficient_sdp_enabled(), backends.cuda.cudnn_sdp_enabled()
    return torch.cuda.get_device_capability(device), backends.cudnn.enabled, attention


def _to_json(results: Any) -> Any:
    if isinstance(results, Geometry):
        names = {"dtype": str(results.dtype).removeprefix("torch."), "device": str(results.device)}
        return results._asdict() | names
    return list(map(_to_json, results)) if isinstance(results, tuple) else results


def _from_json(data: Any) -> Any:
    if isinstance(data, dict):
        dtype, device = getattr(torch, data["dtype"]), torch.device(data["device"])
        return Geometry(dtype, tuple(data["shape"]), tuple(data["strides"]), device)
    return tuple(map(_from_json, data)) if isinstance(data, list) else data


def _describe(result: Any) -> Any:
    if isinstance(result, Tensor):
        require_dense(result)
        return Geometry.of(result)
    return tuple(map(_describe, result)) if isinstance(result, (list, tuple)) else result


@cache
def _fake_mode() -> Any:
    mode = fake_tensor.FakeTensorMode(allow_fallback_kernels=False)
    mode.cache_enabled = False  # It would grow with every size.
    return mode
