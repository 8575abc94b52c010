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


def test_the_costs_follow_the_times(fit, tmp_path):
    lines = [line.split("\t") for line in fit("measure", "--plans=4", "--seconds=0", LAYER).splitlines()]
    assert len({plan for _, _, plan in lines}) == 4
    assert all(float(seconds) > 0 and layer == LAYER for seconds, layer, _ in lines)

    # The planner's own choice comes first. Here it is the slowest.
    times = tmp_path / "times.txt"
    times.write_text(
        "".join(f"{1.1 if i == 0 else 1}\t{LAYER}\t{plan}\n" for i, (*_, plan) in enumerate(lines))
    )
    report = fit("costs", times)
    assert f"1.100 1.000 {LAYER}" in report
    assert len(re.findall(r"^    \.\w+ = [\d.e+-]+,$", report, re.MULTILINE)) > 20


def test_bad_input_is_named(fit, tmp_path):
    assert "'32 32 8x8 3' is not a layer" in fit("measure", "32 32 8x8 3", status=1)
    (tmp_path / "times.txt").write_text("soon\n")
    assert "is not a time, a layer and a plan: soon" in fit("costs", tmp_path / "times.txt", status=1)
