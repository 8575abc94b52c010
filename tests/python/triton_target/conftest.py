import pytest
import torch


@pytest.fixture(autouse=True)
def settings():
    """Seeded, and without gradients or TF32. settings(convolutions, products) allows that."""

    def allow_tf32(convolutions, products):
        torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32 = convolutions, products

    before = torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32
    allow_tf32(False, False)
    torch.manual_seed(0)
    with torch.no_grad():
        yield allow_tf32
    allow_tf32(*before)
