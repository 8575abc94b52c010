"""Programs that prepare overlapping tensors give the right results, whichever pieces they find made."""

import random

import numpy as np
import pytest
from faltung import _runtime
from faltung.compiler import Source
from faltung.executable import Executable
from faltung.options import Options

T = "tensor<8xi32>"
LOOP = """stablehlo.while(%v = {0}) : tensor<8xi32>
  cond {{
    %first = stablehlo.slice %v [0:1] : (tensor<8xi32>) -> tensor<1xi32>
    %scalar = stablehlo.reshape %first : (tensor<1xi32>) -> tensor<i32>
    %end = stablehlo.constant dense<50> : tensor<i32>
    %more = stablehlo.compare LT, %scalar, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }} do {{
    %seven = stablehlo.constant dense<7> : tensor<8xi32>
    %next = stablehlo.add %v, %seven : tensor<8xi32>
    stablehlo.return %next : tensor<8xi32>
  }}"""


def loop(a, _):
    return a + 7 * max(0, -((a[0] - 50) // 7))


# A sort ends fusion, so these give kernels that feed each other.
OPS = [
    (f"stablehlo.subtract {{0}}, {{1}} : {T}", np.subtract),
    (f"stablehlo.maximum {{0}}, {{1}} : {T}", np.maximum),
    (f"stablehlo.reverse {{0}}, dims = [0] : {T}", lambda a, _: a[::-1]),
    (
        '"stablehlo.sort"({0}) ({{ ^bb0(%a: tensor<i32>, %b: tensor<i32>):\n'
        "%less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
        f"stablehlo.return %less : tensor<i1> }}}}) {{{{dimension = 0 : i64}}}} : ({T}) -> {T}",
        lambda a, _: np.sort(a),
    ),
    (LOOP, loop),
]


def compile_sums(lines, outputs, weights):
    """Gives `x` plus each of `outputs`."""
    arguments = "".join(f', %{name}: {T} {{faltung.argument_type = "parameter"}}' for name in weights)
    sums = [f"%y{i} = stablehlo.add %x, %{name} : {T}" for i, name in enumerate(outputs)]
    types, results = ", ".join([T] * len(outputs)), ", ".join(f"%y{i}" for i in range(len(outputs)))
    body = "\n".join([*lines, *sums, f"return {results} : {types}"])
    text = f"func.func @main(%x: {T}{arguments}) -> ({types}) {{\n{body}\n}}"
    return Executable.compile(Source(text.encode()), Options.from_keywords({}))


@pytest.mark.parametrize("seed", range(4))
def test_random_parts_of_one_graph(seed):
    choose, generator = random.Random(seed), np.random.default_rng(seed)
    values = {f"w{i}": generator.integers(-40, 40, 8, np.int32) for i in range(3)}
    names, lines = {weight: _runtime.new_weight_name() for weight in values}, []
    for i in range(2):
        values[f"c{i}"] = generator.integers(-40, 40, 8, np.int32)
        lines.append(f"%c{i} = stablehlo.constant dense<{values[f'c{i}'].tolist()}> : {T}")
    for i in range(10):
        text, reference = choose.choice(OPS if seed % 2 else OPS[:-1])
        a, b = choose.sample([*values][-6:], 2)
        lines.append(f"%t{i} = {text.format(f'%{a}', f'%{b}')}")
        values[f"t{i}"] = reference(values[a], values[b])

    instances, x = [], np.arange(8, dtype=np.int32)
    for _ in range(5):
        outputs, weights = choose.sample([*values][5:], 4), choose.sample([*names], 3)
        executable = compile_sums(lines, outputs, weights)
        pieces = executable.find_pieces([b"", *map(names.get, weights)])
        given = {position: values[weights[position - 1]] for position in pieces.needed_weights}
        instances.append((executable.bind(given, pieces), outputs))
        for instance, made in instances:
            for got, name in zip(instance.run([x], True), made, strict=True):
                np.testing.assert_array_equal(got, x + values[name])


def test_a_key_goes_by_the_computation_alone():
    values = {"a": np.arange(8, dtype=np.int32), "b": np.full(8, 3, np.int32)}
    names, instances = {weight: _runtime.new_weight_name() for weight in values}, []

    def weights_read(operands, weights="ab", last=7):
        lines = [
            f"%c = stablehlo.constant dense<{[*range(7), last]}> : {T}",
            f"%d = stablehlo.subtract {operands} : {T}",
            f"%p = stablehlo.multiply %d, %c : {T}",
        ]
        executable = compile_sums(lines, ["p"], weights)
        pieces = executable.find_pieces([b"", *map(names.get, weights)])
        instances.append(executable.bind(dict(enumerate(map(values.get, weights), 1)), pieces))
        return pieces.needed_weights

    assert weights_read("%a, %b") == [1, 2]
    assert weights_read("%a, %b", weights="ba") == []
    assert weights_read("%b, %a") == [1, 2]
    assert weights_read("%a, %b", last=8) == [1, 2]


def test_results_of_other_sizes_take_the_same_memory():
    def bound(length):
        kind = f"tensor<{length}xf32>"
        text = (
            f"func.func @main(%x: {kind}) -> {kind} {{ %y = stablehlo.abs %x : {kind} return %y : {kind} }}"
        )
        executable = Executable.compile(Source(text.encode()), Options.from_keywords({}))
        return executable.bind({}, executable.find_pieces([])), -np.ones(length, np.float32)

    (large, x), (small, y) = bound(700_001), bound(700_000)
    address = np.asarray(large.run([x], True)[0]).ctypes.data
    held = np.asarray(small.run([y], True)[0])
    assert held.ctypes.data == address
    assert np.asarray(large.run([2 * x], True)[0]).ctypes.data != address
    assert (held == 1).all()
