"""Models from StableHLO and from files, called with NumPy arrays."""

import inspect
import os
import pickle
import resource
import shutil
import signal
import subprocess
import sys
import threading
import warnings
from functools import partial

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
        "target must be 'cpu', 'ttnn', 'onnx' or 'triton'": lambda: faltung.compile(AFFINE, target="gpu"),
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


def test_options_are_those_of_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    faltung.compile(AFFINE, no_cache=True, memory_limit=2**30, cpu=None).save(tmp_path / "model.faltung")
    assert not (tmp_path / "cache").exists()
    with pytest.raises(TypeError, match=r"unknown option thread; there are threads, math, memory_limit"):
        faltung.compile(AFFINE, thread=None)
    # The first compilation of a function is its first call, and mistakes do not wait for that.
    with pytest.raises(faltung.Error, match="conv3d is for the target 'ttnn', not 'cpu'"):
        faltung.compile(lambda x: x, conv3d="native")
    for take in (partial(faltung.compile, AFFINE), partial(faltung.load, tmp_path / "model.faltung")):
        with pytest.raises(faltung.Error, match=r"^memory_limit must be a size such as .*, not 'much'"):
            take(memory_limit="much")
        take(memory_limit="1.5 GiB")


def test_the_typed_keywords_are_all_of_the_compilers_options():
    with pytest.raises(faltung.Error) as listing:
        faltung.native.compiler.check_options({"?": None})
    options = set(str(listing.value).split("there are ")[1].split(", "))
    keywords = faltung.options.Keywords.__annotations__.keys()
    options -= {f"stream_{name}" for name in inspect.signature(faltung.stream).parameters}
    assert options - inspect.signature(faltung.compile).parameters.keys() == keywords
    assert all(f"{name}=" in faltung.compile.__doc__ for name in keywords)
    for name in ("memory-limit", "entry"):
        with pytest.raises(TypeError, match=f"unknown option {name}"):
            faltung.options.Options.from_keywords({name: "1G"})


def two_layers():
    b = faltung.Builder()
    x, first, second = b.input("f32", [], "x"), b.parameter("f32", [], "a.w"), b.parameter("f32", [], "b.w")
    return b.finish(x * first + second)


def test_weights_are_given_whole_or_replaced_by_name(tmp_path):
    one, two, three = np.float32([1, 2, 3])
    with pytest.raises(faltung.Error, match=r"must hold all of the model's, but lacks b.w: f32\[\]"):
        faltung.compile(two_layers(), weights={"a.w": one})
    path = tmp_path / "model.faltung"
    faltung.compile(two_layers(), weights={"a.w": one, "b.w": one}).save(path)
    for weights in ({}, {"a.w": two}):
        with pytest.raises(faltung.Error, match=r"lacks .*b.w"):
            faltung.load(path, weights=weights)
    with pytest.raises(faltung.Error, match=r"lacks b.w.*\nnote: no weight is named b.v"):
        faltung.load(path, weights={"a.w": two, "b.v": two})

    checkpoint = {"a.w": two, "b.w": three, "norm.num_batches_tracked": np.int64(7)}
    with warnings.catch_warnings(action="error"):
        model = faltung.load(path, weights=checkpoint)
    with pytest.warns(UserWarning, match=r"has no weight named c.w$"):
        assert faltung.load(path, weights=checkpoint | {"c.w": one})(three) == 9
    assert model.with_weights({"b.w": one})(three) == 7 and model(three) == 9
    assert faltung.load(path).with_weights({"b.w": two})(three) == 5
    with pytest.raises(faltung.Error, match=r"no weight 'b.v'"):
        model.with_weights({"b.v": one})


def test_a_checkpoint_need_not_hold_stored_constants(tmp_path):
    one, two = np.float32([1, 2])
    b = faltung.Builder()
    x, w, table = b.input("f32", [], "x"), b.parameter("f32", [], "a.w"), b.parameter("f32", [], "table")
    b.mark_constant(table)
    with pytest.raises(faltung.Error, match="the value is not an argument"):
        b.mark_constant(x * w)
    module = b.finish(x * w + table)
    with pytest.raises(faltung.Error, match="lacks table"):
        faltung.compile(module, weights={"a.w": one})
    model = faltung.compile(module, weights={"a.w": one, "table": one})
    model.save(tmp_path / "model.faltung")
    assert faltung.load(tmp_path / "model.faltung", weights={"a.w": two})(two) == 5


