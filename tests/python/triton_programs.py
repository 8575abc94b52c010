"""Loads and runs what the Triton target writes: in Triton's interpreter, or else on a GPU."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import faltung
import ml_dtypes
import numpy as np
import torch

DEVICE = "cpu" if os.environ["TRITON_INTERPRET"] == "1" else "cuda"


def to_torch(array):
    array = np.array(array)
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_numpy(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.cpu().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.cpu().numpy()


class Program:
    """A program as a module, which notes each launch."""

    def __init__(self, path):
        self.path, self.launches, self.prepared = Path(path), [], None
        spec = importlib.util.spec_from_file_location(self.path.stem, path)
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        self.launch, self.module.launch = self.module.launch, self._note_launch

    def _note_launch(self, kernel, programs, *arguments, **settings):
        described = [str(x.dtype) if isinstance(x, torch.Tensor) else x for x in arguments]
        if (entry := [kernel.fn.__name__, described, settings]) not in self.launches:
            self.launches.append(entry)
        with warnings.catch_warnings():
            # NumPy warns of the NaNs in lanes that are masked off.
            warnings.simplefilter("ignore", RuntimeWarning)
            self.launch(kernel, programs, *arguments, **settings)

    def prepare(self, weights, method=None):
        self.prepared = self.module.prepare(weights, DEVICE, method)
        return self

    def __call__(self, *inputs):
        """With FALTUNG_TEST_CAPABILITIES=80,90 each kernel that has run is also compiled for those GPUs."""
        results = [y.cpu() for y in self.module.forward(self.prepared, list(inputs), DEVICE)]
        if capabilities := os.environ.get("FALTUNG_TEST_CAPABILITIES"):
            self.compile_offline(*map(int, capabilities.split(",")))
        return results

    @property
    def methods(self):
        """What each layer has taken."""
        return [x.method.name for x in self.prepared.values() if type(x).__name__ == "Choice"]

    @property
    def kinds(self):
        """Of the kernels that have run, such as "map"."""
        return [name.split("_")[0] for name, _, _ in self.launches]

    def compile_offline(self, *capabilities):
        """What Triton's compiler makes of each launch so far, for each of those GPUs."""
        done = subprocess.run(
            [sys.executable, Path(__file__).parent / "triton_target" / "compile_offline.py", self.path],
            input=json.dumps({"launches": self.launches, "capabilities": capabilities}),
            env={**os.environ, "TRITON_INTERPRET": "0"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def export(folder, model, *inputs, method=None, **options):
    """A PyTorch model as a prepared program."""
    exported = faltung.compile(model, *inputs, target="triton", **options)
    path = folder / f"exported{len(list(folder.glob('exported*')))}.py"
    exported.save(path)
    return Program(path).prepare(exported.weights, method)


class Runner:
    """Has the interface of `run_module`. `program` is the last that has run."""

    def __init__(self, command):
        self.command, self.program, self.count = command, None, 0

    def load(self, module, *flags):
        self.count += 1
        path = self.command.folder / f"program{self.count}.py"
        model = self.command.write("model.mlir", module).name
        self.report = self.command("compile", model, "--target", "triton", "-o", path, *flags).stdout
        self.program = Program(path)
        return self.program

    def __call__(self, module, inputs=(), *flags, method=None):
        tensors = {f"arg{i}": to_torch(x) for i, x in enumerate(inputs)}
        program = self.load(module, *flags).prepare(tensors, method)
        names = re.findall(r'take\(inputs\[\d+\], "(\w+)"', program.path.read_text())
        given = tensors.values() if len(names) == len(tensors) else map(tensors.get, names)
        results = list(map(to_numpy, program(*given)))
        for tensor, array in zip(tensors.values(), inputs, strict=True):
            assert to_numpy(tensor).tobytes() == np.asarray(array).tobytes(), "an argument was overwritten"
        return results
