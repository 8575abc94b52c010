"""Compares many ops with XLA in one module, since each compilation has a fixed cost."""

import jax
import numpy as np
import pytest
from jax.extend.backend import get_backend, get_compile_options

TOLERANCE = {"float64": 1e-12, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def find_mismatch(got, want, slack):
    """Floats are compared one by one: relatively, or absolutely where they are below one."""
    if got.dtype.kind == "V":
        got = got.view(want.dtype)
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"got {got.dtype}{got.shape}, want {want.dtype}{want.shape}"
    limit = TOLERANCE.get(want.real.dtype.name)
    if limit is None:
        agrees = got == want
    else:
        got, want = (x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in (got, want))
        agrees = np.isclose(got, want, rtol=limit * slack, atol=limit * slack, equal_nan=True)
    if agrees.all():
        return None
    return f"at {np.argwhere(~agrees)[:4].tolist()} got {got[~agrees][:4]}, want {want[~agrees][:4]}"


@pytest.fixture(autouse=True)
def wide_types():
    with jax.enable_x64():
        yield


@pytest.fixture
def check_text(run_on_each_target):
    """Runs StableHLO text. `wanted` is what XLA gives, unless it is passed."""

    def check(text, inputs, names=None, slack=1, wanted=None, flags=()):
        if wanted is None:
            backend = get_backend("cpu")
            program = backend.compile_and_load(text, backend.devices()[:1], get_compile_options(1, 1))
            wanted = program.execute([jax.device_put(x) for x in inputs])
        got = run_on_each_target(text, inputs, *flags)
        results = zip(names or range(len(wanted)), got, wanted, strict=True)
        mismatches = [(name, find_mismatch(got, np.asarray(want), slack)) for name, got, want in results]
        report = "\n".join(f"{name}: {mismatch}" for name, mismatch in mismatches if mismatch)
        assert not report, report

    return check


@pytest.fixture
def check(check_text):
    """Takes {name: (JAX function, operands...)}. A `slack` of zero asks for equal values.

    `references` has NumPy functions for the cases in which XLA is not to be believed.
    """

    def check_cases(cases, slack=1, references=None, flags=()):
        operands = {name: case[1:] for name, case in cases.items()}
        run = jax.jit(
            lambda given: {name: cases[name][0](*given[name]) for name in cases},
            keep_unused=True,
        )
        lowered = run.lower(operands)
        wanted = lowered.compile()(operands)
        wanted |= {name: reference(*operands[name]) for name, reference in (references or {}).items()}
        paths, values = zip(*jax.tree.leaves_with_path(wanted), strict=True)
        names = [jax.tree_util.keystr(path) for path in paths]
        check_text(lowered.as_text(), jax.tree.leaves(operands), names, slack, values, flags)

    return check_cases
