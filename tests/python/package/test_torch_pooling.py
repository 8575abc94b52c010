"""The indices of max pooling, unpooling and folding, against PyTorch's kernels."""

import math
from functools import partial

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import Calls, assert_calls_match, compile_function


def with_ties(*shape):
    """Many windows have several largest elements, several NaNs, or only minus infinity."""
    torch.manual_seed(0)
    values = torch.tensor([math.nan, -math.inf, -math.inf, -math.inf, 0, 1, 1, math.inf])
    return values[torch.randint(len(values), shape)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_index_of_the_largest(dtype):
    x, volume = with_ties(2, 5, 9, 8).to(dtype), with_ties(1, 2, 5, 6, 7).to(dtype)
    calls = [
        (partial(F.max_pool1d, kernel_size=2), x[0]),
        (partial(F.max_pool2d, kernel_size=2), x.contiguous(memory_format=torch.channels_last)),
        (partial(F.max_pool2d, kernel_size=3, stride=2, padding=1, dilation=(1, 2), ceil_mode=True), x),
        (partial(F.max_pool2d, kernel_size=2, padding=1, dilation=(3, 1)), x[:, :, :2].clone()),
        (partial(F.max_pool3d, kernel_size=(1, 2, 3), padding=(0, 1, 1)), volume),
        (partial(F.adaptive_max_pool2d, output_size=(4, 11)), x),
        (partial(F.adaptive_max_pool3d, output_size=3), volume),
    ]
    assert_calls_match((partial(pool, return_indices=True), tensor) for pool, tensor in calls)


def test_the_indices_in_a_huge_volume_need_no_table_of_its_size():
    pool = partial(F.max_pool3d, kernel_size=3, stride=1, return_indices=True)
    assert len(faltung.export(Calls([pool]), [[torch.zeros(1, 1, 180, 180, 180)]]).text) < 100_000


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_unpooling(rank):
    pool, unpool = getattr(F, f"max_pool{rank}d"), getattr(F, f"max_unpool{rank}d")

    def there_and_back(x):
        return unpool(*pool(x, 3, 2, 1, return_indices=True), 3, 2, 1, output_size=x.shape[-rank:])

    x = with_ties(2, 3, *[7, 6, 5][:rank])
    assert_calls_match([(there_and_back, x), (there_and_back, x[0])])


@pytest.mark.parametrize("index", [-1, 16])
def test_unpooling_raises_for_an_index_outside_its_own_channel(index):
    unpool = compile_function(partial(F.max_unpool2d, kernel_size=2))
    indices = torch.zeros(1, 3, 2, 2, dtype=torch.int64)
    indices[0, 1, 0, 0] = index
    with pytest.raises(RuntimeError, match="index"):
        unpool(torch.ones(1, 3, 2, 2), indices)


def test_the_gradient_of_max_pooling():
    def gradient(x):
        pooled, indices = F.max_pool2d(x, 3, 1, return_indices=True)
        return torch.ops.aten.max_pool2d_with_indices_backward(pooled, x, 3, 1, 0, 1, False, indices)

    assert_calls_match([(gradient, with_ties(2, 3, 6, 7).nan_to_num(2, 3, 4))])


def test_folding():
    def there_and_back(x, **window):
        return F.fold(F.unfold(x, **window).cos(), x.shape[-2:], **window)

    windows = [
        {"kernel_size": 3, "padding": 1},
        {"kernel_size": (2, 5), "stride": (3, 2), "padding": (2, 0), "dilation": (3, 2)},
        {"kernel_size": (1, 21), "stride": (1, 1)},
        {"kernel_size": (4, 20), "stride": (4, 3), "padding": 3},
    ]
    x = torch.randn(2, 3, 11, 30, generator=torch.Generator().manual_seed(0))
    assert_calls_match(
        (partial(there_and_back, **window), image) for window in windows for image in (x, x[0])
    )
