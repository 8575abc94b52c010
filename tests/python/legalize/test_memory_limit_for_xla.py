"""`faltung legalize --memory-limit`, with XLA as the other back end."""

import re

import faltung
import jax
import numpy as np
import pytest
from jax.extend.backend import get_backend, get_compile_options

MIB = 2**20
SHAPES = [(1, 96, 16, 16, 1), (3, 3, 3, 1, 16), (3, 3, 3, 16, 16), (3, 3, 3, 16, 1)]
INPUTS = [np.random.default_rng(0).standard_normal(shape, np.float32) / 5 for shape in SHAPES]


def network(x, first, second, last):
    def layer(x, w):
        layout = ("NDHWC", "DHWIO", "NDHWC")
        return jax.nn.relu(jax.lax.conv_general_dilated(x, w, (1, 1, 1), "SAME", dimension_numbers=layout))

    x = jax.lax.reduce_window(layer(x, first), -np.inf, jax.lax.max, (1, 3, 3, 3, 1), (1,) * 5, "SAME")
    return layer(x + layer(x, second), last)


def text_of(function, *arguments):
    return jax.jit(function).lower(*arguments).as_text()


def bytes_in_xla(module):
    backend = get_backend("cpu")
    program = backend.compile_and_load(module, backend.devices()[:1], get_compile_options(1, 1))
    stats = program.get_compiled_memory_stats()
    return stats.argument_size_in_bytes + stats.output_size_in_bytes + stats.temp_size_in_bytes


def total_flops(report):
    return float(re.search(r"in all: FLOPs ([\d.]+) M", report)[1])


@pytest.mark.parametrize("profile", ["conv2d", "matmul", "ttnn-conv3d"])
def test_xla_runs_the_loops_within_the_limit(command, run_xla, assert_close, profile):
    text = text_of(network, *INPUTS)
    words = ("legalize", command.write("in.mlir", text), "--profile", profile)
    whole = command(*words, "-o", "whole.mlir").stdout
    streamed = command(*words, "-o", "slabs.mlir", "--memory-limit", "2M").stdout
    before, after = ((command.folder / name).read_text() for name in ("whole.mlir", "slabs.mlir"))
    assert bytes_in_xla(after) <= 2 * MIB < bytes_in_xla(before)
    assert_close(run_xla(after, INPUTS)[0], run_xla(text, INPUTS)[0])
    assert 1 <= total_flops(streamed) / total_flops(whole) < 1.25
    again = command("legalize", "slabs.mlir", "--profile", profile, "-o", "again.mlir")
    assert again.stdout == "nothing to rewrite\n"


def test_the_states_of_several_loops_are_not_all_made_at_once(run_xla, assert_close):
    def normed(x, widen, *filters):
        for w in filters:
            wide = jax.nn.relu(jax.lax.conv(x, widen, (1,), "SAME"))
            x = jax.lax.conv(wide, w, (1,), "VALID")
            x = x / abs(x).max()
        return x

    rng = np.random.default_rng(0)
    shapes = [(1, 2, 2**16), (16, 2, 3), *[(2, 16, 3)] * 8]
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    text = text_of(normed, *inputs)
    streamed = faltung.legalize(text, profile="conv2d", memory_limit="3M")
    # The eight states alone would take that much.
    assert streamed.count("stablehlo.while") >= 8 and bytes_in_xla(streamed) < 4 * MIB
    assert_close(run_xla(streamed, inputs)[0], run_xla(text, inputs)[0])


def test_verify_and_a_limit_that_is_too_low(command):
    text = text_of(network, *INPUTS)
    words = ("legalize", command.write("in.mlir", text), "--profile", "conv2d", "-o", "out.mlir", "--verify")
    message = command(*words, "--memory-limit", "1K", status=1).stderr
    limit = re.search(r"the smallest memory limit that works is (\S+)", message)[1]
    assert not (command.folder / "out.mlir").exists()
    assert "result0 matches the original's" in command(*words, "--memory-limit", limit).stdout


def test_a_model_that_fits_is_legalized_as_without_a_limit():
    free, roomy, tight = (
        faltung.legalize(text_of(network, *INPUTS), profile="conv2d", memory_limit=limit)
        for limit in (None, "1G", "2M")
    )
    assert roomy == free and "stablehlo.while" not in free and "stablehlo.while" in tight


def test_the_rest_of_the_model_stays():
    text = text_of(network, *INPUTS).replace("xf32>, %arg2", 'xf32> {my.note = "kept"}, %arg2', 1)
    other = "func.func public @other(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }\n"
    text = text.replace("func.func public @main", other + "func.func public @main")
    streamed = faltung.legalize(text, profile="conv2d", memory_limit="2M")
    assert 'my.note = "kept"' in streamed and re.findall(r"func.func \w* ?@(\w+)", streamed) == [
        "other",
        "main",
    ]


def test_a_signature_that_streaming_would_change_is_refused():
    text = text_of(lambda x, *weights: network(x.real, *weights), INPUTS[0].astype(np.complex64), *INPUTS[1:])
    with pytest.raises(faltung.Error, match="cannot be streamed while it takes or gives"):
        faltung.legalize(text, profile="conv2d", memory_limit="2M")
