"""Streams from StableHLO, with the command and with NumPy alone."""

import json
import subprocess
import sys

import faltung
import numpy as np
import pytest
from small_models import save_smoother, smooth


@pytest.fixture
def weight(command):
    weight = save_smoother(command)
    command("compile", "smoother.mlir", "-w", "weights.npz", "--stream-axis", 2, "-o", "s.faltung")
    return weight


def save_input(command, length):
    x = np.random.default_rng(length).standard_normal((1, 2, length), np.float32)
    np.save(command.folder / "x.npy", x)
    return x


def test_run_takes_any_length(command, weight, assert_close):
    for length in (3, 4, 301):
        want = smooth(save_input(command, length), weight)
        np.save(command.folder / "want.npy", want.astype(np.float32))
        command("run", "s.faltung", "-i", "x.npy", "-o", "y.npy", "--expect", "want.npy")
        assert_close(np.load(command.folder / "y.npy"), want)
    save_input(command, 9)
    assert (
        "result0 is f32[1,2,4], but"
        in command("run", "s.faltung", "-i", "x.npy", "--expect", "want.npy", status=1).stderr
    )
    save_input(command, 2)
    assert (
        "length 2 along axis 2, which the model does not take"
        in command("run", "s.faltung", "-i", "x.npy", status=1).stderr
    )


def test_the_cache_tells_streams_apart(command, weight):
    def slab_with(*flags):
        command("compile", "smoother.mlir", "-w", "weights.npz", *flags, "-o", "other.faltung")
        return json.loads(command("inspect", "other.faltung", "--json").stdout)["arguments"][1]["type"]

    for _ in range(2):
        assert slab_with() == "f32[1,2,16]"
        assert slab_with("--stream-axis", 2) == "f32[1,2,2]"
        assert slab_with("--stream-axis", 2, "--stream-slab", 5, "--stream-input", "x") == "f32[1,2,6]"
    assert faltung.load(command.folder / "other.faltung").slab == 6


def test_work_grows_only_with_the_length(command, weight):
    def flops_of(length):
        save_input(command, length)
        return json.loads(command("bench", "s.faltung", "-i", "x.npy", "--runs", 1, "--json").stdout)["flops"]

    first, second, third = map(flops_of, (100, 2100, 4100))
    assert second - first == third - second == 1000 * 2 * 5 * 2


def test_a_memory_limit_counts_the_whole_input_of_run(command, weight):
    limit = json.loads(command("inspect", "s.faltung", "--json").stdout)["memory"]["peak"] + 50_000
    save_input(command, 100)
    command("run", "s.faltung", "-i", "x.npy", "--memory-limit", limit)
    save_input(command, 100_000)
    assert (
        "memory limit" in command("run", "s.faltung", "-i", "x.npy", "--memory-limit", limit, status=1).stderr
    )


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--stream-axis", 3], 1, "argument 1 (x) is f32[1,2,16], which has no axis 3"),
        (["--stream-axis", 0], 1, "too short"),
        (["--stream-axis", 2, "--stream-input", "w"], 1, "no input 'w' to stream; it has x"),
        (["--stream-axis", 2, "--memory-limit", "1K"], 1, "1.00 KiB"),
        (["--stream-slab", 4], 2, "--stream-slab needs --stream-axis"),
        (["--stream-axis", 2, "--stream-slab", 0], 2, "--stream-slab must be a positive integer"),
        (["--stream-axis", 2, "--target", "ttnn"], 2, "its target cannot be 'ttnn'"),
    ],
)
def test_wrong_requests(command, flags, status, message):
    save_smoother(command)
    done = command("compile", "smoother.mlir", "-w", "weights.npz", *flags, "-o", "s.faltung", status=status)
    assert message in done.stderr


def test_a_compiled_model_does_not_become_a_stream(command, weight):
    done = command("compile", "s.faltung", "--stream-axis", 1, "-o", "t.faltung", status=1)
    assert "--stream-axis cannot apply" in done.stderr


def test_python_compiles_one_from_stablehlo(command, weight, assert_close):
    source, x = command.folder / "smoother.mlir", save_input(command, 40)
    stream = faltung.stream(source, axis=-1, weights={"w": weight}, argument_types="main=parameter,input")
    start = stream.push(x[..., :25])
    assert_close(stream.with_weights({"w": 2 * weight})(x), smooth(x, 2 * weight))
    assert_close(np.concatenate([start, stream.push(x[..., 25:]), stream.flush()], 2), smooth(x, weight))


@pytest.mark.uninstrumented
def test_a_loaded_stream_needs_only_numpy(command, weight, build_folder, assert_close):
    x = save_input(command, 33)
    script = """
import sys, faltung, numpy as np
stream = faltung.load("s.faltung")
pieces = [stream.push(chunk) for chunk in np.array_split(np.load("x.npy"), 7, stream.axis)]
np.save("y.npy", np.concatenate([*pieces, stream.flush()], stream.result_axes[0]))
assert not {"torch", "jax", "faltung._compiler"} & sys.modules.keys()
"""
    environment = {"PYTHONPATH": str(build_folder / "python")}
    subprocess.run([sys.executable, "-c", script], cwd=command.folder, env=environment, check=True)
    assert_close(np.load(command.folder / "y.npy"), smooth(x, weight))
