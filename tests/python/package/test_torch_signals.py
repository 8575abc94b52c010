"""Fourier transforms, stft and istft, and complex arithmetic, against eager PyTorch."""

import math
from functools import partial

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import Calls, assert_calls_match, assert_same, compile_function
from torch import fft, nn


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def complex_noise(*shape, dtype=torch.complex64):
    return torch.randn(*shape, dtype=dtype)


# One table, two factors, a prime by table, a prime by convolution, such a prime as a factor, many factors.
@pytest.mark.parametrize("length", [1, 2, 15, 400, 257, 1031, 2062, 44100])
def test_transforms_of_each_kind_of_length(length):
    x, z = torch.randn(3, length), complex_noise(3, length)
    assert_calls_match([(fft.rfft, x), (fft.ifft, z), (partial(fft.irfft, n=length), z)])


def test_double_precision():
    z = complex_noise(2, 4100, dtype=torch.complex128)
    assert_calls_match([(fft.fft, z), (partial(fft.irfft, n=1031), z), (fft.rfft, z.real.clone())])


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_the_family_over_several_axes(norm):
    x, z = torch.randn(4, 5, 6), complex_noise(4, 5, 6)
    calls = [(fft.fftn, z), (fft.fft2, x), (fft.rfft2, x), (fft.irfft2, z), (fft.hfft, z), (fft.ihfftn, x)]
    calls += [(partial(fft.rfftn, s=(7, 3), dim=(2, 0)), x), (partial(fft.irfftn, s=(3, 9), dim=(-1, 1)), z)]
    assert_calls_match((partial(function, norm=norm), tensor) for function, tensor in calls)


def test_the_real_frequencies_have_the_angle_of_a_real_number():
    x = torch.randn(40, 1000)
    assert_calls_match([(lambda x: fft.rfft(x).angle()[:, [0, -1]], x)])


def test_a_long_transform_has_a_short_text():
    assert len(faltung.export(Calls([fft.rfft]), [[torch.zeros(2**20)]]).text) < 500_000


def test_a_transform_past_the_limit_is_refused():
    with pytest.raises(faltung.UnsupportedError, match="the limit is 16777216"):
        compile_function(partial(fft.rfft, n=2**24 + 2))(torch.zeros(8))


def stft(x, window=None, **options):
    return torch.stft(x, window=window, **{"return_complex": True} | options)


@pytest.mark.filterwarnings("ignore:A window was not provided", "ignore:stft with return_complex")
def test_stft():
    x, window = torch.randn(2, 2000), torch.hann_window(400)
    assert_calls_match(
        [
            (partial(stft, n_fft=400, hop_length=160), x, window),
            (partial(stft, n_fft=512, win_length=400, center=False, normalized=True), x[0], window),
            (partial(stft, n_fft=15, hop_length=20, onesided=False, pad_mode="constant"), x),
            (partial(stft, n_fft=16, hop_length=1, return_complex=False), x),
            (partial(stft, n_fft=32), complex_noise(2, 100), complex_noise(32)),
        ]
    )


def test_stft_of_an_input_is_recorded_once(monkeypatch):
    """It cuts frames with `as_strided`, which must also follow a later input that starts elsewhere."""
    frames, (first, second) = partial(stft, n_fft=16, center=False), torch.randn(2, 100)
    fast, window = compile_function(frames), torch.hann_window(16)
    fast(first, window), fast(first, window)
    want = frames(second, window)
    monkeypatch.setattr("faltung.torch.recorded_call.Attempt", None)
    assert_same(fast(second, window), want)


def istft(z, window=None, **options):
    return torch.istft(z, window=window, **options)


@pytest.mark.filterwarnings("ignore:A window was not provided", "ignore:The length of signal is shorter")
def test_istft():
    z, window = complex_noise(2, 201, 12), torch.hamming_window(400)
    assert_calls_match(
        [
            (partial(istft, n_fft=400, hop_length=160), z, window),
            (partial(istft, n_fft=400, center=False, normalized=True, length=1000), z[0], window),
            (partial(istft, n_fft=401, hop_length=50, win_length=400), z, window),
            (partial(istft, n_fft=400, length=2000), z, window),
            (partial(istft, n_fft=201, hop_length=1, win_length=100), z),
            (partial(istft, n_fft=201, hop_length=201, return_complex=True), z, complex_noise(201)),
            (partial(istft, n_fft=400), z.to(torch.complex128), window.double()),
        ]
    )


