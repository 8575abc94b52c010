"""What an operator's results are like, without running it."""

from __future__ import annotations

import logging
import sys
from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch._subclasses import fake_tensor

from ...errors import UnsupportedError
from ...forking import wait_also_for
from ..ops.table import STAND_INS
from .forms import Form, Operand, map_arguments, require_dense_cpu
from .placeholders import Geometry
from .shape_rules import infer_by_rule

# Fake tensors keep global state, which TorchDynamo protects with this lock.
wait_also_for(lambda: getattr(sys.modules.get("torch._dynamo.convert_frame"), "compile_lock", None))


@lru_cache(maxsize=1 << 12)
def infer_results(form: Form) -> Any:
    """With geometries for tensors, and tuples for lists. Raises as PyTorch does if the arguments disagree."""
    return infer_by_rule(form) or infer_by_fake_tensors(form)


def leaves_of(results: Any) -> list[Any]:
    """Of what `infer_results` gives."""
    return [leaf for part in results for leaf in leaves_of(part)] if type(results) is tuple else [results]


def infer_by_fake_tensors(form: Form) -> Any:
    """Takes about a millisecond, and seconds if it is the first to import TorchDynamo."""
    from torch._dynamo.convert_frame import compile_lock

    with compile_lock, torch.inference_mode(False), torch.no_grad(), _fake_mode():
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
