import os
import subprocess

import numpy as np
import pytest
from small_models import DENSE, FUNCTIONS, elementwise, result_of, save_dense

RUN = ("dense.mlir", "-w", "weights.npz", "-i", "x.npy")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries_of(cache):
    return {path: path.stat().st_ino for path in cache.glob("*.faltung-cache")}


def bytes_in(cache):
    return sum(-(-path.stat().st_size // 4096) * 4096 for path in cache.glob("*.faltung-*"))


def test_a_hit_compiles_nothing_and_takes_new_weights(command, cache, assert_close):
    save_dense(command)
    result_of(command, *RUN)
    first = entries_of(cache)
    _, _, want = save_dense(command, seed=1)
    assert_close(result_of(command, *RUN), want)
    assert len(first) == 1
    assert entries_of(cache) == first


def test_all_that_changes_the_code_is_in_the_key(command, cache):
    variants = [
        (DENSE,),
        (DENSE.replace("stablehlo.add", "stablehlo.subtract"),),
        (DENSE, "--math", "strict"),
        (DENSE, "--cpu", "x86-64-v2"),
        (DENSE, "--argument-types", "main=parameter,_,_"),
    ]
    for variant in variants:
        command.inspect(*variant)
    command.inspect(DENSE, "--threads", 7)
    command.inspect(DENSE, "--memory-limit", "1G", "--math", "fast", "--cpu", "native", "--entry", "main")
    command("compile", "model.mlir", "--target", "cpu", "--conv3d", "conv2d", "-o", "m.faltung")
    refused = command("compile", "model.mlir", "--memory-limit", "1K", "-o", "m.faltung", status=1)
    assert "but the memory limit is 1.00 KiB" in refused.stderr
    assert len(entries_of(cache)) == len(variants)


def test_code_that_was_not_verified_is_not_taken_for_verified(command, cache):
    for verify in ("0", "", "1"):
        command("inspect", command.write("model.mlir", DENSE), env={"FALTUNG_VERIFY": verify})
    assert len(entries_of(cache)) == 2


def test_a_damaged_entry_is_compiled_again(command, cache, assert_close):
    _, _, want = save_dense(command)
    result_of(command, *RUN)
    (entry,) = entries_of(cache)
    whole = entry.read_bytes()
    entry.write_bytes(whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:])
    assert_close(result_of(command, *RUN), want)
    assert entry.read_bytes() == whole


def test_the_least_recently_used_go_and_other_files_stay(command, cache):
    command.inspect(DENSE)
    (oldest,) = entries_of(cache)
    command.inspect(DENSE, "--math", "strict")
    (unused,) = entries_of(cache).keys() - {oldest}
    for age, path in enumerate([oldest, unused], start=1):
        os.utime(path, (age, age))
    command.inspect(DENSE)
    (cache / "notes.txt").write_text("mine")

    # Without the unused one, a third program just fits in nine tenths of this.
    limit = {"FALTUNG_CACHE_SIZE": str(bytes_in(cache) * 10 // 9 + 10)}
    command("inspect", command.write("other.mlir", DENSE), env=limit)
    assert len(entries_of(cache)) == 2
    assert oldest.exists() and (cache / "notes.txt").exists()
    assert not unused.exists()


@pytest.mark.parametrize("tally", [None, b"", b"\xff" * 8, b"\x7f" * 8])
def test_the_limit_holds_for_parts_too(command, cache, tally):
    command.inspect(elementwise(*FUNCTIONS))
    limit = bytes_in(cache) // 2
    if tally is not None:
        (cache / "faltung-tally").write_bytes(tally)
    for op in FUNCTIONS:
        command("inspect", command.write("m.mlir", elementwise(op)), env={"FALTUNG_CACHE_SIZE": str(limit)})
        assert limit / 2 < bytes_in(cache) <= limit


def test_it_can_be_off_or_unusable(command, cache):
    save_dense(command)
    command("run", *RUN, "--no-cache")
    command("run", *RUN, env={"FALTUNG_CACHE_SIZE": "0"})
    assert not cache.exists()
    assert "is not cached" in command("run", *RUN, env={"FALTUNG_CACHE_DIR": "x.npy/cache"}).stderr


def test_a_large_entry_leaves_the_others(command, cache):
    command.inspect(DENSE)
    small = entries_of(cache)
    table = np.arange(50_000, dtype=np.float32).tobytes().hex()
    large = f"""func.func @main() -> tensor<50000xf32> {{
      %0 = stablehlo.constant dense<"0x{table}"> : tensor<50000xf32>
      return %0 : tensor<50000xf32>
    }}"""
    for limit in ("100K", "210K"):
        done = command("inspect", command.write("large.mlir", large), env={"FALTUNG_CACHE_SIZE": limit})
        assert "more than half of FALTUNG_CACHE_SIZE" in done.stderr
        assert entries_of(cache) == small

    # Nor does one that was stored under a higher limit.
    command("inspect", "large.mlir")
    command("inspect", command.write("other.mlir", DENSE), env={"FALTUNG_CACHE_SIZE": "100K"})
    assert len(entries_of(cache)) == 2 and entries_of(cache).items() > small.items()


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can make a file that another user owns")
    os.chown(path, 12345, -1)


@pytest.mark.parametrize(
    "expose", [give_away, lambda path: path.chmod(0o777), lambda path: path.chmod(0o770)]
)
@pytest.mark.parametrize("exposed", ["folder", "entry"])
def test_code_that_others_could_have_written_is_not_run(command, cache, assert_close, expose, exposed):
    _, _, want = save_dense(command)
    result_of(command, *RUN)
    (entry,) = entries_of(cache)
    assert (cache.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    other = command.write("other.mlir", DENSE.replace("stablehlo.add", "stablehlo.subtract"))
    command("compile", other, "--argument-types", "main=parameter*2,input", "--no-cache", "-o", entry)
    planted = entry.read_bytes()
    assert not np.allclose(result_of(command, *RUN), want, atol=1e-3)

    expose(cache if exposed == "folder" else entry)
    done = command("run", *RUN, "-o", "y.npy")
    assert_close(np.load(command.folder / "y.npy"), want)
    assert ("is not cached" in done.stderr) == (entry.read_bytes() == planted) == (exposed == "folder")


@pytest.mark.parametrize("base", ["", "relative"])
def test_xdg_cache_home_must_be_absolute(command, monkeypatch, tmp_path_factory, base):
    monkeypatch.delenv("FALTUNG_CACHE_DIR")
    home = tmp_path_factory.mktemp("home")
    model = command.write("m.mlir", DENSE)
    command("inspect", model, env={"XDG_CACHE_HOME": base, "HOME": base})
    command("inspect", model, env={"XDG_CACHE_HOME": base, "HOME": str(home)})
    command("inspect", model, env={"XDG_CACHE_HOME": str(home / "xdg")})
    assert os.listdir(command.folder) == ["m.mlir"]
    assert len(entries_of(home / ".cache/faltung")) == len(entries_of(home / "xdg/faltung")) == 1


def test_processes_share_it(command, cache, assert_close):
    _, _, want = save_dense(command)
    processes = [
        subprocess.Popen([command.path, "run", *RUN, "-o", f"{i}.npy"], cwd=command.folder) for i in range(4)
    ]
    for i, process in enumerate(processes):
        assert process.wait() == 0
        assert_close(np.load(command.folder / f"{i}.npy"), want)
    assert len(entries_of(cache)) == 1
