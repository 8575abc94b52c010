"""Compiling leaves the process about as large as it was."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import re, faltung

def held_mib():
    return int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

def chain(size, ops):
    type = f"tensor<{size}xf32>"
    links = "".join(f"%x{i + 1} = stablehlo.reverse %x{i}, dims = [0] : {type}\\n" for i in range(ops))
    return f"func.func @main(%x0: {type}) -> {type} {{ {links} return %x{ops} : {type} }}"

faltung.compile(chain(2, 1))
"""


@pytest.fixture
def growth_in_mib(build_folder):
    def measure(preparation: str, statement: str) -> float:
        script = f"{PRELUDE}\n{preparation}\nbefore = held_mib()\n{statement}\nprint(held_mib() - before)"
        environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
        return float(subprocess.check_output([sys.executable, "-c", script], env=environment))

    return measure


def test_many_sizes_leave_nothing_behind(growth_in_mib):
    assert growth_in_mib("", "for size in range(3, 43): faltung.compile(chain(size, 101))") < 8


def test_a_large_graph_gives_its_memory_back(growth_in_mib):
    assert growth_in_mib("text = chain(2, 80001)", "faltung.compile(text)") < 24
