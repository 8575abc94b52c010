"""The package's entry points, which pick a front end by the kind of model."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from . import native
from .compiler import Exported, Profile, Source, compile_source, legalize_source
from .errors import Error, FileError
from .executable import Executable, Path
from .frameworks import (
    Positions,
    compile_callable,
    export_callable,
    saver_of_callable,
    source_of_callable,
    stream_callable,
)
from .model import Model, Weights
from .onnx_export import ExportedOnnx
from .onnx_file import OnnxFile
from .onnx_model import OnnxModel, stream_onnx
from .options import Keywords, Options
from .sizes import Sizes
from .streams import Stream

if TYPE_CHECKING:
    from .jax.function import CompiledFunction


def compile(
    model: Any,
    *examples: Any,
    kwargs: Mapping[str, Any] | None = None,
    target: str = "cpu",
    parameters: Positions = (),
    weights: Weights | None = None,
    entry: str | None = None,
    argument_types: str | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """Compiles a model for inference, and returns something to call as the model.

    `model` is a PyTorch module, function or exported program, a JAX function, StableHLO as text, bytes or a
    path, or ONNX as bytes or a path.
    `examples` and `kwargs` are the arguments of one call. `parameters` is as for `jit`. `weights`, `entry`
    and `argument_types` are for StableHLO. With `target="triton"` or `"ttnn"` the result is `Exported`
    Python, and with `target="onnx"` it is `ExportedOnnx`. Without a target, a PyTorch model runs where its
    tensors are: on the CPU, or as Triton kernels on a GPU.

    `options` are those of the command:

        threads=4               by default the CPUs that the process may use
        math="strict"           forbids Winograd and Strassen, which "fast", the default, may use
        memory_limit="8G"       or in bytes; a model that needs more runs in slabs; by default the device's
        cpu="x86-64-v3,native"  the CPUs to compile for; by default "native"
        conv3d="native"         for TTNN: its own 3D convolution, and not "conv2d"
        chip="blackhole"        for TTNN: the chips to fit, as names or files; by default all built in
        profile="npu"           for ONNX: the convolutions and ranks to keep to, as for `legalize`
        opset=17                for ONNX: 13 to 22
        external_weights=True   for ONNX: the weights go in a second file, also below 2 GB
        no_cache=True           neither reads nor writes the compile cache
        cores=64                cuts the work up for a machine with so many cores
        tune=True               times each layer's best few plans on this machine, and caches the choice
    """
    checked = Options.from_keywords(options, str(target))
    model = _read(model)
    _check_stablehlo_keywords(model, weights, entry, argument_types)
    if target == "cpu" and isinstance(model, OnnxFile):
        shapes = model.shapes_of(examples, kwargs or {}) if examples or kwargs else model.fixed_shapes
        return OnnxModel(model, checked, shapes)
    if target != "cpu" or _is_stablehlo(model):
        source = _source_of(model, examples, kwargs or {}, parameters, checks=target == "triton")
        if _is_stablehlo(model):
            source = replace(source, entry=entry, argument_types=argument_types, weights=weights or {})
        if target == "onnx":
            return ExportedOnnx(source, checked)
        output = compile_source(source, checked)
        if target != "cpu":
            return Exported(output.decode(), source.weights)
        return Model(Executable(output, checked), weights)
    return compile_callable(model, examples, kwargs or {}, checked, parameters)


def stream(
    model: Any,
    *examples: Any,
    axis: int,
    input: str | None = None,
    slab: int | None = None,
    kwargs: Mapping[str, Any] | None = None,
    parameters: Positions = (),
    weights: Weights | None = None,
    entry: str | None = None,
    argument_types: str | None = None,
    **options: Unpack[Keywords],
) -> Stream:
    """Compiles a model for an input that comes piece by piece, and may have any length along `axis`.

    `examples` and `kwargs` are the arguments of one call on a whole input of a usual length. `input` names
    the one that is streamed, by default the first. The others keep the values that they have here. A step
    takes at least `slab` frames: more is faster, but results come later. The rest is as for `compile`.
    """
    checked = Options.from_keywords(options, stream_axis=axis, stream_input=input, stream_slab=slab)
    model = _read(model)
    _check_stablehlo_keywords(model, weights, entry, argument_types)
    if isinstance(model, OnnxFile):
        return stream_onnx(model, examples, kwargs or {}, checked)
    if not _is_stablehlo(model):
        return stream_callable(model, examples, kwargs or {}, checked, parameters)
    source = _source_of(model, examples, kwargs or {}, parameters)
    source = replace(source, entry=entry, argument_types=argument_types)
    return Stream(Executable.compile(source, checked), weights)


def jit(
    function: Callable[..., Any],
    *,
    parameters: Positions = (),
    static_argnums: Positions = (),
    static_argnames: str | Iterable[str] = (),
    **options: Unpack[Keywords],
) -> CompiledFunction:
    """Compiles a JAX function when it is called, as `jax.jit` does.

    `parameters` has the positions of the arguments that hold weights, which are prepared once. `options` are
    as for `compile`.
    """
    from .jax.function import CompiledFunction
    from .jax.tracing import Traceable

    traceable = Traceable.of(function, parameters, static_argnums, static_argnames)
    return CompiledFunction(traceable, Options.from_keywords(options))


def save(compiled: Any, path: Path, sizes: Sizes | None = None) -> None:
    """Does what `compiled.save` does, and takes what `torch.compile(model, backend="faltung")` returns too.

    `sizes` is for a PyTorch model or a JAX function. By default they are those that it has been called with.
    """
    if isinstance(compiled, OnnxModel):
        compiled.save(path, sizes)
    elif not isinstance(compiled, (Model, Exported, ExportedOnnx)):
        saver_of_callable(compiled)(path, sizes)
    elif sizes is None:
        compiled.save(path)
    else:
        raise Error("sizes is only for a PyTorch model or a JAX function, which can be compiled again")


def load(
    path: Path,
    *,
    weights: Weights | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
) -> Model:
    """Loads what `.save()` or `faltung compile` has written. It is machine code: trust it as a library.

    `weights` are by name, and replace all those in the file but its constants. A stream comes back as
    a `Stream`.
    """
    options = Options.unchecked(threads=threads, memory_limit=memory_limit)
    executable = Executable(os.fsdecode(path), options)
    return Stream(executable, weights) if executable.stream else Model(executable, weights)


def legalize(
    model: Any,
    *examples: Any,
    profile: Profile,
    kwargs: Mapping[str, Any] | None = None,
    parameters: Positions = (),
    memory_limit: int | str | None = None,
) -> str:
    """The model as StableHLO text, with only the convolutions that `profile` accepts.

    `profile` is the name of a built-in one, a path, or a dictionary. The rest is as for `compile`.
    """
    options = Options.from_keywords({"memory_limit": memory_limit})
    return legalize_source(_source_of(_read(model), examples, kwargs or {}, parameters), profile, options)


def export(
    model: Any, *examples: Any, kwargs: Mapping[str, Any] | None = None, parameters: Positions = ()
) -> Exported:
    """A model from PyTorch, JAX or ONNX as StableHLO, with the weights that it and `legalize`'s text take.

    An `ExportedProgram` keeps its dynamic axes.
    """
    model = _read(model)
    if _is_stablehlo(model):
        raise Error("the model is StableHLO already")
    source = (_source_of if isinstance(model, OnnxFile) else export_callable)(
        model, examples, kwargs or {}, parameters
    )
    return Exported(source.content.decode(), source.weights)


def _is_stablehlo(model: Any) -> bool:
    return isinstance(model, Source)


def _check_stablehlo_keywords(model: Any, *given: object) -> None:
    if not _is_stablehlo(model) and any(given):
        raise Error("weights, entry and argument_types are only for a model that is given as StableHLO")


def _source_of(
    model: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any], parameters: Positions, checks: bool = False
) -> Source:
    if isinstance(model, OnnxFile):
        return model.source(model.shapes_of(args, kwargs))
    if not isinstance(model, Source):
        return source_of_callable(model, args, kwargs, parameters, checks)
    if args or kwargs:
        raise Error("StableHLO has its own shapes, and takes no examples")
    return model


def _read(model: Any) -> Any:
    """Text, bytes or a path become a `Source` or an `OnnxFile`. Any other model stays as it is."""
    if isinstance(model, str) and ("{" in model or "\n" in model):
        return Source(model.encode())
    if isinstance(model, (bytes, bytearray)):
        content, path = bytes(model), None
    elif isinstance(model, (str, os.PathLike)):
        path = os.fsdecode(model)
        try:
            with open(path, "rb") as file:
                content = file.read()
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
    else:
        return model
    return OnnxFile(content, path) if native.compiler.is_onnx(content) else Source(content, path or "model")
