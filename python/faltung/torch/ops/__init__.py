"""How ATen ops are lowered, by family. An op without a rule goes through PyTorch's decompositions."""

from typing import Any

import torch

from . import (  # noqa: F401 (importing them fills the table)
    attention,
    complex_numbers,
    contractions,
    conversions,
    creation,
    detection,
    distances,
    division,
    elementwise,
    embeddings,
    fourier,
    functions,
    indexing,
    losses,
    norms,
    padding,
    pooling,
    recurrent,
    reductions,
    resampling,
    sampling,
    scans,
    scattering,
    searching,
    shapes,
    sorting,
    windows,
)
from .table import RULES

aten = torch.ops.aten

# Decompositions that are wanted beyond PyTorch's default ones.
DECOMPOSED: list[Any] = [
    aten.dist,
    aten.elu,
    aten.hardshrink,
    aten.im2col,
    aten.linalg_vector_norm,
    aten.narrow_copy,
    aten.softshrink,
    aten.std_mean,
    aten.unbind_copy,
    aten._weight_norm_interface,
]

__all__ = ["DECOMPOSED", "RULES"]
