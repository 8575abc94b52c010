"""What PyTorch's own samples do not reach: the limits of types, exact values, mixed types and folded ops."""

import math
from functools import partial

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import assert_calls_match, assert_same, compile_function

SPECIAL = torch.tensor([0.0, -0.0, 1.5, -2.5, math.inf, -math.inf, math.nan])
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(math.prod(shape)))


def assert_exact(function, *tensors):
    torch.testing.assert_close(
        compile_function(function)(*tensors), function(*tensors), rtol=0, atol=0, equal_nan=True
    )


def test_numbers_beyond_an_integer_type():
    def function(*tensors):
        return [
            *(
                (x.clamp(0, 256), x.clamp(-(2**40), 100), x.clamp_max(2**33), F.hardtanh(x, 1, 300))
                for x in tensors
            ),
            *((x + 300, 2**33 - x, x * -1, x // 300, x % 300, x > 300, x == 456, x & 511) for x in tensors),
            *((x << 9, x >> 70, x.masked_fill(x > 3, -1), x.clamp(max=2.5), x < 3.5) for x in tensors),
        ]

    assert_exact(function, *(torch.tensor([3, 200, -7, 0]).to(dtype) for dtype in INTEGERS))


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (lambda x: x.clamp(300, 400), torch.uint8),
        (lambda x: x.clamp(max=-200), torch.int8),
        (lambda x: x.clamp(max=1e6), torch.float16),
        (lambda x: x.masked_fill(x > 1, -1e9), torch.float16),
        (lambda x: torch.where(x > 1, x, 300), torch.uint8),
        (lambda x: torch.full_like(x, 128), torch.int8),
        (lambda x: x.add(x, alpha=300), torch.uint8),
        (lambda x: x**256, torch.uint8),
        (lambda x: x**-1, torch.int64),
    ],
)
def test_a_number_that_pytorch_refuses_gives_no_result(function, dtype):
    x = torch.tensor([1, 2], dtype=dtype)
    with pytest.raises(RuntimeError):
        function(x)
    with pytest.raises((faltung.UnsupportedError, RuntimeError), match=r"overflow|range|negative integer"):
        compile_function(function)(x)


