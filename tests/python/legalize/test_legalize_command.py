"""`faltung legalize` as a user meets it."""

import re
from pathlib import Path

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of

VOLUME = Convolution([Axis(4, 3, low=1, high=1), Axis(6, 3), Axis(6, 3)])


def test_reports_each_rewrite_and_verifies(command):
    command.write("in.mlir", module_of([VOLUME]))
    lines = command(
        "legalize", "in.mlir", "--profile", "conv2d-ohwi", "-o", "out.mlir", "--verify"
    ).stdout.splitlines()
    subject = "in.mlir:2:9: convolution f32[1,4,6,6,2] * f32[3,3,3,2,3]"
    # Two of the twelve pairs of a frame and a tap lie in the padding.
    assert lines[:3] == [
        f"{subject}: split-outer-axis, FLOPs 20.74 k -> 17.28 k (0.83x)",
        f"{subject}: change-layouts (3 times), FLOPs 17.28 k -> 17.28 k (1.00x)",
        "in all: FLOPs 20.74 k -> 17.28 k (0.83x)",
    ]
    assert (
        float(re.fullmatch(r"result0 matches the original's: error (\S+), tolerance .*", lines[3])[1]) < 1e-5
    )
    again = command("legalize", "out.mlir", "--profile", "conv2d-ohwi", "-o", "again.mlir")
    assert again.stdout == "nothing to rewrite\n"


def test_channels_first_network_is_transposed_only_at_its_ends(legalize):
    import jax
    import jax.numpy as jnp

    def network(x, w, bias):
        for _ in range(3):
            x = jnp.pad(x, [(0, 0), (0, 0), (2, 0), (1, 1), (1, 1)], mode="edge")
            x = jax.nn.relu(jax.lax.conv(x, w, (1, 1, 1), "VALID") + bias[:, None, None, None])
        return x

    shapes = [jax.ShapeDtypeStruct(shape, "float32") for shape in [(1, 4, 5, 6, 7), (4, 4, 3, 3, 3), (4,)]]
    original = jax.jit(network).lower(*shapes).as_text(debug_info=True)
    module = legalize(original, "conv2d")
    assert len(re.findall(r"stablehlo\.transpose.*\(tensor<1x", module)) == 2
    for kept in [
        'jax.result_info = "result"',
        'loc("bias")',
        "mhlo.num_replicas = 1",
        "test_legalize_command.py",
    ]:
        assert kept in original
        assert kept in module


def test_ops_that_the_cpu_cannot_run_pass_through(command):
    result = VOLUME.types[2]
    call = f"  %z = stablehlo.custom_call @mine(%y0) : ({result}) -> {result}\n  return %z"
    command.write("in.mlir", module_of([VOLUME]).replace("  return %y0", call))
    flags = ["legalize", "in.mlir", "--profile", "conv2d", "-o", "out.mlir"]
    done = command(*flags, "--verify", status=1)
    assert "nothing is written, as --verify cannot run the model" in done.stderr
    assert not (command.folder / "out.mlir").exists()
    command(*flags)
    assert "stablehlo.custom_call @mine" in (command.folder / "out.mlir").read_text()


def test_results_that_differ_write_nothing(command):
    """The rewrite changes the order of a sum whose large terms cancel."""
    case = Convolution([Axis(3, 3), Axis(1, 1), Axis(1, 1)], inputs=2, outputs=1)
    command.write("in.mlir", module_of([case]))
    np.save(command.folder / "x.npy", np.float32([1, 0, 2**30, -(2**30), 0, 0]).reshape(case.shapes[0]))
    np.save(command.folder / "w.npy", np.ones(case.shapes[1], np.float32))
    earlier = command.write("out.mlir", "earlier")
    flags = ["legalize", "in.mlir", "--profile", "conv2d", "-i", "x.npy", "-i", "w.npy", "--verify"]
    assert "differ from the original's; nothing is written" in command(*flags, "-o", earlier, status=1).stderr
    assert earlier.read_text() == "earlier"
    assert command(*flags, "-o", "-", status=1).stdout == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_may_have_a_byte_order_mark(command, encoding):
    profile = Path(__file__).parents[3] / "src/conv/profiles/conv2d.json"
    command.write("profile.json", profile.read_text().replace("\n", "\r\n").encode(encoding))
    flags = ["legalize", command.write("in.mlir", module_of([VOLUME])), "-o", "-", "--profile"]
    assert command(*flags, "profile.json").stdout == command(*flags, "conv2d").stdout


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("{}".encode("utf-16-le"), "not text in UTF-8, or UTF-16 with a byte-order mark"),
        ('{"description": "Größe"}'.encode("latin-1"), "ill-formed UTF-8"),
        (b'{"convolutions": ' + b"[" * 10**5 + b"]" * 10**5 + b"}", "expected an object, but found a list"),
    ],
    ids=["no mark", "latin-1", "deep"],
)
def test_a_profile_that_cannot_be_read_is_named(command, content, complaint):
    command.write("profile.json", content)
    model = command.write("in.mlir", module_of([VOLUME]))
    done = command("legalize", model, "--profile", "profile.json", "-o", "-", status=1)
    assert "invalid profile 'profile.json'" in done.stderr
    assert complaint in done.stderr


def test_dynamic_shapes_must_be_given(command):
    command.write("in.mlir", module_of([VOLUME]).replace("tensor<1x", "tensor<?x"))
    flags = ["legalize", "in.mlir", "--profile", "conv2d", "-o", "out.mlir"]
    assert "its shapes are dynamic" in command(*flags, status=1).stderr
    assert not (command.folder / "out.mlir").exists()
    assert "matches" in command(*flags, "--shape", "arg0=5x4x6x6x2", "--verify").stdout


@pytest.mark.parametrize(
    ("profile", "complaint"),
    [
        ("conv3d", "is neither built in (conv2d"),
        ("{", "not valid JSON"),
        ("{}", "`convolutions` is missing"),
        ('{"convolutions": {}}', "in convolutions: expected a list"),
        ('{"convolutions": [], "pool": "NHWC"}', "unknown key `pool`; the keys are"),
        ('{"convolutions": [], "pooling": "NC"}', "in pooling: expected a layout"),
        ('{"convolutions": [], "matrix_product": "never"}', "neither convolutions nor a matrix product"),
        ('{"convolutions": [{"rank": -1}]}', "in convolutions[0]: `rank` must be"),
        (
            '{"convolutions": [{"rank": 3, "input": "NHWC"}]}',
            "convolutions[0].input: expected N, C and 3 spatial",
        ),
        ('{"convolutions": [{"rank": 2, "filter": "HWII"}]}', "convolutions[0].filter: expected I, O and 2"),
        ('{"convolutions": [{"rank": 2, "features": ["groups"]}]}', 'batch_groups, but found "groups"'),
    ],
)
def test_mistakes_in_a_profile_are_named(command, profile, complaint):
    done = command("legalize", "-", "--profile", profile, "-o", "-", input=module_of([VOLUME]), status=1)
    assert complaint in done.stderr
