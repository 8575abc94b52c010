import os
import re
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from stand_in import Library


@pytest.fixture
def lower(command, request):
    """lower(module, *flags) gives the finished process, whose `stdout` is the program."""

    def run(module, *flags, status=0):
        command.write("model.mlir", module)
        done = command("compile", "model.mlir", "--target", "ttnn", "-o", "-", *flags, status=status)
        # `make test-ttnn` takes every test's programs to the mock device of each chip.
        if (folder := os.environ.get("FALTUNG_TTNN_PROGRAMS")) and done.stdout and "blackhole" not in flags:
            name = f"{request.node.originalname}-{zlib.crc32(done.stdout.encode()):08x}.py"
            Path(folder, name).write_text(done.stdout)
        return done

    return run


@pytest.fixture(scope="session")
def predicted_bytes():
    """predicted_bytes(messages) gives the least and the most that the summary's rounded peak can mean."""

    def read(messages):
        whole, digits, unit = re.search(r"device memory: (\d+)\.?(\d*) (\w+) at most", messages).groups()
        scale = 1024 ** "BKMG".index(unit[0].upper()) / 10 ** len(digits)
        return tuple((int(whole + digits) + half) * scale for half in (-0.5, 0.5))

    return read


@pytest.fixture(scope="session")
def assert_memory_is_bounded(predicted_bytes):
    def check(messages, library):
        assert library.memory.peak <= predicted_bytes(messages)[1]

    return check


@pytest.fixture
def run_ttnn(lower):
    """run_ttnn(module, arrays, *flags) lowers and runs it. `weights` are the places of parameters."""

    def run(module, arrays, *flags, weights=(), rounds=False):
        kinds = ",".join("parameter" if i in weights else "input" for i in range(len(arrays)))
        done = lower(module, *flags, "--argument-types", f"main={kinds}" if kinds else "")
        tensors = [torch.from_numpy(np.array(x)) for x in arrays]
        library = Library(rounds)
        inputs = [x for i, x in enumerate(tensors) if i not in weights]
        results = library.run(done.stdout, inputs, {f"arg{i}": tensors[i] for i in weights})
        results = [(y.float() if y.dtype == torch.bfloat16 else y).numpy() for y in results]
        return SimpleNamespace(results=results, library=library, source=done.stdout, messages=done.stderr)

    return run