def test_numbers_beside_16_bit_floats():
    def function(*tensors):
        return [
            (x % 0.7, x.fmod(0.3), x // 0.3, x == 0.1, x * 1e-5, x / 1e5, torch.where(x > 1, x, -1e9))
            for x in tensors
        ]

    x = torch.cat([normal(500) * 9, torch.tensor([0.1])])
    assert_exact(function, x.half(), x.bfloat16())


@pytest.mark.parametrize("dtype", FLOATS)
def test_rounded_quotients(dtype):
    def function(x, y):
        divisors = y, y[7], y[7:8].expand_as(x), 0.3
        return [torch.div(x, by, rounding_mode=mode) for by in divisors for mode in ("trunc", "floor")]

    x, y = torch.cartesian_prod(SPECIAL, SPECIAL).T
    # PyTorch computes the end of a row, which fills no vector, in other steps.
    x, y = torch.cat([normal(975) * 50, x]), torch.cat([normal(976)[1:], y])
    assert_exact(function, x.to(dtype), y.to(dtype))


def test_floats_become_integers_as_in_pytorch():
    def function(*tensors):
        written = [torch.zeros_like(x, dtype=torch.uint8).copy_(x) for x in tensors]
        return written, [(x.to(dtype), x.sum(0, dtype=dtype)) for x in tensors for dtype in INTEGERS]

    x = torch.tensor([-1.5, -0.9, 255.9, 256, 300.7, -200, 40000, -70000, 3e9 + 7, 1e20, math.inf, math.nan])
    assert_exact(function, *(x.to(dtype) for dtype in FLOATS))


@pytest.mark.parametrize("dtype", FLOATS)
def test_logarithms_of_exact_powers(dtype):
    limits = torch.finfo(dtype)
    twos = torch.arange(round(math.log2(limits.tiny * limits.eps)), math.frexp(limits.max)[1])
    tens = torch.arange(math.ceil(math.log10(limits.tiny)), math.ceil(math.log10(limits.max)))
    two, ten = (
        torch.tensor([float(f"1e{n}") if base == 10 else 2.0**n for n in powers.tolist()], dtype=dtype)
        for base, powers in ((2, twos), (10, tens))
    )
    assert_exact(lambda two, ten: (two.log2(), ten.log10(), two.frexp(), two.log2().exp2()), two, ten)


def test_logarithms_beside_powers():
    counts = (2 ** torch.arange(1, 21) + torch.tensor([[-1], [1]])).float()
    assert_exact(lambda x: (x.log2().floor(), x.log2().ceil()), counts)
    assert_calls_match(
        [(lambda x: (x.log2(), x.log10()), x) for x in (SPECIAL, 1 + normal(99) / 1e4, normal(99).exp())]
    )


def test_ranges():
    def function(start, end):
        return [
            *(
                torch.arange(*ends, dtype=torch.int64)
                for ends in ((0.5, 5, 1.5), (0, 2, 0.5), (2**60, 2**60 + 9, 2))
            ),
            *(torch.arange(-2.5, 5, dtype=torch.int32), torch.arange(250, 260, dtype=torch.uint8)),
            *(
                torch.linspace(-4.3, 57.9, steps, dtype=dtype)
                for steps in (1, 7, 62)
                for dtype in INTEGERS[1:] + FLOATS
            ),
            *(torch.linspace(start, end, steps, dtype=torch.int32) for steps in (0, 1, 7, 62)),
            torch.logspace(0, 9, 10, dtype=torch.int64),
        ]

    assert_exact(function, torch.tensor(-4.3), torch.tensor(57.9))


def test_special_values():
    x, y = torch.cartesian_prod(SPECIAL, SPECIAL).T
    unary = (
        torch.round,
        torch.sign,
        torch.signbit,
        torch.isinf,
        torch.relu,
        torch.argmax,
        torch.frexp,
        torch.i0,
    )
    binary = (
        torch.minimum,
        torch.fmax,
        torch.hypot,
        torch.copysign,
        torch.remainder,
        torch.nextafter,
        torch.xlogy,
    )
    assert_calls_match(
        [
            *((function, SPECIAL) for function in unary),
            *((function, x, y) for function in binary),
            (lambda x: (x.clamp(-1, 1), x.nan_to_num(1, 2, 3), x.cummax(0), x.logcumsumexp(0)), SPECIAL),
            (lambda x: torch.bucketize(x, x[:3]), SPECIAL),
            (torch.hypot, torch.tensor([3e30]), torch.tensor([4e30])),
            (torch.hypot, torch.tensor([3e-30]), torch.tensor([4e-30])),
            (
                lambda s: torch.baddbmm(torch.full((4, 4), math.nan), s, s.mT, beta=0, alpha=0.5),
                normal(2, 4, 9),
            ),
        ]
    )


def test_mixed_types_and_layouts():
    def function(m, n):
        return [
            *(torch.add(m, n, alpha=2), n / 4, n.sin(), torch.maximum(m, n), (m > 0) & (n <= 2) | ~(m != n)),
            *((m > 0) + (n > 0), (m > 0) * 2.5, torch.logical_xor(m > 0, n), torch.full((6,), 2**40) + n),
            *(torch.cat([m, n, torch.empty(0)], -1), m.half() * m.double()[0, 0], m.view(torch.int16)),
            *(
                torch.lerp(m.T, m, 0.3),
                torch.lerp(m, m.T, m.sigmoid().T),
                n.view(torch.int32).view(torch.int64),
            ),
        ]

    assert_calls_match([(function, normal(6, 6), (normal(36).reshape(6, 6) * 5).long())])


def assigned(tensor, place, value):
    tensor = tensor.clone()
    tensor[place] = value
    return tensor


def test_assignments_and_advanced_indices():
    def function(x, i):
        m, rows = x[0, 0], torch.arange(7) % 3 == 0
        return [
            *(m[-i], x[:, :, i, i + 1], x[i % 2, :, i], x[:, i[0] % 4, :, i[1]], x[:, 3:1]),
            *(assigned(m, (slice(1, 3), 2), 7), assigned(m, slice(1, None, 2), m[:3] * 3)),
            *(assigned(m, m > 0, 1), assigned(m, rows, m[0]), assigned(m, rows, m[:3])),
            assigned(x, (..., rows, slice(None)), x[:, :, 1:4]),
            assigned(x, (slice(None), i[0, 1:], slice(None), i[1, :2]), x[:, :2, :, 0]),
            *(m.repeat_interleave(2, 0), x[..., None, 1:, ::2, -3:], x[:, [3, 0]]),
            (m.T * 2).as_strided((2, 3), (1, 7), 4),
        ]

    assert_calls_match([(function, normal(2, 4, 7, 9), torch.tensor([[4, 0, 2], [1, 3, 3]]))])


def test_padding_before_a_convolution():
    def function(x, w):
        return [
            F.conv2d(F.pad(F.pad(x, (0, 1, 2, 0)), (1, 0)), w, padding=1),
            F.conv2d(F.pad(x[:, :3], (1, 1, 0, 0, 1, 0)), w),
            F.conv2d(F.pad(x, (1, 1), value=2.0), w),
            F.conv2d(F.pad(x, (1, -1)), w, stride=2),
            F.conv_transpose2d(F.pad(x, (1, 1)), w[:4, :3], w[:, 0, 0, 0], (3, 2), (3, 0), (2, 0), 2, (1, 2)),
        ]

    assert_calls_match([(function, normal(2, 4, 7, 9), normal(6, 4, 3, 3))])


def test_attention_and_norms():
    def function(x):
        attend, c = F.scaled_dot_product_attention, x[0, :, 0, 0].abs() + 0.5
        return [
            *(attend(x, x[:, :, 1:], x[:, :, 1:, :3]), attend(x, x, x, is_causal=True, scale=0.2)),
            *(attend(x, x, x, x[0, 0, :, :7]), attend(x, x, x, x[0, 0, :, :7] > 1.5)),
            attend(x, x[:, :2], x[:, 2:], enable_gqa=True),
            torch._scaled_dot_product_flash_attention_for_cpu(x, x, -x, is_causal=True, scale=0.3)[0],
            *(
                F.group_norm(x + 100, 4),
                (x * 100).log_softmax(-1),
                torch._weight_norm(x, x[:, :1, :1, :1], 0),
            ),
            *(F.batch_norm(x, c - 1, c, c, c), F.batch_norm(x[:, :, 0, 0], c, c)),
            *(F.batch_norm(x, None, None, c, training=True), F.instance_norm(x[..., None], weight=c, bias=c)),
        ]

    assert_calls_match([(function, normal(2, 4, 7, 9))])


def test_tables_that_depend_on_numbers_alone():
    def function(x):
        windows = torch.bartlett_window, torch.blackman_window, torch.hamming_window, torch.kaiser_window
        tables = [
            window(8, periodic) for window in (torch.hann_window, *windows) for periodic in (False, True)
        ]
        return (
            tables,
            torch.kaiser_window(8, True, 5.0),
            x * torch.hamming_window(8),
            x[torch.triu_indices(4, 5, 1)],
        )

    assert_exact(function, normal(8))


@pytest.mark.parametrize("has_bias", [False, True])
@torch.no_grad()
def test_an_lstm(has_bias):
    model = torch.nn.LSTM(8, 6, 2, has_bias, batch_first=True, bidirectional=True).eval()
    x, state = normal(3, 5, 8), (normal(4, 3, 6), normal(4, 3, 6).flip(0))
    assert_same(faltung.compile(model)(x, state), model(x, state))


def test_random_layers_compile_only_in_eval_mode():
    assert_calls_match([(F.rrelu, normal(9))])
    for function in (F.rrelu, F.dropout):
        with pytest.raises(faltung.UnsupportedError, match="draws random numbers"):
            compile_function(partial(function, training=True))(normal(9))
