"""What takes a CUDA model without running it, and what refuses one."""

import ctypes
import runpy
import sys

import faltung
import host_kernels
import onnxruntime
import pytest
import torch

from support import assert_like_eager, assert_near, image, on_cpu, small_network


def test_the_program_and_onnx_are_written_from_a_cuda_model(tmp_path):
    model, x = small_network(), image()
    want = on_cpu(model)(x.cpu())
    program = faltung.compile(model, x, target="triton")
    assert program.weights.keys() == faltung.export(on_cpu(model), x.cpu()).weights.keys()
    assert "def forward(" in program.text

    faltung.compile(model, x, target="onnx").save(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (got,) = session.run(None, {session.get_inputs()[0].name: x.cpu().numpy()})
    assert_near(torch.from_numpy(got), want)


def test_a_program_times_its_layers_once_and_keeps_to_its_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    model, x = small_network(), image()
    exported = faltung.compile(model, x, target="triton")
    exported.save(tmp_path / "model.py")
    program = runpy.run_path(tmp_path / "model.py")
    program["prepare"].__globals__["TIMES_LAYERS"] = True
    prepared = program["prepare"](exported.weights, "cuda")
    assert_near(program["forward"](prepared, [x], "cuda"), on_cpu(model)(x.cpu()))

    (ranking,) = (path for path in tmp_path.glob("*/*library"))
    unplanned = dict(map(int, line.split()) for line in ranking.read_text().splitlines())
    assert unplanned[0] == 0 and unplanned[max(unplanned)] >= x.nbytes
    with pytest.raises(ValueError, match="prepared for cuda:0, not for cuda:1"):
        program["forward"](prepared, [x], "cuda:1")


def test_saving_and_streams_point_to_the_program(tmp_path):
    model, x = small_network(), image()
    fast = faltung.compile(model, x)
    for use in (lambda: fast.save(tmp_path / "model"), fast.report, lambda: faltung.stream(model, x, axis=2)):
        with pytest.raises(faltung.UnsupportedError, match=r'a model on cuda:0 cannot be .*target="triton"'):
            use()
    with pytest.raises(
        faltung.UnsupportedError, match="a stream runs on the CPU, but this tensor is on cuda:0"
    ):
        faltung.stream(torch.neg, x.cpu(), axis=2).push(x)


def test_a_call_has_one_gpu():
    def spread(x):
        return (x + 1).to("cuda:1") * 2

    x, message = image(), "tensors on cuda:0 and cuda:1"
    with pytest.raises(faltung.UnsupportedError, match=message):
        faltung.compile(spread, x)
    with pytest.warns(faltung.FallbackWarning, match=message):
        assert_like_eager(torch.compile(spread, backend="faltung")(x), spread(x))


def test_a_missing_triton_is_named(monkeypatch):
    compiled = torch.compile(lambda x: x + 1, backend="faltung", dynamic=True)
    compiled(image(5))
    monkeypatch.setitem(sys.modules, "triton", None)
    for fast in (faltung.compile(torch.neg), compiled):
        with pytest.raises(faltung.Error, match=r"(?s)CUDA tensors need Triton.*faltung\[gpu\]"):
            fast(image())


def test_the_cpus_options_are_refused():
    with pytest.raises(faltung.Error, match="cores"):
        faltung.compile(torch.neg, image(), cores=4)


def test_a_cuda_graph_is_refused():
    fast, x = faltung.compile(torch.neg), image()
    fast(x)
    host_kernels.setting("is_capturing", ctypes.c_int).value = 1
    with pytest.raises(faltung.Error, match="cannot be captured in a CUDA graph"):
        fast(x)
