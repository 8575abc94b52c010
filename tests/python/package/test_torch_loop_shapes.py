"""Ops whose loops are cut or ordered by their sizes, at sizes that reach each way, against eager PyTorch."""

import math
import random
from functools import partial

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import Calls, assert_calls_match

TYPES = [torch.float32, torch.float32, torch.float64, torch.bfloat16, torch.float16, torch.uint8, torch.bool]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def noise(*shape, dtype=torch.float32):
    return torch.randn(shape).to(dtype) if dtype.is_floating_point else torch.randint(3, shape).to(dtype)


def last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def cat(dim, *parts):
    return torch.cat(parts, dim)


def test_pads_and_concatenations():
    rng, calls = random.Random(0), []
    for _ in range(16):
        dtype, layout = rng.choice(TYPES), rng.choice([last, torch.clone])
        shape = [
            rng.choice([1, 2]),
            rng.choice([1, 3, 8, 12]),
            rng.randint(4, 9),
            rng.choice([5, 16, 43, 3001]),
        ]
        mode = (
            "constant"
            if dtype is torch.bool
            else rng.choice(["constant", "reflect", "replicate", "circular"])
        )
        pad = partial(F.pad, pad=[rng.randint(0, 3) for _ in range(4)], mode=mode)
        calls.append((pad, layout(noise(*shape, dtype=dtype))))
        dim = rng.randrange(4)
        sizes = [rng.choice([1, 2, 7, 20]) for _ in range(rng.choice([2, 3, 11]))]
        parts = [layout(noise(*shape[:dim], size, *shape[dim + 1 :], dtype=dtype)) for size in sizes]
        calls.append((partial(cat, dim), *parts))
    # Tasks start in the middle of spans.
    calls.append((partial(cat, 0), *(noise(size) for size in (70001, 3, 1, 40000, 9, 65536))))
    calls.append((lambda x: F.pad(x, (5000, 7001), "reflect").exp(), noise(2, 1, 50003)))
    assert_calls_match(calls)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.bool], ids=str)
def test_reversed_strided_and_repeated_rows(dtype):
    functions = [lambda x, step=step: x[:, 1::step].flip(1).contiguous() for step in (1, 2, 3, 4, 5)]
    functions += [
        lambda x, count=count: x.repeat_interleave(count, 1)[:, 1:].contiguous() for count in (2, 3, 4)
    ]
    functions += [partial(torch.roll, shifts=(1, -7), dims=(0, -1)), partial(torch.roll, shifts=300)]
    functions += [partial(torch.tril, diagonal=2**40), partial(torch.triu, diagonal=-1), torch.tril]
    assert_calls_match((function, noise(3, 131, dtype=dtype)) for function in functions)


def test_rolls_and_triangles_of_complex_numbers():
    z = torch.randn(2, 5, 9, dtype=torch.complex64)
    assert_calls_match([(torch.fft.fftshift, z), (torch.tril, z), (partial(torch.triu, diagonal=2), z)])


@pytest.mark.parametrize("length", [1, 8, 9, 23, 64, 71, 1003])
def test_scans(length):
    x = noise(3, length, 5)
    special = x.clone()
    special[0, length // 2], special[1, length // 3], special[2, : length // 2] = (
        math.nan,
        math.inf,
        -math.inf,
    )
    calls = [(partial(torch.cumprod, dim=1), x / 50 + 1), (partial(torch.cumsum, dim=1), x > 0)]
    for scan in torch.cumsum, torch.cummax, torch.logcumsumexp:
        calls += [(partial(scan, dim=1), special), (partial(scan, dim=-1), (x * 4).round().mT.contiguous())]
    assert_calls_match(calls)


def test_a_running_log_sum_keeps_what_is_small():
    x = torch.tensor([0.0, *[-50.0] * 20])
    got = faltung.compile(Calls([partial(torch.logcumsumexp, dim=0)]))([[x]])[0]
    torch.testing.assert_close(got, x.logcumsumexp(0), rtol=1e-5, atol=0)


def test_folds():
    calls = []
    # Size, dilation, padding and stride. The last two have too many pieces to add one by one.
    for settings in (
        (3, 1, 1, 1),
        (4, 1, 1, 2),
        (3, 4, 2, 1),
        (3, 2, 0, 3),
        (2, 1, 0, 3),
        (17, 2, 8, 1),
        (35, 1, 9, 2),
    ):
        columns = F.unfold(noise(2, 2, 21, 50), *settings)
        calls.append((lambda x, settings=settings: F.fold(x, (21, 50), *settings), torch.randn_like(columns)))
    assert_calls_match(calls)


def test_large_windows():
    x = noise(2, 5, 23, 70)
    x[0, 0, 3, 4], x[1, 1, 9, 9] = math.nan, math.inf
    pools = [torch.nn.MaxPool2d(13, 1, 6), torch.nn.MaxPool2d((7, 9), (2, 1), 3, (1, 2), ceil_mode=True)]
    pools += [torch.nn.AvgPool2d(7, 1, 2, count_include_pad=False), lambda x: F.max_pool3d(x[None], 5, 1, 2)]
    assert_calls_match((pool, each) for pool in pools for each in (x, last(x), x.bfloat16()))


def test_narrow_products():
    calls = []
    for inputs, outputs, groups in (32, 1, 1), (19, 3, 1), (3, 16, 1), (200, 2, 1), (24, 6, 3):
        x = noise(2, inputs, 50, 2 + 50000 // (50 * inputs))
        weights = noise(outputs, inputs // groups, 1, 1), noise(outputs)
        calls.append((partial(F.conv2d, groups=groups), x, *weights))
    x, w = noise(1, 32, 60, 41), noise(1, 32, 1, 1)
    calls += [
        (F.conv2d, last(x), w),
        (F.conv2d, x.double(), w.double()),
        (F.conv2d, x.bfloat16(), w.bfloat16()),
    ]
    calls.append((lambda x, w: F.avg_pool2d(F.conv2d(x.tanh(), w).sigmoid(), 2), x, noise(5, 32, 1, 1)))
    calls += [(torch.matmul, noise(2, 3, 70), noise(2, 70, 999)), (torch.dot, *torch.rand(2, 100003))]
    assert_calls_match(calls)


def test_long_columns():
    x = noise(2, 19, 5003)
    x[0, 17, 5002] = math.nan
    functions = [torch.sum, torch.amax, torch.argmin, torch.var, torch.any, torch.softmax]
    assert_calls_match((partial(function, dim=1), x) for function in functions)


@pytest.mark.parametrize("width", [8, 12, 77])
def test_scattered_rows(width):
    x, rows, places = noise(30, width), noise(200, width), torch.randint(30, (200,))
    calls = [(lambda x, i, rows: x.index_add(0, i, rows), x, places, rows)]
    calls.append((lambda x, i, rows: x.index_put((i,), rows), x, torch.randperm(30)[:9], rows[:9]))
    offsets = torch.tensor([0, 0, 7, 7, 150, 200])
    calls += [(partial(F.embedding_bag, mode=mode), places, x, offsets) for mode in ("sum", "mean", "max")]
    assert_calls_match(calls)


def test_threads_do_not_change_a_result():
    functions = [partial(torch.cumsum, dim=1), partial(torch.sum, dim=0), torch.sum, lambda x: x[0, :40] @ x]
    model, arguments = Calls(functions), [[noise(40, 20011)]] * len(functions)
    alone, together = (faltung.compile(model, threads=count)(arguments) for count in (1, 3))
    assert all(map(torch.equal, alone, together))