def test_istft_raises_where_its_windows_leave_a_gap():
    inverse, z = compile_function(partial(istft, n_fft=16, center=False)), complex_noise(9, 5)
    window = torch.hamming_window(16)
    assert_same(inverse(z, window), istft(z, window, n_fft=16, center=False))
    with pytest.raises(RuntimeError, match="window overlap add min"):
        inverse(z, torch.hann_window(16))


def test_complex_arithmetic():
    z, w, x = complex_noise(3, 4), complex_noise(4), torch.randn(3, 4)
    functions = [
        lambda z, w, x: (z.abs(), z.angle(), x.angle(), z.real, z.imag, z.conj().imag, z.conj() * w, z.sgn()),
        lambda z, w, x: (
            torch.polar(x.abs(), x[0]),
            torch.complex(x, x[:1]),
            torch.exp(1j * x),
            z.log(),
            z.sqrt(),
        ),
        lambda z, w, x: (torch.view_as_real(z), torch.view_as_complex(x.view(3, 2, 2)), z.conj_physical()),
        lambda z, w, x: (z + w, 2j - z, z.add(x, alpha=2), z * x, z / w, x / z, z / 3, -z, z.reciprocal()),
        lambda z, w, x: (z**2, z**0.3, z**w, 2**z, z.tanh(), z == z[0], z != 1j, z.isnan()),
        lambda z, w, x: (z @ w, z @ z.mH, torch.einsum("ab,cb->ca", z, z), z.sum(1), z.mean(), z.cumsum(0)),
        lambda z, w, x: (
            torch.cat([z, x]),
            torch.stack([w, w]),
            z[1:, ::2],
            z[[2, 0]],
            z.flip(0),
            z.roll(1, 1),
        ),
        lambda z, w, x: (F.pad(z, (1, 2)), F.pad(z, (2, 1), mode="reflect"), torch.where(x > 0, z, 0)),
        lambda z, w, x: (z.to(torch.complex128), x.to(torch.complex64), (x * 1j).bool(), torch.zeros_like(z)),
        lambda z, w, x: (z.masked_fill(x > 0, 1j), z.std(1), (x * 1j).all(0), z.lerp(w, 0.3), z.norm(dim=0)),
        lambda z, w, x: F.conv1d(z[None], w.view(1, 1, 4).expand(2, 3, 4), w[:2], padding=1),
    ]
    assert_calls_match((function, z, w, x) for function in functions)


def test_an_input_that_is_a_conjugate_view():
    z = complex_noise(5)
    turn = compile_function(lambda z: z * 1j)
    assert_same([turn(z), turn(z.conj())], [z * 1j, z.conj() * 1j])


def test_an_op_with_no_complex_rule_is_refused_by_name():
    with pytest.raises(faltung.UnsupportedError, match=r"logcumsumexp.*not supported for complex numbers"):
        compile_function(partial(torch.logcumsumexp, dim=0))(complex_noise(3, 3))


class SpectralConvolution(nn.Module):
    """A layer of a Fourier neural operator, which has complex weights and writes into a complex tensor."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(complex_noise(3, 4, 5, 5))

    def forward(self, x):
        mixed = torch.zeros(len(x), 4, 16, 9, dtype=torch.complex64)
        mixed[..., :5, :5] = torch.einsum("bixy,ioxy->boxy", fft.rfft2(x)[..., :5, :5], self.weight)
        return fft.irfft2(mixed, s=x.shape[-2:])


@pytest.mark.parametrize("compiler", [faltung.compile, partial(torch.compile, backend="faltung")])
@pytest.mark.filterwarnings("error::faltung.FallbackWarning")
@torch.no_grad()
def test_complex_weights_are_followed(compiler):
    model, x = SpectralConvolution(), torch.randn(2, 3, 16, 16)
    fast = compiler(model)
    assert_same(fast(x), model(x))
    model.weight.mul_(1j)
    assert_same(fast(x), model(x))


def test_a_mask_between_stft_and_istft():
    def separate(x, mask):
        window = torch.hann_window(256)
        spectrum = torch.stft(x, 256, 64, window=window, return_complex=True)
        masked = torch.polar(spectrum.abs() * mask.sigmoid(), spectrum.angle() + math.pi * mask)
        return torch.istft(masked, 256, 64, window=window, length=x.shape[-1])

    assert_calls_match([(separate, torch.randn(2, 3000), torch.randn(129, 47))])
