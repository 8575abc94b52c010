"""The check of the layers refuses what it should. `make lint` runs it on the sources."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("kernel/A.cpp", '#include "stablehlo/Ops.h"', None),
        ("targets/cpu/A.cpp", '#include "targets/cpu/b/B.h"', None),
        ("driver/Targets.cpp", '#include "targets/cpu/B.h"', None),
        ("graph/A.cpp", '#include "kernel/B.h"', "may not include"),
        ("graph/A.cpp", '#include "../kernel/B.h"', "may not include"),
        ("runtime/A.h", "#include <support/B.h>", "may not include"),
        ("kernel/A.td", 'include "targets/cpu/B.td"', "may not include"),
        ("targets/ttnn/A.cpp", '#include "targets/cpu/B.h"', "may not include"),
        ("targets/cpu/A.cpp", '#include "driver/B.h"', "may not include"),
        ("driver/A.cpp", "compileForTtnn();", "names the target 'ttnn'"),
        ("kernel/A.h", "/// As fast as CPUs go.", "names the target 'cpu'"),
        ("other/A.cpp", "", "no place among the layers"),
    ],
)
def test_faults(tmp_path, file, line, fault):
    for folder in ("targets/cpu", "targets/ttnn", Path(file).parent):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(line)
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True, check=False)
    assert result.returncode == (fault is not None)
    assert fault in result.stderr if fault else not result.stderr
