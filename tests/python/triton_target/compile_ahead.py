"""Compiles a program's layers on threads, as `prepare` does, and prints the names of what it has compiled.

It then does so as a later process would, and prints that too.
"""

import runpy
import sys
from concurrent.futures import ThreadPoolExecutor

import torch
import triton
from compile_offline import AbsentGpu

triton.runtime.driver.set_active(AbsentGpu(90))
for _ in range(2):
    compiled = []
    triton.knobs.runtime.jit_post_compile_hook = lambda *, fn, note=compiled.append, **_: note(fn.name)
    program = runpy.run_path(sys.argv[1])["compile_ahead"].__globals__
    program["describe_machine"] = lambda device: ("an absent GPU",)
    layers = [value for name, value in program.items() if name.startswith("layer_")]
    with ThreadPoolExecutor(2) as executor:
        program["compile_ahead"](layers, executor, torch.device("cuda"))
    print(*compiled)
