"""The tool that fits the planner's costs, on times that it measures and on times that are made up."""

import re
import subprocess

import pytest

LAYER = "32 32 64x64 3x3 stride=2 relu"


@pytest.fixture
def fit(build_folder):
    def run(*words, status=0):
        done = subprocess.run(
            [build_folder / "bin" / "faltung-fit", *words], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_it_times_the_plans_that_it_then_fits(fit, tmp_path):
    wide = "128 128 56x56 3x3 relu"  # Other costs give LAYER no other plan.
    measured = fit("measure", "--plans=3", "--seconds=0", wide)
    lines = [line.split("\t") for line in measured.splitlines()]
    assert len({plan for _, _, plan in lines}) == 3
    assert all(float(seconds) > 0 and layer == wide for seconds, layer, _ in lines)
    (tmp_path / "times.txt").write_text(measured)
    assert (
        len(re.findall(r"^    \.\w+ = [\d.e+-]+,$", fit("costs", tmp_path / "times.txt"), re.MULTILINE)) > 20
    )


def test_the_costs_follow_the_times(fit, tmp_path):
    """Whichever of two plans is said to be faster is chosen afterwards. One of them was not before."""
    rest = "block = [1, 4, 8], input_block = 32, output_block = 32, rows = 6, columns = 16, lanes = 8"
    plans = [
        f"#cpu.plan<{start}, {rest}>" for start in ("direct, tile = [1, 1, 1]", "winograd, tile = [1, 1, 4]")
    ]
    regrets = []
    for fast, slow in (plans, plans[::-1]):
        (tmp_path / "times.txt").write_text(f"1\t{LAYER}\t{fast}\n1.25\t{LAYER}\t{slow}\n")
        regrets.append(
            re.search(r"([\d.]+) ([\d.]+) " + LAYER, fit("costs", tmp_path / "times.txt")).groups()
        )
    assert sorted(regrets) == [("1.000", "1.000"), ("1.250", "1.000")]


def test_each_line_names_its_cores(fit, tmp_path):
    deep = "256 256 14x14 3x3"
    measured = "".join(fit("measure", "--plans=1", "--seconds=0", f"--cores={n}", deep) for n in (1, 16))
    (one, few), (sixteen, many) = (line.split("\t")[1:] for line in measured.splitlines())
    assert (one, sixteen) == (f"{deep} cores=1", f"{deep} cores=16")
    assert few != many
    (tmp_path / "times.txt").write_text(measured)
    assert re.findall(r"cores=(\d+)", fit("costs", tmp_path / "times.txt")) == ["1", "16"]


def test_bad_input_is_named(fit, tmp_path):
    assert "'32 32 8x8 3' is not a layer" in fit("measure", "32 32 8x8 3", status=1)
    (tmp_path / "times.txt").write_text("soon\n")
    assert "is not a time, a layer and a plan: soon" in fit("costs", tmp_path / "times.txt", status=1)
