"""What the command says: help, errors, --expect, inspect and bench."""

import json
import re

import numpy as np
import pytest
from small_models import DENSE, identity, save_dense


@pytest.mark.parametrize("subcommand", ["run", "compile", "bench", "inspect"])
def test_help_has_the_shared_options_and_an_example(command, subcommand):
    text = command(subcommand, "--help").stdout
    for words in (
        "--entry",
        "--threads",
        "--argument-types",
        "--math",
        "--memory-limit",
        f"faltung {subcommand} m",
    ):
        assert words in text


@pytest.mark.parametrize(
    "words",
    ["", "walk m", "run", "run m n", "compile m", "run m --target ttnn"]
    + [
        f"compile m -o n --{option}"
        for option in ("target gpu", "conv3d native", "target ttnn --cpu aarch64")
    ]
    + [f"run m --{option}" for option in ("threads 0", "threads 2x", "math loose", "memory-limit much")]
    + [f"run m --{option}" for option in ("cpu z80", "shape x", "shape x=1xx2", "tolerance -1", "fast")],
)
def test_wrong_usage(command, words):
    done = command(*words.split(), status=2)
    assert done.stderr.startswith("error: ")
    assert not done.stdout


def test_every_unsupported_op_is_reported_where_the_user_wrote_it(command):
    module = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.custom_call @first(%x) : (tensor<f32>) -> tensor<f32>
          loc("Conv3d[conv3d]/forward(model.py:33)/aten__convolution_overrideable")
      %1 = stablehlo.custom_call @second(%0) : (tensor<f32>) -> tensor<f32>
          loc("jit(f)/decoder/ffi"(callsite("decode"("vae.py":7:12 to :30) at "main"("run.py":1:1))))
      return %1 : tensor<f32>
    }"""
    lines = command("inspect", command.write("m.mlir", module), status=1).stderr.splitlines()
    first, second = (line for line in lines if "error" in line)
    assert re.match(r"model\.py:33: error: .*in conv3d.*first", first)
    assert re.match(r"vae\.py:7:12: error: .*in decoder.*second", second)


def test_an_entry_must_be_clear(command):
    command.write("m.mlir", identity("f32").replace("main", "one") + identity("i8").replace("main", "two"))
    assert "choose with --entry among: one, two" in command("inspect", "m.mlir", status=1).stderr
    assert "i8[]" in command("inspect", "m.mlir", "--entry", "two").stdout


def test_expect(command):
    _, _, want = save_dense(command)
    run = ("run", "dense.mlir", "-w", "weights.npz", "-i", "x.npy", "--expect")
    np.savez(command.folder / "right.npz", logits=want)
    np.save(command.folder / "scaled.npy", want * 1.01)
    np.save(command.folder / "nan.npy", np.where(want == want.max(), np.nan, want))
    np.save(command.folder / "short.npy", want[1:])
    assert "result0 matches 'logits' in right.npz" in command(*run, "right.npz").stdout
    assert "error 9.9e-03" in command(*run, "scaled.npy", "-o", "y.npy", status=1).stdout
    assert not (command.folder / "y.npy").exists()
    command(*run, "scaled.npy", "--tolerance", 0.02)
    command(*run, "nan.npy", "--tolerance", 1000, status=1)
    assert "result0 is f32[5,24], but short.npy is f64[4,24]" in command(*run, "short.npy", status=1).stderr


def test_inspect(command):
    report = command.inspect(DENSE, "--argument-types", "main=parameter*2,input")
    (layer,) = (layer for layer in report["layers"] if not layer["in_prepare"])
    assert layer["location"] == "net.py:12:4 in head"
    assert layer["flops"] == report["flops"] == 2 * 5 * 16 * 24
    assert (report["memory"]["inputs"], report["memory"]["results"]) == (5 * 16 * 4, 5 * 24 * 4)
    text = command("inspect", "model.mlir").stdout
    for words in (
        "f32[24,16]  params['dense']['kernel']",
        "3.84 kFLOP",
        "net.py:12:4 in head",
        "peak memory: ",
    ):
        assert words in text


def test_names_stay_text(command):
    report = command.inspect(identity("f32", names=[r"a\22b\0A\1B[2J\FF"]))
    assert report["arguments"][0]["name"] == 'a"b\n\x1b[2J\ufffd'
    assert rb'a"b\x0a\x1b[2J' in command("inspect", "model.mlir", text=False).stdout


def test_bench(command):
    command.write("m.mlir", DENSE)
    bench = ("bench", "m.mlir", "--argument-types", "main=parameter*2,input", "--threads", 3, "--runs", 5)
    report = json.loads(command(*bench, "--json", "--profile").stdout)
    assert (report["runs"], report["threads"], report["flops"]) == (5, 3, 3840)
    assert 0 < report["min_seconds"] <= report["median_seconds"] <= report["max_seconds"]
    (layer,) = report["layers"]
    assert 0 < layer["seconds"] <= report["median_seconds"]
    assert layer["share_of_peak"] == pytest.approx(
        3840e-9 / layer["seconds"] / report["peak_gflops_per_second"]
    )
    assert " of 5 calls" in command(*bench).stdout


def test_an_option_that_a_target_ignores_gets_a_note(command):
    words = ("compile", command.write("model.mlir", DENSE), "-o", "out")
    limits = ("--memory-limit", "1G", "--threads", 2)
    notes = command(*words, *limits, "--target", "ttnn").stderr
    assert "note: --threads is ignored" in notes and "--memory-limit" not in notes
    assert command(*words, "--target", "ttnn").stderr == command(*words, *limits).stderr == ""


@pytest.mark.parametrize("words", [("compile", "--target", "ttnn"), ("legalize", "--profile", "conv2d")])
@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_a_report_stays_out_of_a_file_on_standard_output(command, words, output):
    model = command.write("model.mlir", DENSE)
    report = command(*words, model, "-o", "out").stdout
    done = command(*words, model, "-o", output)
    assert report and (done.stdout, done.stderr) == ((command.folder / "out").read_text(), report)
