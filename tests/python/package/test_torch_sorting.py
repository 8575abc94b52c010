"""Sorting and selection against eager PyTorch, down to the order of equal elements."""

import math
from functools import partial

import faltung
import numpy as np
import pytest
import torch
from against_eager import assert_calls_match


def tied(*shape, levels=4, dtype=torch.float32):
    return torch.randint(levels, shape, generator=torch.Generator().manual_seed(levels)).to(dtype)


def test_ties_are_in_pytorchs_order():
    calls = []
    for length, levels in ((2, 2), (16, 3), (17, 2), (100, 9), (1000, 300)):
        x = tied(7, length, levels=levels)
        calls += [(partial(torch.sort, descending=True), x), (partial(torch.sort, stable=True), x)]
        calls += [
            (partial(torch.topk, k=k, largest=k % 2 == 0), x) for k in {1, length // 64, length // 2, length}
        ]
        calls += [(partial(torch.topk, k=length // 3, sorted=False), x), (torch.mode, x)]
    assert_calls_match(calls)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64, torch.uint8, torch.int64])
def test_every_kind_of_key(dtype):
    x = (tied(40, 3, 5, levels=7) - 3).to(dtype)
    if dtype.is_floating_point:
        x[::3, 0], x[1::9, 0], x[::4, 1], x[5], x[6] = math.nan, -math.nan, -0.0, math.inf, -math.inf
    assert_calls_match(
        [
            (lambda x: (x.sort(0), x.argsort(dim=0, descending=True, stable=True), (x > 0).sort(0)), x),
            (lambda x: (x.topk(7, 0), x.topk(2, 1, largest=False), x.kthvalue(30, 0).values), x),
            (lambda x: (x.median(0), x.nanmedian(0), x.median(), x.nanmedian(), x[:0].sort(0)), x),
        ]
    )


def test_the_scores_of_a_detector():
    scores = torch.randn(2, 100_000, generator=torch.Generator().manual_seed(0)).sigmoid().bfloat16()
    assert_calls_match(
        [
            (lambda x: x.topk(300), scores),
            (lambda x: x[:, :8400].topk(300), scores),
            (lambda x: (x[0] * 99).int().argsort(), scores),
        ]
    )


def against_pivots(length):
    """Each median of three is among the largest keys that are left, so that a heap must take over."""
    keys, order, begin = [-length] * length, list(range(length)), 0
    while length - begin > 3:
        middle = begin + (length - begin) // 2
        keys[order[begin + 1]], keys[order[middle]] = -begin, -begin - 1
        order[begin], order[middle] = order[middle], order[begin]
        begin += 2
    # Ties among the rest show which algorithm has sorted them.
    return torch.tensor([key if key > -50 else key // 8 - 50 for key in keys])


def test_poor_pivots():
    x = against_pivots(300)
    assert_calls_match([(lambda x: (x.sort(descending=True), x.topk(200), x.topk(90, sorted=False)), x)])


@pytest.mark.parametrize("k", [1, 5, 40, 400])
def test_top_k_of_stablehlo_is_stable(k):
    x = torch.stack([tied(400, levels=30).long(), against_pivots(400)]).numpy()
    b = faltung.Builder()
    places = faltung.compile(b.finish(b.top_k(b.input("i64", x.shape), k)))(x)
    np.testing.assert_array_equal(places, np.argsort(-x, kind="stable")[:, :k])
