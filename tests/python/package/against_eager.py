"""Holds compiled functions to eager PyTorch. Calls share a model, since compiling takes a while."""

import faltung
import torch
from torch.utils._pytree import tree_leaves

TOLERANCES = {
    torch.float16: 2e-3,
    torch.bfloat16: 1.6e-2,
    torch.float32: 1e-4,
    torch.float64: 1e-10,
    torch.complex64: 1e-4,
    torch.complex128: 1e-10,
}


class Calls(torch.nn.Module):
    def __init__(self, functions):
        super().__init__()
        self.functions = functions

    def forward(self, arguments):
        return [function(*given) for function, given in zip(self.functions, arguments, strict=True)]


def compile_function(function):
    fast = faltung.compile(Calls([function]))
    return lambda *tensors: fast([tensors])[0]


def assert_same(got, want, label=""):
    """Within the bound for one layer, with the same NaNs and infinities. Integers are equal."""
    for one, other in zip(tree_leaves(got), tree_leaves(want), strict=True):
        finite = other[other.isfinite()]
        bound = (
            TOLERANCES[other.dtype] * finite.abs().max().item()
            if other.dtype in TOLERANCES and len(finite)
            else 0
        )
        torch.testing.assert_close(
            one, other, rtol=0, atol=bound, equal_nan=True, msg=lambda text: f"{label}: {text}"
        )


def assert_calls_match(calls):
    """Each call is a function and its tensors."""
    functions, arguments = zip(*((function, tensors) for function, *tensors in calls), strict=True)
    model = Calls(functions)
    with torch.no_grad():
        results = zip(faltung.compile(model)(arguments), model(arguments), strict=True)
    for i, (got, want) in enumerate(results):
        assert_same(got, want, f"call {i}, {functions[i]} on {[list(x.shape) for x in arguments[i]]}")
