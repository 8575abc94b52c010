"""Machine code is kept by kernel. A kernel that is compiled leaves a new file in the cache."""

import os
import subprocess

import numpy as np
import pytest
from small_models import FUNCTIONS, elementwise, objects_in

X = np.linspace(0.5, 2, 40, dtype=np.float32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def check(command, assert_close):
    def run(*ops):
        for op, got in zip(ops, command.run(elementwise(*ops), [X]), strict=True):
            assert_close(got, FUNCTIONS[op](X), label=op)

    return run


def test_a_second_model_compiles_only_its_own_kernels(check, cache):
    check("tanh", "sine", "sqrt")
    first = objects_in(cache)
    assert len(first) == 3 + 1  # The host functions are one more.
    check("sqrt", "log", "tanh")
    second = objects_in(cache)
    assert len(second) == len(first) + 1 and second.items() > first.items()
    check("log", "sine", "tanh")
    assert objects_in(cache) == second


def test_a_model_keeps_its_own_places(command, cache):
    command.inspect(elementwise("tanh", file="first.py"))
    known = objects_in(cache)
    model = command.write("model.mlir", elementwise("tanh", file="second.py"))
    assert b"first.py" not in command("compile", model, "-o", "-", text=False).stdout
    (layer,) = command.inspect(model.read_text())["layers"]
    assert layer["location"].startswith("second.py:1")
    assert objects_in(cache) == known


def test_code_serves_only_its_cpu_and_its_verification(command, cache):
    for count, (cpu, verify) in enumerate([("x86-64-v2", "1"), ("aarch64", "1"), ("aarch64", "0")], start=1):
        model = command.write("model.mlir", elementwise("tanh"))
        command("inspect", model, "--cpu", cpu, env={"FALTUNG_VERIFY": verify})
        assert len(objects_in(cache)) == 2 * count


def test_the_bytes_depend_on_neither_the_cache_nor_the_threads(command):
    def layers(*channels):
        arguments, body, results = [], [], []
        for n in channels:
            x, w, y = f"tensor<1x{n}x20x20xf32>", f"tensor<{n}x{n}x3x3xf32>", f"tensor<1x{n}x18x18xf32>"
            arguments.append(f"%x{n}: {x}, %w{n}: {w}")
            results.append(y)
            body.append(
                f"%y{n} = stablehlo.convolution(%x{n}, %w{n})"
                " dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}"
                f" {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({x}, {w}) -> {y}"
            )
        types = ", ".join(results)
        body.append(f"return {', '.join(f'%y{n}' for n in channels)} : {types}")
        return f"func.func @main({', '.join(arguments)}) -> ({types}) {{ {' '.join(body)} }}"

    def compile_model(module, *flags, **options):
        command.write("model.mlir", module)
        return command("compile", "model.mlir", "-o", "-", *flags, text=False, **options).stdout

    def keep_one_core():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])

    model = layers(3, 32, 48, 64)
    alone = compile_model(model, "--no-cache", preexec_fn=keep_one_core)
    assert compile_model(model, "--no-cache") == alone
    compile_model(layers(64, 5, 3))
    assert compile_model(model) == alone


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[:-1] + bytes([whole[-1] ^ 1]), lambda whole: whole[:-9], lambda _: b""],
    ids=["changed", "cut", "empty"],
)
def test_damaged_parts_are_made_again(check, cache, damage):
    check("tanh", "sine")
    parts = {path: path.read_bytes() for path in cache.glob("*.faltung-part")}
    for path, whole in parts.items():
        path.write_bytes(damage(whole))
    check("sine", "tanh")
    assert parts and {path: path.read_bytes() for path in parts} == parts


def test_parts_that_others_could_have_written_are_not_run(check, cache):
    check("tanh")
    (tanh,) = (path for path in objects_in(cache) if b".entry" in path.read_bytes())
    whole = tanh.read_bytes()
    check("sqrt")
    (sqrt,) = (path for path in objects_in(cache) if b".entry" in path.read_bytes() and path != tanh)
    tanh.write_bytes(sqrt.read_bytes())
    tanh.chmod(0o666)
    check("tanh", "sqrt")
    assert (tanh.read_bytes(), tanh.stat().st_mode & 0o777) == (whole, 0o600)


def test_processes_share_kernels(command, cache, assert_close):
    np.save(command.folder / "x.npy", X)
    models = [[op for op in FUNCTIONS if op != absent] for absent in FUNCTIONS]
    processes = []
    for i, ops in enumerate(models):
        model = command.write(f"{i}.mlir", elementwise(*ops))
        line = [command.path, "run", model, "-i", "x.npy", "-o", f"{i}.npz"]
        processes.append(subprocess.Popen(line, cwd=command.folder, stderr=subprocess.PIPE))
    for i, (process, ops) in enumerate(zip(processes, models, strict=True)):
        assert (process.communicate()[1], process.returncode) == (b"", 0)
        with np.load(command.folder / f"{i}.npz") as results:
            for j, op in enumerate(ops):
                assert_close(results[f"result{j}"], FUNCTIONS[op](X))
    assert len(objects_in(cache)) == len(FUNCTIONS) + 1
