"""A seeded share of PyTorch's own operator samples (OpInfo) against eager PyTorch, in each element type.

FALTUNG_OPINFO_SEED chooses another share. With `-m slow` every operator runs, on more samples.
"""

import copy
import os
import random
import re

import faltung
import pytest
import torch
from against_eager import Calls, assert_same
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

SEED = int(os.environ.get("FALTUNG_OPINFO_SEED", "0"))
# One operator in this many runs for each type.
ONE_IN = {
    torch.float32: 4,
    torch.bfloat16: 10,
    torch.float16: 25,
    torch.float64: 25,
    torch.int64: 15,
    torch.int32: 30,
    torch.uint8: 15,
    torch.bool: 15,
}

# This many share a model, since each compilation takes a while.
GROUP = 12

# Patterns for whole names. Every other operator must compile.
NOT_COMPILED = {
    "solvers": [
        r"linalg\.(?!vector_norm|cross|vecdot|diagonal|multi_dot|vander).*",
        r"cholesky.*|lu.*|svd.*|qr|pca_lowrank|geqrf|ormqr|pinverse|logdet|triangular_solve|matrix_exp|norm\.nuc",
    ],
    "special functions": [r"special\.(?!entr|xlog1py|ndtr$).*|polygamma.*|digamma|igammac?"],
    "random or uninitialised": [
        r"rand.*|bernoulli|multinomial|normal.*|uniform|cauchy|exponential|geometric|log_normal",
        r".*(dropout|rrelu|fractional_max_pool|empty).*|resize_.*",
    ],
    "a shape or a Python value depends on the data": [
        r"nonzero|argwhere|unique.*|masked_select|bincount|combinations|item|equal|allclose|corrcoef|cov"
    ],
    "not dense CPU tensors": [r".*(sparse|jiterator|_scaled_mm).*|masked\..*|chalf"],
    "no rule": [
        r"histogram.*|hash_tensor|gcd|lcm|as_strided_(copy|scatter)|_segment_reduce.*",
        r"max_pool2d_with_indices_backward|nn\.functional\.(ctc_loss|linear_cross_entropy\.chunked.*)",
    ],
    # The other test files have the cases that compile.
    "in some samples, for one of these reasons or since they train": [
        r"__getitem__|repeat_interleave|kthvalue|nn\.functional\.one_hot",
        r".*(batch_norm|instance_norm|attention).*",
    ],
}
_NOT_COMPILED = re.compile("|".join(pattern for patterns in NOT_COMPILED.values() for pattern in patterns))


def operators(dtype):
    supported = (info for info in op_db if dtype in info.supported_dtypes("cpu"))
    if dtype == torch.float16:  # These would give complex32.
        supported = (info for info in supported if info.name not in ("complex", "polar", "view_as_complex"))
    return [info for info in supported if not _NOT_COMPILED.fullmatch(info.full_name)]


def groups(is_whole):
    for dtype, one_in in ONE_IN.items():
        infos = operators(dtype)
        if not is_whole:
            infos = random.Random(f"{SEED} {dtype}").sample(infos, len(infos) // one_in)
        for start in range(0, len(infos), GROUP):
            name = f"{str(dtype).removeprefix('torch.')}-{infos[start].full_name}"
            yield pytest.param(infos[start : start + GROUP], dtype, id=name)


def as_call(op, sample):
    """A function of the sample's tensors alone, and those tensors."""
    leaves, structure = tree_flatten((sample.input, list(sample.args), sample.kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]

    def function(*tensors):
        given = dict(zip(places, tensors, strict=True))
        first, args, kwargs = tree_unflatten([given.get(i, leaf) for i, leaf in enumerate(leaves)], structure)
        return [part for part in tree_leaves(op(first, *args, **kwargs)) if isinstance(part, torch.Tensor)]

    return function, [leaves[i] for i in places]


def check(infos, dtype, count):
    labels, calls = [], []
    for info in infos:
        samples = list(info.sample_inputs("cpu", dtype))
        for sample in random.Random(f"{SEED} {info.full_name}").sample(samples, min(count, len(samples))):
            labels.append(f"{info.full_name}, {sample.summary()}")
            calls.append(as_call(info.op, sample))
    functions, arguments = zip(*calls, strict=True)
    model = Calls(functions)
    with torch.no_grad():
        # Some operators write to their operands. A deep copy keeps their strides and offsets.
        got, want = (run(copy.deepcopy(arguments)) for run in (faltung.compile(model), model))
    for label, *sides in zip(labels, got, want, strict=True):
        # A result that is zero but for rounding has no scale of its own.
        assert_same(*([x + 1 if x.is_floating_point() else x for x in side] for side in sides), label)


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("infos", "dtype"), list(groups(is_whole=False)))
def test_a_share(infos, dtype):
    check(infos, dtype, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("infos", "dtype"), list(groups(is_whole=True)))
def test_every_operator(infos, dtype):
    check(infos, dtype, 4)
