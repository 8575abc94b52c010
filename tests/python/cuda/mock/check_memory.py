"""Memory and streams. A mock GPU has 256 MiB."""

import ctypes

import faltung
import host_kernels
import pytest
import torch
from faltung.torch.gpu.program import TritonProgram
from torch import nn

from support import assert_near, image, on_cpu, small_network

MIB = 1 << 20


def leave_free(size):
    torch.cuda.empty_cache()
    host_kernels.setting("foreign_bytes").value += torch.cuda.mem_get_info()[0] - size


def limits_in(calls):
    return [int(options.texts["memory_limit"]) for _, options in calls["compile"]]


def test_the_default_limit_is_what_is_free_when_a_size_is_compiled(calls):
    x = torch.zeros(4 * MIB).cuda()
    leave_free(100 * MIB)
    torch.empty(60 * MIB, dtype=torch.uint8, device="cuda")  # The allocator keeps it.
    fast = faltung.compile(lambda x: x[:4] + 1, x)
    assert 16 * MIB + 85 * MIB < limits_in(calls)[0] < 16 * MIB + 100 * MIB
    leave_free(50 * MIB)
    assert fast(x).tolist() == [1] * 4
    assert len(calls["compile"]) == 1


def test_a_limit_is_for_the_gpu(calls):
    model = nn.Sequential(nn.Conv1d(1, 32, 3), nn.Tanh(), nn.Conv1d(32, 1, 3)).cuda()
    x = torch.randn(1, 1, 2048).cuda()
    want, peaks = on_cpu(model)(x.cpu()), []
    for limit in (None, 200_000):
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        assert_near(faltung.compile(model, memory_limit=limit)(x), want)
        peaks.append(torch.cuda.max_memory_allocated() - before)
    assert peaks[0] > 200_000 > peaks[1]
    with pytest.raises(MemoryError, match="memory limit is"):
        faltung.compile(model, x, memory_limit=1000)


def test_a_model_that_cannot_fit_says_what_is_free():
    x = torch.zeros(1024).cuda()
    leave_free(10 * MIB)
    with pytest.raises(torch.OutOfMemoryError, match=r"the 12 MiB that are free on cuda:0") as caught:
        faltung.compile(lambda x: x.repeat(10_000), x)
    assert isinstance(caught.value, faltung.OutOfMemoryError)


@pytest.mark.parametrize("limit", [None, "200M"])
def test_a_call_that_runs_out_of_memory_is_compiled_for_less(limit, calls, monkeypatch):
    fast, x, forward = faltung.compile(torch.neg, memory_limit=limit), image(), TritonProgram.forward
    fast(x)

    def greedy(*args):
        if len(calls["compile"]) == 1:
            torch.empty(100 * MIB, dtype=torch.uint8, device="cuda")
        return forward(*args)

    monkeypatch.setattr(TritonProgram, "forward", greedy)
    leave_free(40 * MIB)
    if limit:
        with pytest.raises(faltung.OutOfMemoryError, match="CUDA out of memory"):
            fast(x)
    else:
        assert_near(fast(x), -x)
        assert limits_in(calls)[1] < 40 * MIB < limits_in(calls)[0]


def test_only_the_latest_sizes_keep_their_copies_of_large_weights(calls):
    model = nn.Embedding(MIB, 5).cuda()
    fast, before = faltung.compile(model), torch.cuda.memory_allocated()
    for count in (1, 2, 3, 2, 1):
        rows = torch.arange(count).cuda()
        assert_near(fast(rows), model.weight[:count])
    # Further copies may take 32 MiB, and each takes 20.
    assert 40 * MIB <= torch.cuda.memory_allocated() - before < 41 * MIB
    assert [len(calls[name]) for name in ("compile", "prepare")] == [3, 4]


def test_weights_are_not_reused_while_another_stream_may_read_them(calls):
    model, x, first, second = small_network(), image(), torch.cuda.Stream(), torch.cuda.Stream()
    fast = faltung.compile(model)
    for stream in (first, second):
        with torch.cuda.stream(stream):
            assert_near(fast(x), on_cpu(model)(x.cpu()))
    assert [stream for stream, _ in calls["prepare"] + calls["forward"]] == [first, first, second]
    fast.refresh()
    waits = [
        host_kernels.setting(name, ctypes.c_void_p).value for name in ("waiting_stream", "awaited_stream")
    ]
    assert waits == [first.cuda_stream, second.cuda_stream]
