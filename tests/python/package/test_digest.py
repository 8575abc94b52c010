"""The digest by which the front ends notice that memory has changed."""

import ctypes

import numpy as np
import pytest
from faltung import _runtime


class Hash128(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


@pytest.mark.parametrize("size", [0, 1, 16, 17, 240, 241, 4099, 2**20 + 3])
def test_it_is_the_librarys_xxh3(size):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh3.argtypes, xxh3.restype = (ctypes.c_void_p, ctypes.c_size_t), Hash128
    data = np.random.default_rng(size).integers(0, 256, size + 1, np.uint8)
    misaligned = data.ctypes.data + 1
    want = xxh3(misaligned, size)
    assert _runtime.digest(misaligned, size) == (want.high << 64 | want.low).to_bytes(16)
