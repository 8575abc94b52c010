"""Element types, by their names in StableHLO, and their NumPy forms."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import Error

# In the order of faltung_element_type.
_NUMPY_NAMES = {
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "ui8": "uint8",
    "ui16": "uint16",
    "ui32": "uint32",
    "ui64": "uint64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
NAMES = list(_NUMPY_NAMES)
BY_NUMPY_NAME = {numpy_name: name for name, numpy_name in _NUMPY_NAMES.items()}
FLOATS = frozenset({"f16", "bf16", "f32", "f64"})


def code_of(dtype: DTypeLike) -> int:
    """Its `faltung_element_type`."""
    return NAMES.index(name_of(dtype))


def name_of(dtype: DTypeLike) -> str:
    """Takes a name such as "f32", or a NumPy type. Two raw bytes are bf16, as NumPy saves it."""
    if isinstance(dtype, str) and dtype in _NUMPY_NAMES:
        return dtype
    try:
        known = np.dtype(dtype)
        return "bf16" if known == np.dtype("V2") else BY_NUMPY_NAME[known.name]
    except (TypeError, KeyError):
        raise Error(f"{dtype} is not an element type; there are {', '.join(NAMES)}") from None


def numpy_dtype(name: str) -> np.dtype[Any]:
    """For bf16 this is `ml_dtypes.bfloat16` where that is installed, and else two raw bytes."""
    if name != "bf16":
        return np.dtype(_NUMPY_NAMES[name])
    try:
        dtype: np.dtype[Any] = np.dtype(import_module("ml_dtypes").bfloat16)
    except ImportError:
        return np.dtype("V2")
    return dtype


def to_storage(values: NDArray[Any], name: str) -> NDArray[Any]:
    """`values` converted to the type `name`, dense and aligned. For bf16 these are the bits."""
    if name_of(values.dtype) == "bf16":
        values = values.view(np.uint16)
        if name != "bf16":
            values = np.asarray(values.astype(np.uint32) << 16).view(np.float32)
    elif name == "bf16":
        single = values.astype(np.float32)
        bits = single.view(np.uint32).astype(np.uint64)
        values = np.where(np.isnan(single), 0x7FC0, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)
    return np.require(values, np.uint16 if name == "bf16" else _NUMPY_NAMES[name], ["C", "A"])


def describe(name: str, shape: tuple[int | None, ...]) -> str:
    """Such as "f32[1,3,224,224]". None stands for any size."""
    return f"{name}[{','.join('?' if size is None else str(size) for size in shape)}]"
