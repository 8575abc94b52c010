"""The examples, and the C one against an installed copy of the runtime."""

import os
import platform
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from small_models import save_batched, save_dense, save_smoother, smooth

pytestmark = pytest.mark.uninstrumented

EXAMPLES = Path(__file__).parents[3] / "examples"


def output_of(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(build_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", build_folder, "--prefix", folder, "--component", "runtime")
    return folder


@pytest.fixture(scope="module")
def built_with_pkg_config(prefix):
    (description,) = prefix.rglob("faltung-runtime.pc")
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", description))
    strictly = ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{description.parents[1]}"]
    output_of("cc", EXAMPLES / "c/run_model.c", *flags, *strictly, "-o", prefix / "run_model")
    return prefix / "run_model"


@pytest.fixture(scope="module")
def built_with_cmake(prefix):
    output_of(
        "cmake", "-GNinja", "-S", EXAMPLES / "c", "-B", prefix / "example", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    output_of("cmake", "--build", prefix / "example")
    return prefix / "example/run_model"


def test_the_library_is_small_and_stands_alone(prefix):
    (library,) = prefix.rglob("libfaltung_runtime.so")
    assert library.stat().st_size < 2_000_000
    assert not re.search("LLVM|MLIR|python", output_of("ldd", library))
    exported = set(output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())
    header = (prefix / "include/faltung/runtime.h").read_text()
    assert exported == set(re.findall(r"FALTUNG_API [^(]*?(faltung_\w+)\(", header))


@pytest.mark.parametrize("build", ["built_with_cmake", "built_with_pkg_config"])
def test_the_c_example_runs_the_demo(command, assert_close, request, build):
    folder, demo = command.folder, EXAMPLES / "classify_volume"
    output_of(sys.executable, demo / "make_data.py", folder)
    command("compile", demo / "model.mlir", "--weights", "weights.npz", "-o", "m.faltung")
    np.load(folder / "volume.npy").tofile(folder / "x.raw")
    output_of(request.getfixturevalue(build), "m.faltung", "x.raw", "y.raw", cwd=folder)
    assert_close(np.fromfile(folder / "y.raw", np.float32), np.load(folder / "expected.npy")[0])


def test_a_stream_from_c_takes_no_more_memory_for_a_longer_input(command, built_with_cmake, assert_close):
    """A frame has 4 KiB, so whatever was kept of each would show."""
    weight = save_smoother(command, channels=1024)
    command("compile", "smoother.mlir", "-w", "weights.npz", "--stream-axis", -1, "-o", "s.faltung")
    words = ["time", "--format=%M", "--output=peak", built_with_cmake.with_name("run_stream"), "s.faltung"]
    peaks = []
    for length in (50, 5000):
        x = np.random.default_rng(length).standard_normal((1, 1024, length), np.float32)
        done = subprocess.run(words, input=x.T.tobytes(), cwd=command.folder, capture_output=True, check=True)
        assert_close(np.frombuffer(done.stdout, np.float32).reshape(-1, 1024, 1).T, smooth(x, weight))
        peaks.append(int((command.folder / "peak").read_text()))
    assert peaks[1] < peaks[0] + 512


def test_the_c_example_chooses_a_size(command, built_with_pkg_config, assert_close):
    weight = save_batched(command)
    command(
        "compile", "batched.mlir", "-w", "weights.npz", "--shape=x=1x16", "--shape=x=3x16", "-o", "m.faltung"
    )
    x = np.random.default_rng(0).standard_normal((3, 16), np.float32)
    x.tofile(command.folder / "x.raw")
    output_of(built_with_pkg_config, "m.faltung", "x.raw", "3x16", "y.raw", cwd=command.folder)
    assert_close(np.fromfile(command.folder / "y.raw", np.float32).reshape(3, 24), x @ weight.T)


@pytest.mark.parametrize("batches", [[64], [62, 63, 64]])
def test_the_predicted_peak_is_what_the_c_example_takes(command, built_with_pkg_config, batches):
    """Eight dense layers of 16 MiB each, whose packed forms must replace them, once for all sizes."""
    x, w = "tensor<?x2048xf32>", "tensor<2048x2048xf32>"
    arguments = "".join(f", %w{i}: {w}" for i in range(8))
    layers = "".join(
        f"%x{i + 1} = stablehlo.dot_general %x{i}, %w{i}, contracting_dims = [1] x [1] : ({x}, {w}) -> {x}\n"
        for i in range(8)
    )
    command.write("m.mlir", f"func.func @main(%x0: {x}{arguments}) -> {x} {{\n{layers}return %x8 : {x}\n}}")
    np.savez(
        command.folder / "w.npz", **{f"arg{i + 1}": np.zeros((2048, 2048), np.float32) for i in range(8)}
    )
    shapes = [f"--shape=arg0={batch}x2048" for batch in batches]
    command("compile", "m.mlir", "-w", "w.npz", *shapes, "-o", "m.faltung")
    command.write("x.raw", bytes(64 * 2048 * 4))

    # A child's peak starts from its parent's, so a small program has to be the one that asks.
    words = ["time", "--format=%M", "--output=peak", built_with_pkg_config, "m.faltung", "x.raw"]
    words += ["64x2048", os.devnull] if len(batches) > 1 else [os.devnull]
    predicted = int(re.search(r"peak memory (\d+)", output_of(*words, cwd=command.folder))[1])
    assert predicted < 1.25 * 8 * 2**24
    assert int((command.folder / "peak").read_text()) * 1024 == pytest.approx(predicted, rel=0.1)
    for name in ("w.npz", "m.faltung"):
        (command.folder / name).unlink()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates older x86-64 CPUs")
def test_older_cpus_get_their_own_code_or_a_clear_refusal(command, built_with_pkg_config, assert_close):
    _, x, want = save_dense(command)
    x.tofile(command.folder / "x.raw")

    def run_on(cpu):
        words = ["qemu-x86_64", "-cpu", cpu, built_with_pkg_config, "m.faltung", "x.raw", "y.raw"]
        return subprocess.run(words, cwd=command.folder, capture_output=True, text=True, check=False)

    command(
        "compile",
        "dense.mlir",
        "-w",
        "weights.npz",
        "--cpu",
        "x86-64-v4,x86-64-v2,x86-64-v3",
        "-o",
        "m.faltung",
    )
    for cpu, level in [("Nehalem", "x86-64-v2"), ("Haswell", "x86-64-v3")]:
        assert f"code for {level}" in run_on(cpu).stdout
        assert_close(np.fromfile(command.folder / "y.raw", np.float32).reshape(want.shape), want)
        (command.folder / "y.raw").unlink()
    refusal = run_on("core2duo")
    assert refusal.returncode == 1
    assert re.search(r"x86-64-v2 needs .*sse4\.2.*which this CPU lacks", refusal.stderr)
