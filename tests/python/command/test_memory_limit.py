"""A model that passes the memory limit is streamed until it fits."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest

MIB = 2**20
CHANNELS = 16


def chain(rows, channels=CHANNELS, columns=32, layers=3):
    """From one channel to one, with wide layers in between. Layer i is at net.py:1i."""
    widths = [1, *[channels] * layers, 1]
    values = [f"tensor<1x{rows}x{columns}x{width}xf32>" for width in widths]
    filters = [f"tensor<3x3x{a}x{b}xf32>" for a, b in pairwise(widths)]
    weights = [f'%w{i}: {type_} {{faltung.argument_type = "parameter"}}' for i, type_ in enumerate(filters)]
    body = [
        f"""%c{i} = stablehlo.convolution(%x{i}, %w{i}) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
              window = {{pad = [[1, 1], [1, 1]]}}
              {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
              : ({values[i]}, {type_}) -> {values[i + 1]} loc("net.py":1{i}:1)
            %x{i + 1} = stablehlo.tanh %c{i} : {values[i + 1]}"""
        for i, type_ in enumerate(filters)
    ]
    return f"""func.func @main(%x0: {values[0]}, {", ".join(weights)}) -> {values[-1]} {{
        {" ".join(body)}
        return %x{len(filters)} : {values[-1]}
    }}"""


def draw(module):
    shapes = re.findall(r"%[xw]\d: tensor<([\dx]+)xf32>", module)
    rng = np.random.default_rng(0)
    return [rng.standard_normal([*map(int, shape.split("x"))], np.float32) / 8 for shape in shapes]


def regions_of(report):
    return [entry for entry in report["streaming"] if entry["kind"] == "region"]


def smallest_limit_in(message):
    return re.search(r"the smallest memory limit that works is (\S+)", message)[1]


LONG = chain(4000)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: len(list((tmp_path / "cache").glob("*.faltung-cache")))


def test_a_model_is_streamed_to_fit(command, run_xla, assert_close):
    inputs, limit = draw(LONG), ("--memory-limit", "4M", "--threads", 2)
    assert command.inspect(LONG)["memory"]["peak"] > 12 * MIB
    report = command.inspect(LONG, *limit)
    assert regions_of(report) and report["memory"]["peak"] <= 4 * MIB
    assert_close(command.run(LONG, inputs, *limit)[0], run_xla(LONG, inputs)[0])
    bench = json.loads(command("bench", "model.mlir", *limit, "--runs", 1, "--json").stdout)
    assert bench["peak_memory_bytes"] == report["memory"]["peak"]


def test_the_code_does_not_grow_with_the_length(command):
    def plan(rows):
        inputs_and_results = 2 * rows * 32 * 4
        report = command.inspect(chain(rows), "--memory-limit", 3 * MIB + inputs_and_results, "--threads", 2)
        (region,) = regions_of(report)
        return len(report["layers"]), region["steps"]

    (short_layers, short_steps), (long_layers, long_steps) = plan(2**12), plan(2**22)
    assert long_layers <= short_layers
    assert long_steps > 500 * short_steps


def test_a_model_that_just_fits_is_compiled_as_without_a_limit(command):
    peak = command.inspect(LONG)["memory"]["peak"]
    command("compile", "model.mlir", "-o", "free")
    command("compile", "model.mlir", "-o", "limited", "--memory-limit", peak, "--no-cache")
    assert (command.folder / "free").read_bytes() == (command.folder / "limited").read_bytes()
    assert command.inspect(LONG, "--memory-limit", peak - 1)["memory"]["peak"] < peak


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (LONG, "1000.0 KiB of that go to the inputs and results"),
        (chain(8, channels=128, columns=8), "of that go to the weights"),
        (chain(8, channels=64, columns=8, layers=1), "of that go to code"),
        (chain(200, channels=64, columns=200), r"which is set by the convolution at net.py:1\d:1"),
    ],
    ids=["inputs", "weights", "code", "op"],
)
def test_a_refusal_gives_the_smallest_limit_that_works(command, module, cause):
    words = ("compile", command.write("model.mlir", module), "-o", "out", "--threads", 1, "--memory-limit")
    message = command(*words, "1K", status=1).stderr
    assert re.search(cause, message), message
    limit = smallest_limit_in(message)
    command(*words, limit)
    assert (
        smallest_limit_in(command(*words, f"{float(limit[:-1]) * 0.98}{limit[-1]}", status=1).stderr) == limit
    )


def test_inspect_only_warns(command):
    done = command("inspect", command.write("model.mlir", LONG), "--memory-limit", "1K")
    assert done.stderr.startswith("warning: the model needs at least") and "peak memory" in done.stdout


def test_the_cache_knows_the_limit_and_the_threads(command, cache):
    requests = [("--memory-limit", limit, "--threads", n) for limit, n in (("4M", 1), ("4M", 64), ("3M", 1))]
    first = [command.inspect(LONG, *request) for request in requests]
    assert cache() == 3
    assert [
        report["memory"]["peak"] <= limit * MIB for report, limit in zip(first, (4, 4, 3), strict=True)
    ] == [True] * 3
    assert [command.inspect(LONG, *request) for request in requests] == first
    assert not regions_of(command.inspect(LONG))
    assert (
        command.inspect(LONG, *requests[0]) == command.inspect(LONG, *requests[0], "--no-cache") == first[0]
    )
    assert cache() == 4


def test_the_code_for_each_cpu_fits(command):
    cpus, limit = ("x86-64-v2", "x86-64-v4", "aarch64"), ("--memory-limit", "3M")
    command("compile", command.write("model.mlir", LONG), "--cpu", ",".join(cpus), *limit, "-o", "out")
    for cpu in cpus:
        assert (
            json.loads(command("inspect", "out", "--cpu", cpu, "--json").stdout)["memory"]["peak"] <= 3 * MIB
        )


def test_transformed_filters_give_way(command, assert_close):
    module = chain(32, channels=128, columns=32, layers=5)
    inputs, flags = draw(module), ("--threads", 1, "--cpu", "x86-64-v3")
    whole = command.inspect(module, *flags)["memory"]
    plain = sum(weight.nbytes for weight in inputs[1:])
    assert whole["prepared"] > 2 * plain
    limit = whole["peak"] - (whole["prepared"] - plain) // 2
    lean = command.inspect(module, *flags, "--memory-limit", limit)["memory"]
    assert lean["peak"] <= limit and plain < lean["prepared"] < whole["prepared"]
    (want,), (got,) = (
        command.run(module, inputs, *more) for more in ((), ("--threads", 1, "--memory-limit", limit))
    )
    assert_close(got, want)


def test_a_saved_model_is_compiled_again_for_a_lower_limit(command):
    x, *weights = draw(LONG)
    np.save(command.folder / "x.npy", x)
    np.savez(command.folder / "w.npz", **{f"arg{i + 1}": weight for i, weight in enumerate(weights)})
    untyped = LONG.replace('{faltung.argument_type = "parameter"}', "")
    command("compile", command.write("model.mlir", untyped), "-w", "w.npz", "-o", "whole")
    command("run", "whole", "-i", "x.npy", "-o", "want.npy")
    run = ("-i", "x.npy", "--expect", "want.npy", "--memory-limit", "4M")
    assert "compiled again to fit" in command("run", "whole", *run).stderr
    command("compile", "whole", "--memory-limit", "4M", "-o", "slabs")
    assert command("run", "slabs", *run).stderr == ""


def test_a_model_that_no_machine_holds_is_streamed_to_fit_this_one(command, cache):
    # A terabyte for each layer, and 16 MiB of input. It is not run.
    command.write("model.mlir", chain(2**17, channels=2**16, layers=1))
    for _ in range(2):
        done = command("inspect", "model.mlir", "--json")
        assert "note: the model is streamed, since it would not fit" in done.stderr
        assert regions_of(json.loads(done.stdout))
    assert cache() == 1


def test_a_file_may_be_meant_for_a_larger_machine(command):
    command.write("model.mlir", chain(2**36, layers=1))
    assert "warning: the model needs at least" in command("compile", "model.mlir", "-o", "out").stderr
    assert not regions_of(json.loads(command("inspect", "out", "--json").stdout))
    assert "go to the inputs and results" in command("bench", "model.mlir", status=1).stderr
