"""Runs the tests in mock/ in a process whose PyTorch has mock GPUs, and whose Triton interprets."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

MOCK = Path(__file__).with_name("mock")
PACKAGES = Path(torch.__file__).parents[1]

pytestmark = pytest.mark.uninstrumented


@pytest.mark.skipif(
    not (torch.version.cuda or "").startswith("13."), reason="the mock stands for the runtime of CUDA 13"
)
def test_cuda_tensors(tmp_path):
    library = tmp_path / "libcuda.so.1"
    # The runtime's headers need some of the compiler's, which come with Triton.
    headers = [f"-I{PACKAGES}/nvidia/cu13/include", f"-idirafter{PACKAGES}/triton/backends/nvidia/include"]
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{library.name}", *headers]
    subprocess.run(["cc", *flags, MOCK / "runtime.c", "-o", library], check=True)
    environment = os.environ | {"LD_PRELOAD": str(library), "TRITON_INTERPRET": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [MOCK, MOCK.parents[1] / "package", *sys.path]))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "support", *sorted(MOCK.glob("check_*.py"))]
    done = subprocess.run(command, env=environment, text=True, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
