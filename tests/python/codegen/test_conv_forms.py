"""A convolution's destination and totals, in each method, from kernel IR against the definition."""

import platform
import re

import numpy as np
import pytest
from conv_programs import Layer, module_of
from convolution_cases import Axis, Convolution
from images import build_runner, call, compile_kernel_ir, run_image

CPU = "aarch64" if platform.machine() == "aarch64" else "x86-64-v2"
FIRST = ["bf01", "oi01", "bf01"]
# All that comes between fusion and code, so that each of these passes meets the forms.
PASSES = [
    "--kernel-fuse",
    "--kernel-orient-products",
    "--kernel-assign-layouts",
    "--kernel-spread-gathered-reads",
    "--kernel-fuse-updates",
    "--cpu-plan-convolutions",
]


def padded(size, taps=3, **window):
    return Axis(size, taps, low=taps // 2, high=taps // 2, **window)


DENSE = Convolution([padded(18), padded(21)], 2, 16, 30)
DENSE_FIRST = Convolution([padded(10), padded(37)], 1, 16, 22, layouts=FIRST)
POINTWISE = Convolution([Axis(14, 1), Axis(17, 1)], 2, 24, 42)
DEPTHWISE = Convolution([padded(14), padded(23)], 2, 1, 1, feature_groups=42)
CASES = [
    ("direct", DENSE),
    ("direct", DENSE_FIRST),
    ("direct", Convolution([padded(10, 4, input_dilation=2), padded(8, input_dilation=3)], 1, 5, 6, 2)),
    ("direct, planar patch", Convolution([padded(20), padded(21)], 1, 3, 2, layouts=FIRST)),
    ("direct, reads in place, writes from registers", POINTWISE),
    ("winograd", DENSE),
    ("winograd", DENSE_FIRST),
    ("winograd", Convolution([padded(20, filter_dilation=2), padded(41, stride=2)], 2, 16, 32)),
    ("winograd", Convolution([Axis(9, 4, 1, 2, 2, input_dilation=2), padded(30, 7)], 1, 16, 32)),
    ("direct, writes from registers", Convolution([padded(10), padded(9, 4, input_dilation=2)], 2, 5, 22)),
    ("depthwise", DEPTHWISE),
    ("sliding", DEPTHWISE),
    ("inner-product", Convolution([padded(14), padded(15)], 2, 20, 2)),
]


def layers_of(case):
    """Totals as a group norm and a norm over channels need them. The second start is moved to fit."""
    rows, columns = (axis.outputs for axis in case.axes)
    groups, outputs = case.feature_groups, case.outputs
    pairs = [1, 2] if outputs > 1 else [2, 1]
    return [
        Layer(case, [1, rows, columns, *pairs], margin=[0, 3, 2, 5], start=[0, 2, 1, 3]),
        Layer(case, [case.batch, 2, 1, groups, outputs], margin=[2, 1, 4, 0], start=[1, -7, 2**40, 1]),
    ]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return [build_runner(tmp_path_factory.mktemp("runner"), CPU)]


@pytest.mark.parametrize(("method", "case"), CASES, ids=[method for method, _ in CASES])
def test_slices_and_totals(build_folder, tmp_path, runner, assert_close, method, case):
    numbers, layers = np.random.default_rng(0), layers_of(case)
    arguments = [layer.draw_arguments(numbers) for layer in layers]
    if method == "winograd":
        # The guard takes the sums beside this row directly, and makes those of the first rows zero.
        rows = np.moveaxis(arguments[0][0], case.layouts[0].index("0"), 0)
        rows[:3], rows[7] = 0, rows[7] * 1e5
    like = [
        [d, *layer.totals_of(d[layer.slice])] for layer, (_, _, d, _) in zip(layers, arguments, strict=True)
    ]

    module = module_of(layers, target=CPU, method=method)
    image, sizes = compile_kernel_ir(build_folder / "bin" / "faltung-opt", tmp_path, module, PASSES)
    results, backwards = (
        run_image(runner, image, sizes, [*arguments[0], *arguments[1]], [*like[0], *like[1]], backwards)
        for backwards in (False, True)
    )
    # No task sees what another has written, so threads cannot change a bit.
    assert [y.tobytes() for y in results] == [y.tobytes() for y in backwards]

    for layer, (x, w, d, _), (y, *totals) in zip(layers, arguments, (results[:5], results[5:]), strict=True):
        written = y[layer.slice].copy()
        # Row by row, so that the large one hides no error in the others.
        axis = case.layouts[2].index("0")
        for got, want in zip(
            *(np.moveaxis(a, axis, 0) for a in (written, case.reference(x, w))), strict=True
        ):
            assert_close(got, want)
        y[layer.slice] = d[layer.slice]
        np.testing.assert_array_equal(y, d)
        for got, want in zip(totals, layer.totals_of(written), strict=True):
            assert_close(got, want)


@pytest.fixture
def check_with_flags(build_folder, tmp_path, runner, assert_close):
    """Runs a case under its plan with these flags added, and those that match `dropped` taken out."""

    def check(case, method, flags, dropped=None):
        layer, opt = layers_of(case)[0], build_folder / "bin" / "faltung-opt"
        planned = call(tmp_path, opt, *PASSES, input=module_of([layer], target=CPU, method=method))
        plain = re.sub(f", ({dropped})", "", planned) if dropped else planned
        forced, count = re.subn(r"(kernel\.conv .*#cpu\.plan<\w+)", rf"\1, {flags}", plain)
        assert count == 1
        image, sizes = compile_kernel_ir(opt, tmp_path, forced, [])

        x, w, d, _ = arguments = layer.draw_arguments(np.random.default_rng(0))
        y, *_ = run_image(runner, image, sizes, arguments, [d, *layer.totals_of(d[layer.slice])])
        assert_close(y[layer.slice], case.reference(x, w))
        y[layer.slice] = d[layer.slice]
        np.testing.assert_array_equal(y, d)

    return check


@pytest.mark.skipif(CPU == "aarch64", reason="only x86 writes past the caches")
@pytest.mark.parametrize("method", ["winograd", "direct", "direct, writes from registers"])
def test_results_that_go_past_the_caches(check_with_flags, tmp_path, method):
    """Rows of 37 channels start at every alignment, and such a store faults at most of them."""
    check_with_flags(Convolution([padded(18), padded(21)], 2, 16, 32), method, "uncached_from = 2")
    assert {"movntps", "sfence"} <= set((tmp_path / "image.s").read_text().split())


@pytest.mark.parametrize("method", ["winograd", "direct"])
def test_looking_ahead_changes_no_result(check_with_flags, method):
    """Its cursors lie in the scratch memory, and the last task looks past the input."""
    case = Convolution([padded(38), padded(41)], 2, 40, 48)
    flags = "streams_input, streams_results, looks_ahead"
    check_with_flags(case, method, flags, dropped=flags.replace(", ", "|"))


@pytest.mark.parametrize("dilation", [1, 2])
def test_rows_that_meet_all_panels_in_turn(check_with_flags, dilation):
    case = Convolution([padded(18), padded(21, 4, input_dilation=dilation)], 2, 16, 62)
    flags = "finishes_rows, owns_results, streams_input, looks_ahead"
    check_with_flags(case, "direct, writes from registers", flags, dropped=r"streams_\w+|finishes_rows")


def test_a_loop_writes_each_slab_where_it_belongs(command, assert_close):
    case = Convolution([padded(6), padded(20)], 1, 16, 24)
    (x, w, y), whole = case.types, "tensor<3x6x20x24xf32>"
    module = f"""func.func @main(%frames: tensor<3x6x20x16xf32>, %w: {w}) -> {whole} {{
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %end = stablehlo.constant dense<2> : tensor<i32>
      %fill = stablehlo.constant dense<7.0> : {whole}
      %loop:2 = stablehlo.while(%i = %zero, %all = %fill) : tensor<i32>, {whole} cond {{
        %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        %x = stablehlo.dynamic_slice %frames, %i, %zero, %zero, %zero, sizes = [1, 6, 20, 16]
          : (tensor<3x6x20x16xf32>, {", ".join(["tensor<i32>"] * 4)}) -> {x}
        %y = {case.op("%x", "%w")}
        %next = stablehlo.add %i, %one : tensor<i32>
        %new = stablehlo.dynamic_update_slice %all, %y, %next, %zero, %zero, %zero
          : ({whole}, {y}, {", ".join(["tensor<i32>"] * 4)}) -> {whole}
        stablehlo.return %next, %new : tensor<i32>, {whole}
      }}
      return %loop#1 : {whole}
    }}"""
    numbers = np.random.default_rng(0)
    frames, weights = (numbers.standard_normal(s, np.float32) for s in ([3, 6, 20, 16], case.shapes[1]))
    (got,) = command.run(module, [frames, weights])
    assert (got[0] == 7).all()
    assert_close(got[1:], np.concatenate([case.reference(frames[i : i + 1], weights) for i in range(2)]))
    names = [layer["name"] for layer in command.inspect(module)["layers"]]
    assert not [name for name in names if name.startswith(("update", f"copy of {got.nbytes} "))]


def test_operands_keep_their_signs_when_they_are_swapped(run_module):
    """The weight is on the left, so it becomes the filter."""
    module = """func.func @main(%u: tensor<9x20xui8>, %s: tensor<20x7xi8>)
        -> (tensor<9x7xi32>, tensor<9x7xf32>) {
      %0 = stablehlo.dot %u, %s : (tensor<9x20xui8>, tensor<20x7xi8>) -> tensor<9x7xi32>
      %1 = stablehlo.dot %u, %s : (tensor<9x20xui8>, tensor<20x7xi8>) -> tensor<9x7xf32>
      return %0, %1 : tensor<9x7xi32>, tensor<9x7xf32>
    }"""
    numbers = np.random.default_rng(0)
    u, s = numbers.integers(0, 256, (9, 20), np.uint8), numbers.integers(-128, 128, (20, 7), np.int8)
    for types in ("parameter,input", "input,parameter"):
        for got in run_module(module, [u, s], "--argument-types", f"main={types}"):
            np.testing.assert_array_equal(got, u.astype(np.int64) @ s)
