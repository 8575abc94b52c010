"""The file in which a call keeps the tensors that do not fit in memory."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faltung
import numpy as np
import pytest

SOURCE = Path(__file__).with_name("through_a_file.mlir")
X = np.arange(64 * 1024, dtype=np.float32).reshape(64, 1024) % 251
FACTOR = sum(range(256))


@pytest.fixture(scope="module")
def model():
    return faltung.compile(SOURCE, threads=2)


@pytest.fixture
def folder(monkeypatch):
    """On a disk, which /tmp may not be."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as path:
        monkeypatch.setenv("TMPDIR", path)
        yield path


def holds_a_file_in(folder):
    descriptors = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return folder in Path("/proc/self/maps").read_text() + str(descriptors)


def test_calls_in_flight_have_their_own(model, folder):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(model, [X, -X]))
    np.testing.assert_array_equal(results, [FACTOR * X, -FACTOR * X])
    assert not holds_a_file_in(folder)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_has_no_name_is_not_inherited_and_goes_with_a_cancelled_call(model, folder):
    def look(fraction, seconds_left):
        assert holds_a_file_in(folder) and not os.listdir(folder)
        if (child := os.fork()) == 0:
            os._exit(holds_a_file_in(folder))
        assert os.waitpid(child, 0)[1] == 0
        raise TimeoutError

    with pytest.raises(TimeoutError), faltung.progress(look):
        model(X)
    assert not holds_a_file_in(folder)


@pytest.mark.parametrize(
    ("path", "reason"), [("/dev/shm", "that folder is itself in memory"), ("/absent", "No such file")]
)
def test_an_unfit_folder_is_named(model, monkeypatch, path, reason):
    monkeypatch.setenv("TMPDIR", path)
    with pytest.raises(faltung.FileError, match=rf"file of 64.0 MiB in {path}: {reason}.*\nnote: set TMPDIR"):
        model(X)


def test_a_limit_on_files_is_an_error_and_no_signal(model):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**25, limits[1]))
    try:
        with pytest.raises(faltung.FileError, match=r"may have at most 32\.0 MiB"):
            model(X)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_disk_without_room_is_found_before_the_work(folder):
    columns = shutil.disk_usage(folder).total // (64 * 4096) + 1
    too_large = faltung.compile(SOURCE.read_text().replace("64x256x", f"64x{columns}x"))
    with pytest.raises(faltung.FileError, match=r"its disk has only \d"):
        too_large(X)


@pytest.mark.uninstrumented
def test_a_file_system_without_unnamed_files(model, command, folder):
    source, library = Path(__file__).parents[1] / "command" / "no_tmpfile.c", command.folder / "preload.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    model.save(command.folder / "m.faltung")
    np.save(command.folder / "x.npy", X)
    command("run", "m.faltung", "-i", "x.npy", "-o", "y.npy", env={"LD_PRELOAD": str(library)})
    np.testing.assert_array_equal(np.load(command.folder / "y.npy"), FACTOR * X)
    assert not os.listdir(folder)


@pytest.mark.uninstrumented
def test_its_pages_stay_within_the_peak(model, command):
    report = model.report()
    assert "temporary file of each call: 64.0 MiB" in report
    peak = int(re.search(r"peak memory: .* \((\d+) bytes\)", report)[1])
    model.save(command.folder / "m.faltung")
    np.save(command.folder / "x.npy", X)
    assert command.resident_bytes("run", "m.faltung", "-i", "x.npy", "--threads", 2) < 1.1 * peak < 2**25
