"""Calls that are cut up to fit a core's memory give the numbers of whole ones."""

import json
import random
import re

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, draw_convolution, module_of
from module_writer import ModuleWriter, listed
from pooling_cases import pooling_module, pooling_reference
from stand_in import Library, MeshDevice

SMALL = {"core_columns": 2, "core_rows": 1, "core_memory": 256 << 10, "dram": 1 << 30}


@pytest.fixture
def small_chip(command):
    return "--chip", command.write("small.json", json.dumps(SMALL)).name


def same(size, taps, **more):
    reach = (taps - 1) * more.get("filter_dilation", 1)
    return Axis(size, taps, **{"low": reach // 2, "high": reach - reach // 2} | more)


# What each is too large in, and the fewest calls that it must take.
CASES = {
    "nothing": (Convolution([same(6, 3)] * 2), 1),
    "rows": (Convolution([same(40, 3), same(32, 3)], inputs=32, outputs=32), 1),
    "columns": (Convolution([same(5000, 3, stride=2)], inputs=8, outputs=8), 1),
    "batch": (Convolution([same(4, 3), same(5, 3)], batch=75, inputs=32, outputs=32), 2),
    "outputs": (Convolution([same(5, 3)] * 2, inputs=8, outputs=700), 2),
    "inputs": (Convolution([same(5, 3)] * 2, inputs=600, outputs=8), 2),
    "groups": (Convolution([same(5, 3)] * 2, inputs=2, outputs=3, feature_groups=250), 2),
    "taps": (Convolution([same(12, 11, reversed=True), same(13, 10)]), 2),
    "reach": (Convolution([same(30, 3, filter_dilation=25)] * 2), 2),
    "transposed": (Convolution([same(4, 4, input_dilation=2)] * 2, inputs=200, outputs=200), 2),
    "padding": (Convolution([Axis(20, 1, low=30, high=30)] * 2, inputs=32, feature_groups=2), 1),
    "stride": (Convolution([Axis(16000, 400, stride=160)], inputs=1, outputs=5), 2),
    "gaps": (Convolution([Axis(3, 2), Axis(9000, 3, stride=200)], inputs=3), 1),
    "grouped gaps": (Convolution([Axis(9000, 3, stride=200, filter_dilation=2)], feature_groups=2), 2),
    "few columns": (Convolution([same(40, 3), Axis(3, 3)], batch=2), 1),
    "3D taps": (Convolution([same(4, 3)] * 3, inputs=8, outputs=8), 2),
    "3D inputs": (Convolution([Axis(4, 2)] * 3, inputs=250, outputs=8), 2),
}


@pytest.mark.parametrize("name", CASES)
def test_convolution_on_a_small_chip(run_ttnn, assert_close, small_chip, name):
    case, least_calls = CASES[name]
    operands = [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in case.shapes[:2]]
    run = run_ttnn(module_of([case]), operands, *small_chip, "--conv3d", "native", weights=[1])
    assert_close(run.results[0], case.reference(*operands), 1e-5)
    calls = sum(run.library.calls[each] for each in ("conv2d", "conv_transpose2d", "experimental.conv3d"))
    assert calls >= 2 if least_calls == 2 else calls == 1
    if name in ("rows", "columns"):
        assert int(re.search(rf"slices\({int(name == 'columns')}, (\d+)\)", run.source)[1]) > 1


@pytest.mark.parametrize("mode", ["conv2d", "native"])
def test_random_wide_convolutions_on_a_small_chip(run_ttnn, assert_close, small_chip, mode):
    rng, numbers = random.Random(mode), np.random.default_rng(0)
    cases = [draw_convolution(rng, rng.choice([1, 2, 2, 3])) for _ in range(12)]
    for case in cases:
        case.batch, case.inputs, case.outputs = (rng.choice([1, 20, most]) for most in (9, 130, 130))
    operands = [[numbers.standard_normal(shape, np.float32) for shape in case.shapes[:2]] for case in cases]
    arrays = [x for pair in operands for x in pair]
    run = run_ttnn(module_of(cases), arrays, *small_chip, "--conv3d", mode, weights=range(1, len(arrays), 2))
    for case, pair, got in zip(cases, operands, run.results, strict=True):
        assert_close(got, case.reference(*pair), 1e-5, case)


def test_the_parts_of_a_batch_share_one_prepared_filter(lower, small_chip):
    case = Convolution([same(4, 3), same(5, 3)], batch=64, inputs=32, outputs=32)
    source = lower(module_of([case]), *small_chip, "--argument-types", "main=input,parameter").stdout
    filters = re.findall(r"weight_tensor=([^,]+)", source)
    assert len(filters) > 1
    assert set(filters) == {"prepared[0]"}
    assert source.count("return_weights_and_bias=True") == len(filters)


@pytest.mark.parametrize("combiner", ["maximum", "add"])
def test_pooling_on_a_small_chip(run_ttnn, assert_close, small_chip, combiner):
    one = Axis(1, 1)
    cases = [
        (combiner, axes)
        for axes in (
            [Axis(3, 1), same(90, 3, stride=2), same(40, 3), Axis(40, 1)],
            [one, Axis(50, 50), Axis(60, 60), Axis(2, 1)],
            [one, same(8, 3), same(8, 3), Axis(3000, 1)],
        )
    ]
    rng = np.random.default_rng(0)
    inputs = [rng.integers(-9, 9, [a.size for a in axes]).astype(np.float32) for _, axes in cases]
    run = run_ttnn(pooling_module(cases, "bf16"), inputs, *small_chip)
    for case, x, got in zip(cases, inputs, run.results, strict=True):
        assert_close(got, pooling_reference(*case, x), 0, case)
    assert run.library.calls["max_pool2d"] + run.library.calls["avg_pool2d"] > len(cases)


def test_rows_that_are_longer_than_a_core_takes(run_ttnn, assert_close):
    w = ModuleWriter()
    length = 400_000
    x, vector, start = w.normal(3, length), w.normal(length), w.argument(np.int32(7))
    x = w.binary("add", x, x)
    amounts = map(
        listed, ["edge_padding_low", "edge_padding_high", "interior_padding"], [[1, 2], [0, 3], [0, 0]]
    )
    w.expect(
        w.slice(x, slice(0, 3, 2), slice(5, length, 3)),
        w.concatenate([x, x], 0),
        w.concatenate([vector, vector], 0),
        w.op("pad", [x, w.constant(np.float32(0))], np.pad(x.array, [(1, 0), (2, 3)]), ", ".join(amounts)),
        w.broadcast(vector, [2, length], [1]),
        w.transpose(w.reshape(w.concatenate([x, x], 0), [2, 3, length]), [1, 0, 2]),
        w.transpose(w.reshape(w.transpose(w.reshape(x, [length, 3]), [1, 0]), [600, 2000]), [1, 0]),
        w.op(
            "dynamic_slice",
            [x, start, start],
            x.array[1:, 7 : length - 2],
            listed("slice_sizes", [2, length - 9]),
        ),
    )
    w.check(run_ttnn, assert_close, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "it must hold an object"),
        (json.dumps(SMALL | {"core_memory": 1000}), "`core_memory` must be a whole number from 262144 to"),
        (json.dumps(SMALL | {"core_rows": 1.5}), "`core_rows` must be a whole number"),
        (json.dumps(SMALL | {"cores": 3}), 'it has the unknown key "cores"'),
        (None, "it is neither built in (blackhole, wormhole-n300, wormhole) nor a file"),
    ],
)
def test_a_chip_that_cannot_be_read_is_named(command, lower, content, cause):
    if content:
        command.write("chip.json", content)
    message = lower(module_of([CASES["nothing"][0]]), "--chip", "wormhole,chip.json", status=1).stderr
    assert f"error: invalid chip 'chip.json': {cause}" in message
    assert "bug" not in message


def test_a_larger_chip_takes_fewer_slices(lower):
    module = module_of([Convolution([same(512, 3)] * 2, inputs=128, outputs=128)])
    counts = [
        int(re.search(r"slices\(\d, (\d+)\)", lower(module, *flags).stdout)[1])
        for flags in (["--chip", "blackhole"], [])
    ]
    assert 1 < counts[0] < counts[1]


def test_a_limit_leaves_a_third_of_the_dram_free(lower, command, predicted_bytes):
    chip = "--chip", command.write("chip.json", json.dumps(SMALL | {"dram": 15 << 20})).name
    module = module_of([Convolution([same(2000, 3), same(20, 3)])])
    assert "but chip.json has 15.0 MiB and may run out" in lower(module, *chip).stderr
    messages = lower(module, *chip, "--memory-limit", "1G").stderr
    assert "may run out" not in messages
    assert predicted_bytes(messages)[0] <= 10 << 20


def test_wormhole_is_not_asked_for_its_faulty_fidelity(lower):
    library = Library()
    program = library.load(lower(module_of([CASES["nothing"][0]])).stdout)
    assert program.precise(MeshDevice()).math_fidelity == library.MathFidelity.HiFi3
