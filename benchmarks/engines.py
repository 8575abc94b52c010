"""Each engine turns a module and its input into a call that computes the result in f32.

It runs on as many threads as PyTorch has when it is made. XLA always takes every CPU of the process.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from workloads import to_channels_last

Call = Callable[[], Any]


def first_tensor(result: Any) -> Any:
    """Some modules return caches or a dictionary beside their result."""
    while not hasattr(result, "shape"):
        result = result[0]
    return result


class FirstResult(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.eval()

    def forward(self, x: Tensor) -> Any:
        return first_tensor(self.module(x))


def compilers_input(module: nn.Module, x: Tensor) -> Tensor:
    """A lone layer gets the layout that its neighbours in a compiled network would give it."""
    return x if any(module.children()) else to_channels_last(module, x)


def with_eager(module: nn.Module, x: Tensor) -> Call:
    return lambda: module(x)


def with_channels_last(module: nn.Module, x: Tensor) -> Call:
    return with_eager(module, to_channels_last(module, x))


def with_inductor(module: nn.Module, x: Tensor) -> Call:
    x = compilers_input(module, x)
    compiled = torch.compile(module, options={"freezing": True})
    return lambda: compiled(x)


def with_faltung(module: nn.Module, x: Tensor, math: str = "fast") -> Call:
    import faltung

    x = compilers_input(module, x)
    threads = torch.get_num_threads()
    compiled = faltung.compile(module, x, threads=threads, cores=threads, math=math)
    return lambda: compiled(x)


@cache
def as_onnx(module: nn.Module, x: Tensor) -> bytes:
    exported = torch.onnx.export(FirstResult(module), (x,), dynamo=True, verbose=False)
    assert exported is not None
    return bytes(exported.model_proto.SerializeToString())


def with_faltung_from_onnx(module: nn.Module, x: Tensor) -> Call:
    import faltung

    threads = torch.get_num_threads()
    return partial(faltung.compile(as_onnx(module, x), threads=threads, cores=threads), x.numpy())


def with_onnxruntime(module: nn.Module, x: Tensor) -> Call:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(as_onnx(module, x), settings)
    feed = {session.get_inputs()[0].name: x.numpy()}
    return lambda: session.run(None, feed)


def with_openvino(module: nn.Module, x: Tensor) -> Call:
    import openvino

    model = openvino.convert_model(torch.export.export(FirstResult(module), (x,)), input=list(x.shape))
    settings = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "INFERENCE_PRECISION_HINT": "f32"}
    request = openvino.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer(x.numpy(), share_inputs=True, share_outputs=True)


def as_stablehlo(module: nn.Module, x: Tensor) -> tuple[str, list[Any]]:
    """The text that Faltung's front end writes, before any of its passes, and the arguments."""
    from faltung.torch.exporting import source_of

    source = source_of(FirstResult(module), (x,), {})
    return source.content.decode(), [np.ascontiguousarray(a) for a in (x, *source.weights.values())]


def with_xla(module: nn.Module, x: Tensor) -> Call:
    import jax
    from jax.extend import backend

    text, arguments = as_stablehlo(module, x)
    client = backend.get_backend("cpu")
    program = client.compile_and_load(text, client.devices()[:1], backend.get_compile_options(1, 1))
    with jax.enable_x64(True):
        buffers = [jax.device_put(argument) for argument in arguments]
    return lambda: jax.block_until_ready(program.execute(buffers))


def with_iree(module: nn.Module, x: Tensor) -> Call:
    from iree import compiler, runtime

    text, arguments = as_stablehlo(module, x)
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3"]
    code = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    runtime.flags.parse_flags(f"--task_topology_group_count={torch.get_num_threads()}")
    config = runtime.Config("local-task")
    program = runtime.load_vm_module(runtime.VmModule.copy_buffer(config.vm_instance, code), config)
    buffers = [runtime.asdevicearray(config.device, argument) for argument in arguments]
    return lambda: program.main(*buffers)


# The first is the reference for the others' results.
PEERS: dict[str, Callable[[nn.Module, Tensor], Call]] = {
    "eager": with_eager,
    "channels-last": with_channels_last,
    "inductor": with_inductor,
    "onnxruntime": with_onnxruntime,
    "openvino": with_openvino,
    "xla": with_xla,
    "iree": with_iree,
}
ENGINES: dict[str, Callable[[nn.Module, Tensor], Call]] = {
    **PEERS,
    "faltung": with_faltung,
    "faltung-strict": partial(with_faltung, math="strict"),
    "faltung-onnx": with_faltung_from_onnx,
}
