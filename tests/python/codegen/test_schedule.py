"""Memory planning, hoisting and constants, by the values that they give."""

import numpy as np
import pytest
from schedule_programs import Program, draw_arguments, module_of


def test_random_control_flow(run_on_each_target):
    programs, arguments = [Program(seed) for seed in range(150)], draw_arguments()
    results = iter(run_on_each_target(module_of(programs), arguments))
    for program in programs:
        for want in program.interpret(*arguments[:3]):
            np.testing.assert_array_equal(next(results), want, err_msg="\n".join(program.lines))


@pytest.mark.parametrize("count", [0, 1, 65_536, 200_001])
def test_results_that_are_copies(run_on_each_target, count):
    """The largest takes several tasks, the last of them short."""
    tensor = f"tensor<{count}xi32>"
    module = f"""func.func @main(%x: {tensor}) -> ({tensor}, {tensor}, {tensor}, {tensor}) {{
      %y = stablehlo.negate %x : {tensor}
      %c = stablehlo.constant dense<5> : {tensor}
      return %x, %y, %y, %c : {tensor}, {tensor}, {tensor}, {tensor}
    }}"""
    x = np.arange(count, dtype=np.int32)
    np.testing.assert_array_equal(run_on_each_target(module, [x]), [x, -x, -x, np.full_like(x, 5)])


def test_constants_keep_their_bytes(run_on_each_target):
    types = "tensor<9xi1>, tensor<3xi1>, tensor<2xf16>, tensor<2x2xi64>, tensor<2xi16>"
    module = f"""func.func @main() -> ({types}) {{
      %a = stablehlo.constant dense<[true, false, false, true, true, false, true, false, true]> : tensor<9xi1>
      %b = stablehlo.constant dense<true> : tensor<3xi1>
      %c = stablehlo.constant dense<[1.5, -2.0]> : tensor<2xf16>
      %d = stablehlo.constant dense<[[1, -2], [3, 1099511627776]]> : tensor<2x2xi64>
      %e = stablehlo.constant dense_resource<blob> : tensor<2xi16>
      return %a, %b, %c, %d, %e : {types}
    }}
    {{-# dialect_resources: {{builtin: {{blob: "0x020000000100FEFF"}}}} #-}}"""
    want = [[1, 0, 0, 1, 1, 0, 1, 0, 1], [1, 1, 1], [1.5, -2], [[1, -2], [3, 2**40]], [1, -2]]
    assert [result.tolist() for result in run_on_each_target(module)] == want
