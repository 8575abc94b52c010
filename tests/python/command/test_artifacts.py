"""Compiled models as files."""

import json
import platform
from pathlib import Path

import numpy as np
import pytest
from small_models import DENSE, result_of, save_dense

SAVED = Path(__file__).parents[2] / "artifacts"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs code for x86-64")


def test_stored_weights_can_be_replaced(command, assert_close):
    weights, x, want = save_dense(command)
    command("compile", "dense.mlir", "--weights", "weights.npz", "-o", "m.faltung")
    assert_close(result_of(command, "m.faltung", "-i", "x.npy"), want)

    np.savez(command.folder / "kernel.npz", **{"dense.kernel": -weights["dense.kernel"]})
    negated = weights["dense.bias"] - x.astype(np.float64) @ weights["dense.kernel"].T
    assert_close(result_of(command, "m.faltung", "-i", "x.npy", "-i", "kernel.npz"), negated)
    for words in (["run", "-i", "x.npy"], ["compile", "-o", "m.faltung"]):
        error = command(*words, "m.faltung", "-w", "kernel.npz", status=1).stderr
        assert "replaces all of the model's parameters, but has no value for params['dense']['bias']" in error
    command("compile", "m.faltung", "-i", "kernel.npz", "-o", "m.faltung")
    assert_close(result_of(command, "m.faltung", "-i", "x.npy"), negated)

    _, _, want = save_dense(command, seed=1)
    command("compile", "m.faltung", "-w", "weights.npz", "-o", "m.faltung")
    assert_close(result_of(command, "m.faltung", "-i", "x.npy"), want)


def test_weights_can_come_later(command, assert_close):
    save_dense(command)
    command("compile", "dense.mlir", "--argument-types", "main=parameter*2,input", "-o", "m.faltung")
    assert "2 arguments have no value" in command("run", "m.faltung", "-i", "x.npy", status=1).stderr
    for seed in (1, 2):
        _, _, want = save_dense(command, seed)
        assert_close(result_of(command, "m.faltung", "-w", "weights.npz", "-i", "x.npy"), want)


def test_it_is_reproducible_and_holds_its_source(command):
    save_dense(command)
    first, second = (
        command("compile", "dense.mlir", "-w", "weights.npz", "--no-cache", "-o", "-", text=False).stdout
        for _ in range(2)
    )
    assert first == second
    assert command("inspect", "-", "--source", input=first, text=False).stdout.decode() == DENSE


@on_x86
def test_the_best_code_is_chosen_at_load(command, assert_close):
    _, _, want = save_dense(command)
    cpus = ("--cpu", "aarch64,x86-64-v2", "--cpu", "x86-64-v4,x86-64-v3")
    command("compile", "dense.mlir", "-w", "weights.npz", *cpus, "-o", "m.faltung")
    report = json.loads(command("inspect", "m.faltung", "--json").stdout)
    assert len(report["cpus"]) == 4
    assert report["cpu"] == command.inspect(DENSE)["cpu"]
    assert_close(result_of(command, "m.faltung", "-i", "x.npy"), want)
    assert_close(result_of(command, "m.faltung", "-i", "x.npy", "--cpu", "x86-64-v2"), want)
    error = command("run", "m.faltung", "-i", "x.npy", "--cpu", "aarch64", status=1).stderr
    assert "is for aarch64, and this CPU is x86_64" in error


def test_damage_and_options_that_cannot_apply_are_refused(command):
    save_dense(command)
    content = command("compile", "dense.mlir", "-w", "weights.npz", "-o", "-", text=False).stdout

    def error(content, *flags):
        return command(
            "run", command.write("m.faltung", content).name, "-i", "x.npy", *flags, status=1
        ).stderr

    assert "m.faltung is damaged: it has 1000 bytes" in error(content[:1000])
    assert "checksum of its section WGHT" in error(content[:-1] + bytes([content[-1] ^ 1]))
    assert "format has version 9" in error(content[:8] + b"\x09" + content[9:])
    assert "so --math strict cannot apply" in error(content, "--math", "strict")
    assert "so --argument-types cannot apply" in error(content, "--argument-types", "main=input*3")
    assert "but the memory limit is 1.00 KiB" in error(content, "--memory-limit", "1K")