@pytest.mark.parametrize("temporary_folder", ["tmp", "absent"])
@pytest.mark.parametrize("is_bound", [False, True])
def test_a_loaded_model_stays_as_it_was_loaded(tmp_path, monkeypatch, temporary_folder, is_bound):
    b, size = faltung.Builder(), 2**21
    module = b.finish(b.input("f32", [size], "x") + b.parameter("f32", [size], "w"))
    ones, path = np.ones(size, np.float32), tmp_path / "model.faltung"
    faltung.compile(module, weights={"w": ones}).save(path)
    faltung.compile(module, weights={"w": -ones}).save(tmp_path / "other.faltung")
    saved = path.read_bytes()
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / temporary_folder))

    for change in (lambda: shutil.copyfile(tmp_path / "other.faltung", path), lambda: os.truncate(path, 0)):
        path.write_bytes(saved)
        model = faltung.load(path)
        if is_bound:
            model(ones)
        change()
        assert (model(ones) == 2).all()
        model.save(path)
        assert path.read_bytes() == saved
    assert not os.listdir(tmp_path / "tmp")


def test_a_copy_in_memory_counts_towards_the_limit(tmp_path, monkeypatch):
    b, size = faltung.Builder(), 2**20
    module = b.finish(b.parameter("f32", [size], "w"))
    faltung.compile(module, weights={"w": np.ones(size, np.float32)}).save(tmp_path / "model.faltung")
    faltung.compile(module, memory_limit="10M")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with pytest.raises(MemoryError, match=r"needs 12\.\d MiB"):
        faltung.load(tmp_path / "model.faltung", memory_limit="10M")


@pytest.mark.parametrize("target", ["cpu", "ttnn"])
def test_a_save_that_fails_leaves_the_earlier_file(tmp_path, target):
    saved = faltung.compile(two_layers(), target=target)
    path = tmp_path / "saved"
    path.write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(faltung.FileError, match="File too large"):
            saved.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "earlier" and os.listdir(tmp_path) == ["saved"]
    saved.save(path)
    assert path.stat().st_size > 100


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


def test_a_child_compiles_whatever_other_threads_were_doing_at_the_fork(build_folder):
    """In a new process, so that forks also meet what LLVM sets up when it is first used."""
    script = """
import faltung, numpy as np, os, signal, threading, time
def add(n):
    b = faltung.Builder()
    return faltung.compile(b.finish(b.input("i32", []) + n))(np.int32(1))
def keep_compiling():
    while not done.is_set():
        assert add(1) == 2
done = threading.Event()
faltung.Builder()
threads = [threading.Thread(target=keep_compiling) for _ in range(2)]
for thread in threads:
    thread.start()
for n in range(10):
    time.sleep(n / 500)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(int(add(n) != n + 1))
    if status := os.waitpid(child, 0)[1]:
        break
done.set()
print(status)
"""
    environment = os.environ | {"PYTHONPATH": str(build_folder / "python"), "FALTUNG_CACHE_SIZE": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=300) == b"0\n"


@pytest.mark.parametrize("work", ["faltung.compile(text)", "model(np.int32(2))"])
def test_python_exits_while_a_daemon_thread_is_without_the_gil(work, build_folder):
    script = f"""
import faltung, numpy as np, sys, threading, time
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
text, started = sys.argv[1], threading.Event()
model, sys.slow_exit = faltung.compile(text), SlowExit()
def keep_working():
    while True:
        {work}
        started.set()
threading.Thread(target=keep_working, daemon=True).start()
started.wait()
"""
    environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
    assert subprocess.call([sys.executable, "-c", script, SPIN], env=environment, timeout=60) == 0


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
