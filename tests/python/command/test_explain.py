"""What inspect says of tasks and of plans, and the totals of a profile."""

import json
import re
from dataclasses import replace

import pytest
from convolution_cases import Axis, Convolution, module_of
from small_models import elementwise

USUAL = Convolution([Axis(40, 3, low=1, high=1)] * 2, inputs=64, outputs=64)
FLAGS = "--cpu", "x86-64-v3", "--explain", "--argument-types", "main=input,parameter"
CHANNELS_FIRST = ["bf01", "oi01", "bf01"]


def explain(command, case, *flags, method=None):
    report = command.inspect(module_of([case], method), *FLAGS, *flags)
    (layer,) = (layer for layer in report["layers"] if layer["reasons"])
    return layer


def test_the_choice_stands_beside_its_runners_up(command):
    layer = explain(command, USUAL)
    origin, choice, *others = layer["reasons"]
    assert origin.startswith("planned for its size class")
    assert choice.startswith(f"the planner's choice: {layer['algorithm']}, estimated to cost ")
    rows = [re.fullmatch(r"runner-up: (.*), at (.*) times that", line) for line in others]
    plans, ratios = [row[1] for row in rows], [float(row[2]) for row in rows]
    assert ratios[0] >= 1 and ratios == sorted(ratios)
    assert layer["algorithm"] not in plans and plans[-1].startswith("direct") and ratios[-1] > 1.5


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"axes": [Axis(40, 2, stride=2)]}, "no winograd: its windows do not overlap"),
        ({"element": "f64", "result_element": "f64"}, "no winograd: its sums are not f32"),
        ({"inputs": 1}, "no winograd: a group has only one input channel"),
        ({"inputs": 1, "outputs": 1, "feature_groups": 32}, "no winograd: it is depthwise"),
        ({"axes": [Axis(3, 3)]}, "no winograd: no tile suits its windows, strides and extents"),
        ({"inputs": 1}, "no reading in place: its windows reach into padding"),
        ({"inputs": 1, "outputs": 5}, "no writing from registers: its output channels do not fill a vector"),
        (
            {"inputs": 1, "layouts": CHANNELS_FIRST},
            "no writing from registers: its result is not channels-last",
        ),
        (
            {"inputs": 1, "outputs": 1, "feature_groups": 32, "layouts": CHANNELS_FIRST},
            "no sliding: its input or its result is not channels-last",
        ),
    ],
)
def test_what_was_not_possible_is_named(command, change, reason):
    assert reason in explain(command, replace(USUAL, **{"layouts": [], **change}))["reasons"]


def test_options_are_named_as_causes(command):
    assert "no winograd: strict math forbids it" in explain(command, USUAL, "--math", "strict")["reasons"]
    forced = explain(command, USUAL, method="direct")["reasons"]
    assert "cpu.method forces its method" in forced and not any(line.startswith("no ") for line in forced)
    wide = replace(USUAL, inputs=128, outputs=128)
    reasons = explain(command, wide, "--threads", 1, "--memory-limit", "3900K")["reasons"]
    assert any(line.startswith("the memory limit needs a smaller filter") for line in reasons)


def test_a_compiled_model_keeps_its_reasons_and_tasks(command):
    layer = explain(command, USUAL)
    command("compile", "model.mlir", *FLAGS[:2], *FLAGS[3:], "-o", "model.faltung")
    text = command("inspect", "model.faltung", "--explain").stdout
    assert layer["tasks"] > 1 and f" {layer['tasks']} tasks" in text
    assert text.endswith(layer["algorithm"] + "".join(f"\n      {line}" for line in layer["reasons"]) + "\n")
    assert "runner-up" not in command("inspect", "model.faltung").stdout


def test_a_small_layer_has_one_task(command):
    assert [layer["tasks"] for layer in command.inspect(elementwise("tanh"))["layers"]] == [1]
    assert " 1 task " in command("inspect", "model.mlir").stdout


def chain(scopes):
    """A product of equal size in each scope, and then a map in none."""
    kind, lines = "tensor<96x96xf32>", []
    for step, scope in enumerate(scopes):
        lines.append(
            f"%v{step + 1} = stablehlo.dot_general %v{step}, %w, contracting_dims = [1] x [0]"
            f' : ({kind}, {kind}) -> {kind} loc("{scope}"("/deep/in a/folder/net.py":{step + 1}:0))'
        )
    lines.append(f"%y = stablehlo.tanh %v0 : {kind} loc(unknown)")
    body = "\n".join([*lines, f"return %v{len(scopes)}, %y : {kind}, {kind}"])
    return f"func.func @main(%v0: {kind}, %w: {kind}) -> ({kind}, {kind}) {{\n{body}\n}}"


def profile(command, scopes, *flags):
    model = command.write("model.mlir", chain(scopes))
    return command(
        "bench", model, "--argument-types", "main=input,parameter", "--profile", "--runs", 21, *flags
    )


def test_totals_add_up_to_the_layers(command):
    # Too many modules to list, so some are left whole.
    scopes = [f"net.{side}.{block}.conv" for side in ("down", "up") for block in range(20)]
    report = json.loads(profile(command, scopes, "--json").stdout)
    assert {row["name"]: row["layers"] for row in report["by_algorithm"]} == {"matrix product": 40, "map": 1}
    assert {row["name"]: row["layers"] for row in report["by_module"]} == {
        "net.down": 20,
        "net.up": 20,
        "": 1,
    }
    for rows in (report["by_algorithm"], report["by_module"]):
        seconds = [row["seconds"] for row in rows]
        assert seconds == sorted(seconds, reverse=True)
        assert sum(seconds) == pytest.approx(sum(layer["seconds"] for layer in report["layers"]))
        assert sum(row["flops"] for row in rows) == report["flops"]


def test_a_profile_has_short_locations_and_ends_with_its_totals(command):
    text = profile(command, ["net.head", "net.head", "net.body"]).stdout
    assert "  net.py:3 in net.body\n" in text and "folder" not in text
    algorithms, modules = text.split("totals by algorithm:\n")[1].split("totals by module:\n")
    assert " 3  matrix product\n" in algorithms
    assert " 2  net.head\n" in modules and " 1  (none)\n" in modules
