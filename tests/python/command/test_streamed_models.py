"""What the command says of a streamed model, and the memory in which it runs one."""

import json

import numpy as np
import pytest

# The 4 MiB between two convolutions, less their maximum.
CENTRED = """
func.func @main(%x: tensor<1x32768x1xf32>) -> tensor<1x32764x1xf32> {
  %w = stablehlo.constant dense<0.5> : tensor<3x1x32xf32>
  %v = stablehlo.constant dense<0.25> : tensor<3x32x1xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x32768x1xf32>, tensor<3x1x32xf32>) -> tensor<1x32766x32xf32> loc("net.py":3:1)
  %1 = stablehlo.reduce(%0 init: %lowest) applies stablehlo.maximum across dimensions = [0, 1, 2]
      : (tensor<1x32766x32xf32>, tensor<f32>) -> tensor<f32> loc("net.py":4:1)
  %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1x32766x32xf32>
  %3 = stablehlo.subtract %0, %2 : tensor<1x32766x32xf32>
  %4 = stablehlo.convolution(%3, %v) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x32766x32xf32>, tensor<3x32x1xf32>) -> tensor<1x32764x1xf32> loc("net.py":6:1)
  return %4 : tensor<1x32764x1xf32>
}"""


def test_inspect_shows_the_plan_and_counts_what_bench_sees(command):
    command(
        "compile", command.write("m.mlir", CENTRED), "--memory-limit", "2M", "--threads", 1, "-o", "m.faltung"
    )
    report = json.loads(command("inspect", "m.faltung", "--json").stdout)
    regions = [entry for entry in report["streaming"] if entry["kind"] == "region"]
    assert regions and all(
        entry["slab"] * entry["steps"] >= entry["length"] > entry["slab"] for entry in regions
    )
    assert {"kind": "barrier", "op": "reduce", "place": "net.py:4:1"} in report["streaming"]
    text = command("inspect", "m.faltung").stdout
    assert "in slabs of {slab}: {steps} steps".format(**regions[0]) in text
    assert "f32[1,32766,32], 4.00 MiB, computed again" in text

    timed = json.loads(command("bench", "m.faltung", "--runs", 1, "--profile", "--json").stdout)
    assert timed["flops"] == report["flops"] >= 3 * (2 * 3 * 32 * 32764)
    assert [layer["dispatches"] for layer in timed["layers"]] == [
        layer["dispatches"] for layer in report["layers"] if not layer["in_prepare"]
    ]


def negations(count, size):
    """The sum of x and of each of `count` weights, negated."""
    tensor = f"tensor<{size}xf32>"
    arguments = "".join(f', %w{i}: {tensor} loc("w{i}")' for i in range(count))
    lines = "".join(
        f"%n{i} = stablehlo.negate %w{i} : {tensor}\n%s{i + 1} = stablehlo.add %s{i}, %n{i} : {tensor}\n"
        for i in range(count)
    )
    body = f"{lines}return %s{count} : {tensor}"
    return f'func.func @main(%s0: {tensor} loc("x"){arguments}) -> {tensor} {{\n{body}\n}}'


@pytest.mark.uninstrumented
@pytest.mark.parametrize(
    ("count", "size", "expected"), [(12, 2**20, "y.npy"), (1, 2**22, "y.npy"), (1, 2**22, "y.npz")]
)
def test_zipped_weights_and_expected_results_are_held_to_the_limit(command, count, size, expected):
    ones, types = np.ones(size, np.float32), f"main=input,parameter*{count}"
    command(
        "compile",
        command.write("m.mlir", negations(count, size)),
        "--argument-types",
        types,
        "-o",
        "m.faltung",
    )
    np.savez(command.folder / "w.npz", **{f"w{i}": i * ones for i in range(count)})
    np.save(command.folder / "x.npy", ones)
    (np.save if expected == "y.npy" else np.savez)(command.folder / expected, (1 - sum(range(count))) * ones)
    peak = json.loads(command("inspect", "m.faltung", "--json").stdout)["memory"]["peak"]
    flags = "-w", "w.npz", "-i", "x.npy", "--expect", expected, "-o", "out.npz", "--memory-limit", peak
    assert command.resident_bytes("run", "m.faltung", *flags) < 1.1 * peak
