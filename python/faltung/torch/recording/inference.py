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
from .forms import Form, Operand, map_arguments, require_dense_cpu, using_default
from .placeholders import Geometry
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
            args, kwargs = map_arguments(Operand, lambda operand: operand.on("cpu"), form.args, form.kwargs)
            results = STAND_INS.get(form.op, form.op)(*args, **kwargs)
        except (fake_tensor.DynamicOutputShapeException, fake_tensor.DataDependentOutputException):
            raise UnsupportedError("a shape depends on the data") from None
        except (fake_tensor.UnsupportedOperatorException, NotImplementedError):
            raise UnsupportedError("PyTorch cannot tell its result's shape without running it") from None
        finally:
            log.disabled = was_silent
    return _describe(results)


def _find_or_infer(form: Form) -> Any:
    # These choose among kernels, which lay out their results differently.
    settings = torch.get_num_threads(), torch.backends.mkldnn.enabled, torch._C._get_flash_sdp_enabled()
    key = disk_cache.key_of(form.text, settings, torch.backends.cpu.get_cpu_capability())
    if found := disk_cache.find(key):
        return _from_json(*found)
    results = infer_by_fake_tensors(form)
    disk_cache.keep(key, [_to_json(results)])
    return results


def _to_json(results: Any) -> Any:
    if isinstance(results, Geometry):
        return results._asdict() | {"dtype": str(results.dtype).removeprefix("torch.")}
    return list(map(_to_json, results)) if isinstance(results, tuple) else results


def _from_json(data: Any) -> Any:
    if isinstance(data, dict):
        return Geometry(getattr(torch, data["dtype"]), tuple(data["shape"]), tuple(data["strides"]))
    return tuple(map(_from_json, data)) if isinstance(data, list) else data


def _describe(result: Any) -> Any:
    if isinstance(result, Tensor):
        require_dense_cpu(result)
        return Geometry.of(result)
    return tuple(map(_describe, result)) if isinstance(result, (list, tuple)) else result


@cache
def _fake_mode() -> Any:
    mode = fake_tensor.FakeTensorMode(allow_fallback_kernels=False)
    mode.cache_enabled = False  # It would grow with every size.
    return mode
