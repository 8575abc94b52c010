"""F.pad against PyTorch's kernels."""

from functools import partial

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import assert_calls_match, compile_function


def test_every_mode_adds_and_removes():
    x = torch.randn(2, 3, 4, 5, dtype=torch.complex64, generator=torch.Generator().manual_seed(0))
    assert_calls_match(
        (partial(F.pad, pad=amounts, mode=mode), image)
        for mode in ("constant", "reflect", "replicate", "circular")
        for amounts in [(4, 1, 0, 3), (-2, 3, 2, -1)]
        for image in (x, x.real[0].clone())
    )


def test_wrapping_elements_that_were_removed_is_refused():
    with pytest.raises(faltung.UnsupportedError, match="wraps more elements than remain"):
        compile_function(partial(F.pad, pad=(-4, 1), mode="circular"))(torch.ones(1, 1, 4))
