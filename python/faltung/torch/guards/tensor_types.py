"""Compares the types of hundreds of tensors in one native call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch._C._dynamo import guards


def quick_check_for(tensors: Sequence[Tensor]) -> Callable[..., bool]:
    """Tells whether tensors have the types, shapes and strides that these have now, and holds none of them.

    It also says no when a mode such as autocast has been entered or left, so a no needs a second look.
    """
    make: Any = guards.TensorGuards
    check: Callable[..., bool] = make(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None).check
    return check
