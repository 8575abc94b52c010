"""Fixtures that drive the built `faltung` command, and the references that it is checked against."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FALTUNG_BUILD_DIR", ROOT / "build")).resolve()

# Triton reads this when it is first imported. With 0, the Triton target's tests run on a GPU.
os.environ.setdefault("TRITON_INTERPRET", "1")

# The largest max|got - want| / max|want| of one layer. Other element types must be equal.
TOLERANCES = {
    "float64": 1e-10,
    "float32": 1e-4,
    "float16": 2e-3,
    "bfloat16": 1e-2,
    "complex64": 1e-4,
    "complex128": 1e-10,
}

MEASURE_CHILD = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Command:
    """The `faltung` command, run in a folder of its own."""

    path = BUILD / "bin" / "faltung"

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, env=None, **options):
        """Runs it, checks its exit status, and returns the finished process."""
        options = {"stdout": subprocess.PIPE, "text": True, "timeout": 300, **options}
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stderr=subprocess.PIPE,
            check=False,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    def resident_bytes(self, *arguments):
        """The most memory that it takes, above that for printing its version."""

        def measure(*arguments):
            # A child starts with its parent's peak, so a small process in between does the measuring.
            command = [sys.executable, "-S", "-c", MEASURE_CHILD, self.path, *map(str, arguments)]
            return 1024 * int(subprocess.check_output(command, cwd=self.folder))

        # Fewer pages of the libraries are mapped ahead, by up to 7 MB, while another process maps them too.
        return measure(*arguments) - max(measure("--version") for _ in range(5))

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, module, inputs=(), *flags):
        """The results of a module, given as text or bytes, on arrays in the order of its arguments."""
        if len(inputs):
            np.savez(self.folder / "inputs.npz", **{f"arg{i}": x for i, x in enumerate(inputs)})
            flags = (*flags, "--input", "inputs.npz")
        self("run", self.write("model.mlir", module).name, "--output", "results.npz", *flags)
        with np.load(self.folder / "results.npz") as results:
            return [restore_bfloat16(results[f"result{i}"]) for i in range(len(results))]

    def inspect(self, module, *flags):
        """What `inspect --json` says of a module."""
        return json.loads(self("inspect", self.write("model.mlir", module).name, "--json", *flags).stdout)


def restore_bfloat16(array):
    """NumPy stores bfloat16 as two raw bytes."""
    if array.dtype.kind != "V":
        return array
    import ml_dtypes

    return array.view(ml_dtypes.bfloat16)


def measure_error(got, want):
    """max|got - want| / max|want|, and infinite unless infinities and NaNs agree."""
    wide = np.complex128 if np.iscomplexobj(want) else np.float64
    got, want = np.asarray(got).astype(wide), np.asarray(want).astype(wide)
    assert got.shape == want.shape
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True) or not np.isfinite(got[finite]).all():
        return np.inf
    error = np.abs(got[finite] - want[finite]).max(initial=0)
    scale = np.abs(want[finite]).max(initial=0)
    return 0.0 if error == 0 else error / scale if scale else np.inf


@pytest.fixture(scope="session", autouse=True)
def compiler_environment(tmp_path_factory):
    """A compile cache of the session's own, and the IR verified after every pass."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALTUNG_VERIFY", "1")
        patch.setenv("FALTUNG_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def build_folder():
    return BUILD


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def run_module(command):
    """run_module(module, inputs, *flags) gives the list of results."""
    return command.run


@pytest.fixture
def run_triton(command):
    """The same through a Triton program. See `triton_programs.Runner`."""
    from triton_programs import Runner

    return Runner(command)


@pytest.fixture(params=["cpu", "triton"])
def run_on_each_target(request):
    return request.getfixturevalue({"cpu": "run_module", "triton": "run_triton"}[request.param])


@pytest.fixture(scope="session")
def run_xla():
    """run_xla(module, inputs, **xla_flags) gives XLA's list of results."""
    import jax
    from jax.extend.backend import get_backend, get_compile_options

    def run(module, inputs=(), **flags):
        backend, options = get_backend("cpu"), get_compile_options(1, 1, env_options_overrides=flags)
        with jax.enable_x64(True):
            program = backend.compile_and_load(module, backend.devices()[:1], options)
            return [np.asarray(y) for y in program.execute([jax.device_put(x) for x in inputs])]

    return run


@pytest.fixture(scope="session")
def relative_error():
    return measure_error


@pytest.fixture(scope="session")
def assert_close():
    """assert_close(got, want, tolerance=None, label="") judges by the type of `got`; `want` may be wider."""

    def check(got, want, tolerance=None, label=""):
        assert got.shape == np.shape(want), label
        if got.dtype.name not in TOLERANCES:
            np.testing.assert_array_equal(got, want, err_msg=str(label))
            return
        error = measure_error(got, want)
        assert error <= (TOLERANCES[got.dtype.name] if tolerance is None else tolerance), (
            f"{label}: {error:.3g}"
        )

    return check
