"""Whatever stops a run, the earlier output stays whole and nothing is left beside it."""

import os
import pty
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

IOTA = """func.func @main() -> tensor<100000xf32> {
  %0 = stablehlo.iota dim = 0 : tensor<100000xf32>
  return %0 : tensor<100000xf32>
}"""

ENDLESS = """func.func @main() -> tensor<f32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.while(%x = %one) : tensor<f32>
    cond {
      %positive = stablehlo.compare GE, %x, %one : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %positive : tensor<i1>
    } do {
      %next = stablehlo.add %x, %one : tensor<f32>
      stablehlo.return %next : tensor<f32>
    }
  return %0 : tensor<f32>
}"""


@pytest.fixture
def earlier_output(command):
    command.write("iota.mlir", IOTA)
    command.write("endless.mlir", ENDLESS)
    output = command.write("out.npz", "earlier")
    yield output.name
    assert output.read_text() == "earlier"
    assert sorted(os.listdir(command.folder)) == ["endless.mlir", "iota.mlir", "out.npz"]


def test_a_write_that_fails_halfway(command, earlier_output):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    error = command("run", "iota.mlir", "-o", earlier_output, status=1, preexec_fn=limit_files).stderr
    assert "cannot write out.npz: File too large" in error


@pytest.mark.usefixtures("earlier_output")
def test_a_full_disk(command):
    with open("/dev/full", "w") as full:
        for subcommand in (["run"], ["run", "-o", "-"], ["compile", "-o", "-"], ["inspect"]):
            assert (
                "No space left on device" in command(*subcommand, "iota.mlir", stdout=full, status=1).stderr
            )


@pytest.mark.usefixtures("earlier_output")
def test_a_closed_pipe(command):
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in command("run", "iota.mlir", "-o", "-", stdout=writer, status=1).stderr
    os.close(writer)


def test_sigint_while_a_terminal_shows_progress(command, earlier_output):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [command.path, "run", "endless.mlir", "-o", earlier_output],
        cwd=command.folder,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        shown = b""
        while b"running" not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)


@pytest.fixture(scope="module")
def without_unnamed_files(tmp_path_factory):
    """An environment in which every file system is like NFS, which has no O_TMPFILE."""
    library = tmp_path_factory.mktemp("preload") / "no_tmpfile.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("no_tmpfile.c"), "-o", library], check=True
    )
    return os.environ | {"LD_PRELOAD": str(library)}


@pytest.mark.uninstrumented
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_a_temporary_file_that_has_a_name(
    command, earlier_output, without_unnamed_files, number
):
    process = subprocess.Popen(
        [command.path, "run", "endless.mlir", "-o", earlier_output],
        cwd=command.folder,
        env=without_unnamed_files,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    try:
        deadline = time.monotonic() + 60
        while not any(command.folder.glob(".faltung-*")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    finally:
        process.kill()


def test_compiling_needs_no_temporary_folder(command):
    done = command("run", command.write("iota.mlir", IOTA), "--no-cache", env={"TMPDIR": "/proc/absent"})
    assert "max 99999" in done.stdout


def test_an_output_is_replaced_through_its_link_and_keeps_its_mode(command):
    target = command.write("target.npy", "earlier")
    target.chmod(0o600)
    (command.folder / "link.npy").symlink_to(target)
    command("run", command.write("iota.mlir", IOTA), "-o", "link.npy")
    assert target.read_bytes().startswith(b"\x93NUMPY")
    assert target.stat().st_mode & 0o777 == 0o600
