"""What the package does for the Triton target in a process that has no GPU."""

import ast
import os
import subprocess
import sys

import faltung
import pytest
import torch

COMPILE_KERNEL = """import faltung, torch, triton
from faltung.options import Options
from faltung.torch.gpu.program import TritonProgram
program = TritonProgram.compile(faltung.export(torch.sin, torch.zeros(8)).text, Options({}))
(kernel,) = [value for name, value in program._globals.items() if name.startswith("map_")]
source = triton.compiler.ASTSource(kernel, dict.fromkeys(kernel.arg_names, "*fp32"))
print(triton.compile(source, triton.backends.compiler.GPUTarget("cuda", 90, 32)).asm["ptx"])"""

pytestmark = pytest.mark.uninstrumented


def test_a_program_is_written_without_triton(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    program = faltung.compile(torch.nn.Conv1d(2, 3, 3), torch.zeros(1, 2, 8), target="triton")
    program.save(tmp_path / "model.py")
    functions = {getattr(x, "name", None) for x in ast.parse((tmp_path / "model.py").read_text()).body}
    assert {"prepare", "forward"} <= functions
    assert list(program.weights) == ["weight", "bias"]


def test_triton_compiles_a_kernel_that_has_no_file(tmp_path):
    """The interpreter, which runs all other programs, reads a kernel's source in another way."""
    settings = {
        "TRITON_INTERPRET": "0",
        "TRITON_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    ptx = subprocess.check_output(
        [sys.executable, "-c", COMPILE_KERNEL], env=os.environ | settings, text=True
    )
    assert "st.global" in ptx


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_device_is_named():
    with pytest.raises((RuntimeError, AssertionError), match=r"NVIDIA driver|CUDA"):
        faltung.compile(lambda x: x + torch.ones(2, device="cuda"), torch.ones(2))
