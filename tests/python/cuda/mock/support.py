"""What the files check_*.py share. test_on_mock_gpu.py runs them, with this as a plugin of pytest."""

import copy
import ctypes
import gc
import warnings

import faltung
import host_kernels
import pytest
import torch
from faltung.torch.gpu.program import TritonProgram
from torch.utils._pytree import tree_leaves, tree_map_only
from triton.runtime.interpreter import GridExecutor

host_kernels.install()
gc.freeze()  # Each test starts with a collection.
# The references are computed on the CPU.
torch.backends.cudnn.conv.fp32_precision = "ieee"

TOLERANCES = {torch.float16: 4e-3, torch.bfloat16: 3e-2, torch.float32: 1e-4}


@pytest.fixture(autouse=True)
def empty_gpu(monkeypatch):
    """Seeded, without gradients, and with nothing left to PyTorch."""
    copy_back = GridExecutor._restore_args_dev
    # It leaves a kernel's arguments in a cycle, where they would count as GPU memory in use.
    monkeypatch.setattr(GridExecutor, "_restore_args_dev", lambda *args: (copy_back(*args), gc.collect(1)))
    torch.manual_seed(0)
    torch.compiler.reset()
    gc.collect()
    torch.cuda.empty_cache()
    with torch.no_grad(), warnings.catch_warnings(action="error", category=faltung.FallbackWarning):
        yield
    host_kernels.setting("foreign_bytes").value = host_kernels.setting("is_capturing", ctypes.c_int).value = 0


@pytest.fixture
def calls(monkeypatch):
    """The calls of the methods of `TritonProgram`, by name. Each is the stream and the last argument."""
    found = {"compile": [], "prepare": [], "forward": []}

    def watch(name, method):
        def watched(*args):
            found[name].append((torch.cuda.current_stream(), args[-1]))
            return method(*args)

        monkeypatch.setattr(TritonProgram, name, watched)

    for name in found:
        watch(name, getattr(TritonProgram, name))
    return found


def on_cpu(value):
    """A copy of a model, or of some tensors."""
    if isinstance(value, torch.nn.Module):
        return copy.deepcopy(value).cpu()
    return tree_map_only(torch.Tensor, lambda x: x.to("cpu", copy=True), value)


def assert_near(got, want):
    """By value alone. `want` may be wider, and on another device."""
    for one, other in zip(tree_leaves(on_cpu(got)), tree_leaves(on_cpu(want)), strict=True):
        bound = TOLERANCES.get(one.dtype, 0) * other.abs().max().item()
        torch.testing.assert_close(one, other, rtol=0, atol=bound, check_dtype=False)


def assert_like_eager(got, want):
    """With the same types, devices and strides."""
    describe = lambda x: (x.dtype, x.device, x.shape, x.stride())  # noqa: E731
    assert list(map(describe, tree_leaves(got))) == list(map(describe, tree_leaves(want)))
    assert_near(got, want)


def small_network():
    layers = torch.nn.Conv2d(3, 4, 3, padding=1), torch.nn.BatchNorm2d(4), torch.nn.SiLU()
    layers[1].running_mean.normal_()
    return torch.nn.Sequential(*layers).eval().cuda()


def image(size=6, device="cuda"):
    return torch.randn(1, 3, size, size).to(device)
