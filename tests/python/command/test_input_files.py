"""The command never harms the files that it reads, and a change to them never gives a wrong result."""

import contextlib
import fcntl
import json
import os
import subprocess

import numpy as np
import pytest
import safetensors.numpy
from small_models import save_dense

GIVEN = ("-w", "hub/index.json", "-i", "x=x.npy")
SUBCOMMANDS = {
    "run": ("run", "--expect", "y.npy"),
    "compile": ("compile",),
    "ttnn": ("compile", "--target", "ttnn"),
    "legalize": ("legalize", "--profile", "profile.json"),
}


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def files(command):
    weights, _, want = save_dense(command)
    (command.folder / "hub").mkdir()
    command.write("hub/shard.safetensors", safetensors.numpy.save(weights))
    command.write("hub/index.json", json.dumps({"weight_map": dict.fromkeys(weights, "shard.safetensors")}))
    command.write("profile.json", "{}")
    np.save(command.folder / "y.npy", want)
    (command.folder / "link").symlink_to("x.npy")
    (command.folder / "hard-link").hardlink_to(command.folder / "x.npy")
    command("compile", "dense.mlir", *GIVEN, "-o", "m.faltung")
    before = contents_of(command.folder)
    yield
    assert contents_of(command.folder) == before


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_the_output_replaces_no_input(command, subcommand):
    words = (*SUBCOMMANDS[subcommand], *GIVEN)
    inputs = ["dense.mlir", "hub/../x.npy", "link", "hard-link", "hub/index.json", "hub/shard.safetensors"]
    for output in inputs + {"run": ["y.npy"], "legalize": ["profile.json"]}.get(subcommand, []):
        assert "would replace" in command(*words, "dense.mlir", "-o", output, status=1).stderr
    if subcommand != "compile":
        assert "would replace the model" in command(*words, "m.faltung", "-o", "m.faltung", status=1).stderr
    with open(command.folder / "dense.mlir") as model:
        assert "would replace" in command(*words, "-", "-o", "dense.mlir", stdin=model, status=1).stderr
    with open(command.folder / "x.npy", "a") as output:
        assert "would replace" in command(*words, "dense.mlir", "-o", "-", stdout=output, status=1).stderr


def run_with_a_pause(command, change, *words):
    """Calls `change` when the command has opened its model and weights, and waits for its input."""
    os.mkfifo(command.folder / "pipe")
    process = subprocess.Popen(
        [command.path, "run", *words, "-i", "pipe", "-o", "out.npy"],
        cwd=command.folder,
        stderr=subprocess.PIPE,
        text=True,
    )
    with open(command.folder / "pipe", "wb") as pipe:
        change()
        pipe.write((command.folder / "x.npy").read_bytes())
    error = process.communicate(timeout=300)[1]
    return process.returncode, error


@pytest.mark.parametrize("name", ["m.faltung", "w.safetensors", "dense.mlir"])
@pytest.mark.parametrize("how", ["overwritten", "truncated", "renamed over"])
def test_a_file_that_changes_before_it_has_been_read(command, assert_close, name, how):
    weights, _, want = save_dense(command)
    command.write("w.safetensors", safetensors.numpy.save(weights))
    command("compile", "dense.mlir", "-w", "w.safetensors", "-o", "m.faltung")
    path = command.folder / name
    other = path.read_bytes()[:-4] + b"    "

    def change():
        if how == "renamed over":
            command.write("other", other).rename(path)
        else:
            path.write_bytes(other if how == "overwritten" else b"")

    words = ["m.faltung"] if name == "m.faltung" else ["dense.mlir", "-w", "w.safetensors"]
    status, error = run_with_a_pause(command, change, *words)
    if how == "renamed over":
        assert status == 0, error
        assert_close(np.load(command.folder / "out.npy"), want)
    else:
        assert status == 1 and ("was changed while it" in error or "was cut short" in error), error
        assert not (command.folder / "out.npy").exists()


def test_several_threads_meet_a_file_that_was_cut_short(command):
    weights, _, _ = save_dense(command)
    command.write("w.safetensors", safetensors.numpy.save(weights))
    command("compile", "dense.mlir", "-w", "w.safetensors", "-o", "m.faltung")
    os.mkfifo(command.folder / "pipe")
    # A full pipe holds the first thread in its message, while the others go on to the file.
    reader, writer = os.pipe()
    os.write(writer, b" " * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    words = "run", "m.faltung", "-i", "pipe", "--threads", "4"
    process = subprocess.Popen([command.path, *words], cwd=command.folder, stderr=writer)
    os.close(writer)
    with open(command.folder / "pipe", "wb") as pipe:
        command.write("m.faltung", b"")
        pipe.write((command.folder / "x.npy").read_bytes())
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout=1)
    with open(reader) as error:
        assert error.read().count("was cut short") == 1
    assert process.wait(timeout=300) == 1
