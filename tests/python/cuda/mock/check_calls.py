"""A model on a GPU is followed as one on the CPU is."""

import pickle

import faltung
import pytest
import torch
from torch import nn

from support import assert_like_eager, assert_near, image, on_cpu, small_network


def test_a_model_is_compiled_and_prepared_once_and_follows_its_weights(calls):
    model, x = small_network(), image()
    fast = faltung.compile(model, x)
    for _ in range(3):
        assert_near(fast(x), on_cpu(model)(x.cpu()))
    assert [len(calls[name]) for name in ("compile", "prepare", "forward")] == [1, 1, 3]

    for change in (lambda: model[0].weight.data[0, 0].add_(1), lambda: model[1].running_var.mul_(2)):
        change()
        assert_near(fast(x), on_cpu(model)(x.cpu()))
    model[0].weight.data_ptr()
    assert fast(x).device == x.device
    assert [len(calls[name]) for name in ("compile", "prepare")] == [1, 3]

    assert_near(pickle.loads(pickle.dumps(fast))(x), fast(x))
    assert len(calls["compile"]) == 1


def test_steady_weights_are_not_read_again(monkeypatch):
    fast, x = faltung.compile(small_network()), image()
    fast(x), fast(x)
    monkeypatch.setattr(faltung._runtime, "digest", lambda *_: pytest.fail("a weight was read"))
    assert fast(x).is_cuda


def test_a_model_is_followed_from_device_to_device():
    model, x = nn.Conv2d(3, 4, 3), image(device="cpu")
    fast, want = faltung.compile(model), model(x)
    for device in ("cpu", "cuda:0", "cuda:1", "cpu"):
        got = fast.to(device)(x.to(device))
        assert got.device == torch.device(device)
        assert_near(got, want)
    del got
    assert torch.cuda.memory_allocated(0) == torch.cuda.memory_allocated(1) == 0
    with pytest.raises(RuntimeError, match=r"device|same"):
        fast.cuda()(x)


def test_autocast_and_channels_last():
    model = small_network().append(nn.Softmax(1)).to(memory_format=torch.channels_last)
    x = image().contiguous(memory_format=torch.channels_last)
    fast, features, want = faltung.compile(model), faltung.compile(model[:3]), on_cpu(model)[:3](x.cpu())
    with torch.autocast("cuda", torch.float16):
        narrow, wide = features(x), fast(x)
    assert (narrow.dtype, wide.dtype, features(x).dtype) == (torch.float16, torch.float32, torch.float32)
    assert narrow.is_contiguous(memory_format=torch.channels_last)
    assert_near(narrow, want)
    assert_near(wide.half(), want.softmax(1))


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(4))
        self.last, self.count = torch.zeros(4).cuda(), torch.zeros(())

    def forward(self, x):
        self.total += x
        self.count += 1
        result, self.last = self.last + self.total / self.count, x * 2
        x[1:].neg_()
        return result


def test_writes_reach_buffers_attributes_and_inputs():
    eager, model = Stateful().cuda(), Stateful().cuda()
    fast = faltung.compile(model)
    for _ in range(3):
        x = torch.randn(4).cuda()
        y = x.clone()
        got, want = (fast(x), x, model.total, model.last, model.count), eager(y)
        assert_like_eager(got, (want, y, eager.total, eager.last, eager.count))


def test_tensors_on_the_cpu_beside_those_on_the_gpu(calls):
    def mixed(x, step, rows):
        table = torch.arange(4).float().cos()
        made = (
            torch.ones(4, device=x.device) + torch.zeros_like(x) + torch.tensor([1.0, 2, 3, 4], device="cuda")
        )
        y = (x * step + table.pin_memory().to(x.device, non_blocking=True) + made)[rows]
        host = torch.empty(2, 4)
        host.copy_(y)
        return y, y.sum(0).cpu() + table, host, table, x.new_full((2,), 3), torch.full((2,), 5, device="cuda")

    fast = faltung.compile(mixed)
    for step in (2.0, 3.0):
        arguments = torch.randn(4, 3).cuda().T, torch.tensor(step), torch.tensor([2, 0])
        assert_like_eager(fast(*arguments), mixed(*arguments))
    assert len(calls["compile"]) == 1


def test_cuda_means_the_current_gpu():
    fast, x = faltung.compile(lambda x: x.cuda() + torch.ones(2, device="cuda")), torch.randn(2)
    for index in (0, 1):
        with torch.cuda.device(index):
            assert_like_eager(fast(x), x.cuda() + 1)


def test_python_may_read_values():
    def branching(x):
        y = x + 1 if x.sum().item() > 0 else x - 1
        return y * float(y.cpu().numpy().max() > 0)

    fast = faltung.compile(branching)
    for x in (torch.rand(4).cuda(), -torch.rand(4).cuda()):
        assert_like_eager(fast(x), branching(x))


def test_a_failed_check_raises_and_leaves_no_effect():
    def look_up(table, rows):
        table += 1
        return table[rows] // rows

    fast, table = faltung.compile(look_up), torch.arange(3).cuda()
    for error, rows in ((faltung.BadIndexError, [1, 3]), (faltung.BadValueError, [1, 0])):
        with pytest.raises(error, match=r"check_calls\.py"):
            fast(table, torch.tensor(rows).cuda())
    assert table.tolist() == [0, 1, 2]
    assert fast(table, torch.tensor([1, 2]).cuda()).tolist() == [2, 1]


def test_torch_compile_serves_several_sizes(calls):
    model = small_network()
    fast = torch.compile(model, backend="faltung")
    for size in (6, 5, 6):
        model[0].bias.add_(1)
        x = image(size)
        assert_near(fast(x), on_cpu(model)(x.cpu()))
    assert [len(calls[name]) for name in ("compile", "forward")] == [2, 3]


def test_what_is_left_to_pytorch_runs_on_its_own_device():
    def partly(x, y):
        return torch.special.bessel_j0(x * 2) + (torch.rand(4) + torch.special.bessel_j1(y + 1)).cuda()

    def seeded(function):
        torch.manual_seed(1)
        return function(torch.randn(4).cuda(), torch.randn(4))

    with pytest.warns(faltung.FallbackWarning, match="bessel_j0"):
        assert_like_eager(seeded(torch.compile(partly, backend="faltung")), seeded(partly))
