import warnings

import faltung
import pytest


@pytest.fixture
def inference():
    """Seeded, without gradients, and with nothing left to PyTorch."""
    import torch

    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad(), warnings.catch_warnings(action="error", category=faltung.FallbackWarning):
        yield
