"""Models from StableHLO and from files, called with NumPy arrays."""

import os
import pickle
import signal
import subprocess
import sys
import threading

import faltung
import numpy as np
import pytest

AFFINE = """
func.func @main(%x: tensor<2x3xf32> loc("x"), %w: tensor<2x3xf32> loc("w"), %n: tensor<i8> loc("n"))
    -> (tensor<2x3xf32>, tensor<2x3xbf16>) {
  %0 = stablehlo.exponential %w : tensor<2x3xf32>
  %1 = stablehlo.multiply %x, %0 : tensor<2x3xf32>
  %2 = stablehlo.convert %x : (tensor<2x3xf32>) -> tensor<2x3xbf16>
  return %1, %2 : tensor<2x3xf32>, tensor<2x3xbf16>
}
"""
TYPES = "main=input,parameter,input"
# Goes round until its argument, squared each time, is no longer 1.
SPIN = """
func.func @main(%start: tensor<i32>) -> tensor<i32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.while(%x = %start) : tensor<i32> cond {
    %1 = stablehlo.compare EQ, %x, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.multiply %x, %x : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }
  return %0 : tensor<i32>
}
"""
X, W = np.random.default_rng(0).standard_normal((2, 2, 3), np.float32)
N = np.int8(0)


@pytest.fixture
def model():
    return faltung.compile(AFFINE, argument_types=TYPES, weights={"w": W})


def test_inputs_in_any_form(model, assert_close):
    misaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 3)
    for x in (X, np.asfortranarray(X), X.astype(">f4"), misaligned):
        product, rounded = model(x, n=N)
        assert_close(product, X * np.exp(W))
        assert_close(rounded, X)
    with pytest.warns(UserWarning, match=r"takes x: f32\[2,3\], but got f64\[2,3\], which was converted"):
        assert np.array_equal(model(X.astype(np.float64), N)[0], product)


def test_mistakes_are_exceptions(model, tmp_path):
    (tmp_path / "junk").write_bytes(b"junk")
    mistakes = {
        r"takes x: f32\[2,3\], but got f32\[3,2\]": lambda: model(X.T, N),
        "whose values do not fit": lambda: model(X, 300),
        "once each, but got 1 values": lambda: model(X),
        "once each, but got 3 values": lambda: model(X, N, x=X),
        "no input 'w'; it has x, n": lambda: model(X, w=W),
        r"no weight was given for argument 1 \(w\)": lambda: faltung.compile(AFFINE, argument_types=TYPES)(
            X, N
        ),
        "math must be 'fast' or 'strict'": lambda: faltung.compile(AFFINE, math="quick"),
        "threads must be a positive integer": lambda: faltung.compile(AFFINE, threads=0),
        "target must be 'cpu' or 'ttnn'": lambda: faltung.compile(AFFINE, target="gpu"),
        "a int is not a model": lambda: faltung.compile(3),
        r"model:2:\d+: error": lambda: faltung.compile("\nfunc.func @main( {"),
        "junk": lambda: faltung.load(tmp_path / "junk"),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(faltung.Error, match=message):
            mistake()
    with pytest.raises(OSError, match="No such file"):
        faltung.load(tmp_path / "absent")
    with pytest.raises(MemoryError, match="limit"):
        faltung.compile(AFFINE, memory_limit="1K")


def test_a_false_check_raises_live_loaded_and_unpickled(tmp_path):
    b = faltung.Builder()
    i = b.input("i32", [], "i")
    with b.at("net.py", 7):
        b.check(b.compare("LT", i, 5), "out of range", "index")
        b.check(b.compare("GT", i, 0), "not positive", "value")
    live = faltung.compile(b.finish(i * i, names=["square"]))
    live.save(tmp_path / "checked.faltung")
    for model in (live, faltung.load(tmp_path / "checked.faltung"), pickle.loads(pickle.dumps(live))):
        assert [result.name for result in model.results] == ["square"]
        for value, kind, message in [(5, IndexError, "out of range"), (0, RuntimeError, "not positive")]:
            with pytest.raises(kind, match=rf"^net\.py:7: {message}$") as raised:
                model(np.int32(value))
            assert isinstance(raised.value, faltung.Error)
        assert model(np.int32(3)) == 9


def test_save_writes_what_the_command_does(command):
    path = command.write("model.mlir", AFFINE)
    np.savez(command.folder / "weights.npz", w=W)
    command("compile", path, "--argument-types", TYPES, "--weights", "weights.npz", "-o", "theirs")
    faltung.compile(path, argument_types=TYPES, weights={"w": W}).save(command.folder / "ours")
    assert (command.folder / "ours").read_bytes() == (command.folder / "theirs").read_bytes()


def test_loading_needs_numpy_alone(model, tmp_path, build_folder):
    model.save(tmp_path / "model.faltung")
    script = """
import sys
sys.modules.update(torch=None, jax=None, ml_dtypes=None)
import faltung, numpy as np
model = faltung.load(sys.argv[1], weights={"w": np.zeros((2, 3), "f4")})
product, rounded = model(np.ones((2, 3), "f4"), np.int8(0))
print(product.sum(), rounded.dtype, "libLLVM" in open("/proc/self/maps").read())
"""
    environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
    output = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "model.faltung"], env=environment
    )
    assert output.split() == [b"6.0", b"|V2", b"False"]


def test_compiling_leaves_the_signal_handlers_alone(build_folder):
    script = """
import faltung, signal, sys
def caught():
    (mask,) = (line.split()[1] for line in open("/proc/self/status") if line.startswith("SigCgt"))
    return int(mask, 16) % 2**31  # glibc takes signal 33 for itself when the first thread starts.
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
before = caught()
faltung.compile(sys.argv[1])
signal.raise_signal(signal.SIGUSR1)
print(caught() == before)
"""
    environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
    module = SPIN.replace("dense<1>", "dense<12345>")  # Not in the cache.
    output = subprocess.check_output([sys.executable, "-c", script, module], env=environment)
    assert output.split() == [b"handled", b"True"]


def test_a_pickle_outlives_its_file(model, tmp_path):
    model.save(tmp_path / "model.faltung")
    pickled = pickle.dumps(faltung.load(tmp_path / "model.faltung"))
    (tmp_path / "model.faltung").unlink()
    assert np.array_equal(pickle.loads(pickled)(X, N)[0], model(X, N)[0])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs_and_compiles(model):
    want = model(X, N)[0]
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            os._exit(
                0 if np.array_equal(model(X, N)[0], want) and faltung.compile(SPIN)(np.int32(2)) == 2 else 1
            )
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_ctrl_c_stops_a_run_that_has_released_the_gil():
    spin, interrupts = faltung.compile(SPIN), []

    def handler(number, frame):
        """Lets the first interrupt pass, after which the run must go on."""
        interrupts.append(number)
        if len(interrupts) == 2:
            raise KeyboardInterrupt
        interrupt_soon()

    def interrupt_soon():
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()

    previous = signal.signal(signal.SIGINT, handler)
    try:
        interrupt_soon()
        with pytest.raises(KeyboardInterrupt):
            spin(np.int32(1))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(interrupts) == 2 and spin(np.int32(3)) == 3
