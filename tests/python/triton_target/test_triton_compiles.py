"""Each kind of kernel compiles for real GPUs, which need not be there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn
from triton_programs import export

# What a program may have of a processor's shared memory. The least is that of sm_86 and sm_89.
SHARED_BYTES = {80: 163 * 1024, 90: 227 * 1024}
LEAST_SHARED_BYTES = 99 * 1024
INSTRUCTIONS = {80: "mma.sync", 90: "wgmma.mma_async"}


def launch_everything(program, *inputs):
    """Notes every launch that any choice would make, and runs no kernel."""
    program.launch = lambda *arguments, **settings: None
    program(*inputs)
    firsts = set()
    for choice in program.prepared.values():
        if type(choice).__name__ == "Choice":
            layer = choice.layer
            firsts.add((layer.methods[0].kernel.kernel.fn.__name__, *layer.methods[0].tiles[0][:2]))
            layer.rehearse()
    return firsts


def compile_and_check(program, *inputs):
    firsts = launch_everything(program, *inputs)
    kernels = program.compile_offline(*SHARED_BYTES)
    for kernel in kernels:
        is_first = (kernel["name"], *map(kernel["settings"].get, ("ROWS", "COLUMNS"))) in firsts
        is_first |= kernel["kind"] == "repair"
        assert kernel["shared"] <= (LEAST_SHARED_BYTES if is_first else SHARED_BYTES[kernel["capability"]]), (
            kernel
        )
    return kernels


def assert_on_tensor_cores(kernel, element):
    instruction = INSTRUCTIONS[kernel["capability"]]
    assert any(x.startswith(instruction) and f".{element}." in x for x in kernel["products"]), kernel


def test_a_layer_of_a_video_decoder(tmp_path):
    conv = nn.Conv3d(128, 256, 3, padding=1, padding_mode="replicate")
    model = nn.Sequential(nn.GroupNorm(32, 128), nn.SiLU(), conv, nn.GroupNorm(32, 256)).bfloat16()
    x = torch.empty(1, 128, 8, 64, 64, dtype=torch.bfloat16)
    kernels = compile_and_check(export(tmp_path, model, x, method="direct"), x)
    kinds = {"map", "reduce", "stage", "convolve", "transform", "winograd", "repair", "finish"}
    assert {kernel["kind"] for kernel in kernels} == kinds
    for kernel in kernels:
        if kernel["kind"] in ("convolve", "winograd", "repair"):
            assert_on_tensor_cores(kernel, "f16" if kernel["kind"] == "winograd" else "bf16")
            assert kernel["copies_ahead"] or kernel["kind"] == "repair", kernel


@pytest.mark.parametrize(("dtype", "element"), [(torch.float16, "f16"), (torch.float32, "tf32")], ids=str)
def test_a_transposed_layer(tmp_path, dtype, element):
    model = nn.ConvTranspose2d(64, 64, 4, 2, 1).to(dtype)
    x = torch.empty(1, 64, 16, 16, dtype=dtype)
    program = export(tmp_path, model, x, method="direct", math="strict")
    program.module.allows_tf32 = lambda setting, device: setting is not None
    products = [kernel for kernel in compile_and_check(program, x) if kernel["kind"] == "convolve"]
    assert products
    for kernel in products:
        assert_on_tensor_cores(kernel, element)


def test_a_norm_inside_a_pointwise_layer(tmp_path):
    """Triton keeps the norm's own loads in shared memory too."""
    model = nn.Sequential(nn.GroupNorm(32, 128), nn.SiLU(), nn.Conv2d(128, 128, 1)).bfloat16()
    x = torch.empty(8, 128, 32, 40, dtype=torch.bfloat16)
    program = export(tmp_path, model, x, method="direct", math="strict")
    assert program.methods == ["direct"]
    compile_and_check(program, x)


def test_f32_without_tf32_uses_no_tensor_cores(tmp_path):
    model, x = nn.Linear(32, 32), torch.empty(32, 32)
    kernels = compile_and_check(export(tmp_path, model, x, method="direct"), x)
    assert {tuple(kernel["products"]) for kernel in kernels if kernel["kind"] == "convolve"} == {()}


@pytest.mark.parametrize("features", [64, 512])
def test_attention(tmp_path, features):
    x, mask = torch.empty(1, 1, 256, features, dtype=torch.bfloat16), torch.empty(256, 256, dtype=torch.bool)
    inputs = x, x.clone(), x.clone(), mask
    program = export(tmp_path, nn.functional.scaled_dot_product_attention, *inputs, method="direct")
    kernels = compile_and_check(program, *inputs)
    assert {kernel["kind"] for kernel in kernels} == {"attend", "mask"}
    for kernel in kernels:
        if kernel["kind"] == "attend":
            assert_on_tensor_cores(kernel, "bf16")


def test_updates_gathers_loops_and_functions(tmp_path):
    depthwise = nn.Conv1d(8, 8, 3, groups=8)

    def model(x, places):
        values, order = x.topk(3)
        functions = x.tanh() + x.erf() + x.log1p().atan2(x) + x.sin().round() + x.double().exp().sum()
        moved = x.index_add(1, places, x[:, :5]), x[:, places], x.sort().values, x.cumsum(1)
        return values, order, functions, *moved, x.amax(0), (x > 0).any(), x.prod(), depthwise(x)

    inputs = torch.empty(8, 100), torch.zeros(5, dtype=torch.int64)
    program = export(tmp_path, model, *inputs, method="direct")
    program.module.empty = lambda shape, dtype, device: torch.ones(shape, dtype=dtype, device=device)
    assert {"update", "map", "reduce", "convolve"} <= {x["kind"] for x in compile_and_check(program, *inputs)}


def test_threads_compile_each_method_once_for_a_machine(tmp_path):
    model, x = nn.Conv1d(16, 16, 3), torch.empty(1, 16, 16)
    program = export(tmp_path, model, x, method="direct")
    environment = {**os.environ, "TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, Path(__file__).with_name("compile_ahead.py"), program.path]
    first, second = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert sorted(name.split("_")[0] for name in first.split()) == ["convolve", "finish"]
    assert not second
