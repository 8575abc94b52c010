"""`tune=True` from Python, on layers with everything that can be fused into them."""

import os
import subprocess
import sys

import faltung
import pytest
import torch
from torch import nn
from torch_models import assert_matches

pytestmark = pytest.mark.usefixtures("inference")


def make_model():
    return nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1, padding_mode="reflect"),
        nn.GroupNorm(4, 16),
        nn.SiLU(),
        nn.Upsample(scale_factor=2),
        nn.Conv2d(16, 16, 3, padding=1),
    ).eval()


def test_a_tuned_model_gives_the_same_numbers_again():
    model, x = make_model(), torch.randn(1, 3, 12, 12)
    fast = faltung.compile(model, x, tune=True)
    assert_matches(fast(x), model(x))
    assert torch.equal(torch.compile(model, backend="faltung", options={"tune": True})(x), fast(x))


def test_another_cpu_is_refused_at_once():
    with pytest.raises(faltung.Error, match="tune times plans on this machine, so cpu must be 'native'"):
        faltung.jit(abs, tune=True, cpu="aarch64")


def test_a_fork_waits_for_tuning(build_folder):
    """Tuning loads and runs code inside the compiler, and a fork waits for each of those."""
    script = """
import faltung, os, threading, time
source = '''func.func @main(%x: tensor<9x9xf32>) -> tensor<9x9xf32> {
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
      : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  return %y : tensor<9x9xf32>
}'''
def tune():
    for _ in range(3):
        faltung.compile(source, tune=True, no_cache=True)
    print("tuned")
thread = threading.Thread(target=tune)
thread.start()
while thread.is_alive():
    time.sleep(0.01)
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
"""
    environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=60) == b"tuned\n"