@on_x86
def test_an_artifact_of_the_first_format_still_runs(command, assert_close):
    """The file is never made again: later releases must load it as it is."""
    x = np.linspace(-2, 2, 48, dtype=np.float32).reshape(3, 16)
    kernel = np.cos(np.arange(128.0)).reshape(16, 8).astype(np.float32)
    np.save(command.folder / "x.npy", x)
    command("run", SAVED / "format-1.faltung", "-i", "x.npy", "-o", "y.npz")
    want = x.astype(np.float64) @ kernel
    for _ in range(3):
        want = np.tan(want / 16)
    with np.load(command.folder / "y.npz") as results:
        assert_close(results["result0"], want)
        assert_close(results["result1"], want)


def test_an_artifact_of_the_second_format_loads_whole(command):
    """It is never made again either. It has a plan, loops and a temporary file."""
    saved = SAVED / "format-2.faltung"
    assert command("compile", saved, "-o", "-", text=False).stdout == saved.read_bytes()
    x = np.arange(64 * 1024, dtype=np.float32).reshape(64, 1024) % 251
    np.save(command.folder / "x.npy", x)
    np.testing.assert_array_equal(result_of(command, saved, "-i", "x.npy"), sum(range(256)) * x)


def test_a_stream_of_the_second_format_loads_whole(command):
    saved = SAVED / "format-2-stream.faltung"
    assert command("compile", saved, "-o", "-", text=False).stdout == saved.read_bytes()
    x = np.arange(21, dtype=np.float32) ** 2
    np.save(command.folder / "x.npy", x.reshape(1, 21, 1))
    want = np.correlate(x, [1, 2, 4], "same").reshape(1, 21, 1)
    np.testing.assert_array_equal(result_of(command, saved, "-i", "x.npy"), want)


def test_an_artifact_of_the_third_format_loads_whole(command, assert_close):
    """Its three sizes share a matrix, which is prepared in pieces, and each has a table of its own."""
    saved = SAVED / "format-3.faltung"
    assert command("compile", saved, "-o", "-", text=False).stdout == saved.read_bytes()
    matrix = np.cos(np.arange(128.0)).reshape(8, 16)
    for rows in (1, 3, 20):
        x = np.linspace(-2, 2, rows * 16, dtype=np.float32).reshape(rows, 16)
        np.save(command.folder / "x.npy", x)
        want = x @ matrix.T + np.arange(rows * 8).reshape(rows, 8) / rows
        assert_close(result_of(command, saved, "-i", "x.npy"), want)


def test_an_artifact_of_the_first_release_loads_whole(command, assert_close):
    """Release 0.1.0 wrote it. Writing it again shows that no part of it was skipped."""
    released = SAVED / "release-0.1.0.faltung"
    assert command("compile", released, "-o", "-", text=False).stdout == released.read_bytes()
    report = json.loads(command("inspect", released, "--json").stdout)
    assert report["cpus"] == ["x86-64-v2", "x86-64-v3", "aarch64"]
    assert report["results"] == [{"name": "features", "type": "f32[1,10,10,16]"}]
    assert "net.py:3:9 in conv" in [layer["location"] for layer in report["layers"]]

    x = np.sin(np.arange(2304.0) ** 2).reshape(1, 12, 12, 16).astype(np.float32)
    kernel = np.cos(np.arange(2304.0)).reshape(3, 3, 16, 16)
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), axis=(1, 2))
    want = np.einsum("nhwiyx,yxio->nhwo", windows, kernel) + np.arange(1600).reshape(1, 10, 10, 16) / 1024
    np.save(command.folder / "x.npy", x)
    assert_close(result_of(command, released, "-i", "x.npy"), want)
