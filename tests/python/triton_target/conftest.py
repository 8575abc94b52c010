import pytest
import torch


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    """Seeded, and without gradients or TF32. settings(convolutions, products) allows that."""

    def allow_tf32(convolutions, products):
        torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32 = convolutions, products

    # Importing PyTorch's own test helpers, as other tests do, freezes these.
    monkeypatch.setattr(torch.backends.m, "__allow_nonbracketed_mutation_flag", True)
    before = torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32
    allow_tf32(False, False)
    torch.manual_seed(0)
    with torch.no_grad():
        yield allow_tf32
    allow_tf32(*before)
