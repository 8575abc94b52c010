"""Compiles launches of a program for GPUs that need not be there. See `Program.compile_offline`."""

import json
import re
import runpy
import subprocess
import sys
import tempfile

import torch
import triton
from triton.backends.compiler import GPUTarget


class AbsentGpu:
    """All that Triton asks of its driver before it loads a kernel."""

    def __init__(self, capability):
        self.capability = capability

    def get_current_target(self):
        return GPUTarget("cuda", self.capability, 32)

    def get_current_device(self):
        return self.capability

    def get_current_stream(self, device):
        return 0


def count_spilled_bytes(cubin):
    with tempfile.NamedTemporaryFile() as file:
        file.write(cubin)
        file.flush()
        usage = subprocess.check_output(
            [triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True
        )
    return int(re.search(r"STACK:(\d+)", usage)[1])


def describe(kernel, arguments, settings, capability):
    triton.runtime.driver.set_active(AbsentGpu(capability))
    examples = [
        torch.empty(1, dtype=getattr(torch, x.removeprefix("torch."))) if isinstance(x, str) else x
        for x in arguments
    ]
    compiled = kernel.warmup(*examples, grid=(1,), enable_fp_fusion=False, **settings)
    ptx = compiled.asm["ptx"]
    return {
        "name": compiled.name,
        "kind": compiled.name.split("_")[0],
        "settings": settings,
        "capability": capability,
        "shared": compiled.metadata.shared,
        "spilled": count_spilled_bytes(compiled.asm["cubin"]),
        "products": sorted(set(re.findall(r"\b(?:wgmma\.mma_async|mma)\.sync\S*", ptx))),
        "copies_ahead": "cp.async" in ptx,
        "accesses": sorted(set(re.findall(r"\b(?:ld|st)\.global\S*", ptx))),
    }


if __name__ == "__main__":
    program, request = runpy.run_path(sys.argv[1]), json.load(sys.stdin)
    json.dump(
        [
            describe(program[name], arguments, settings, capability)
            for name, arguments, settings in request["launches"]
            for capability in request["capabilities"]
        ],
        sys.stdout,
    )
