"""docs/artifacts.md is enough to read a compiled model, and to run it."""

import json
import platform
from pathlib import Path

import numpy as np
import pytest
from artifact_reader import read_artifact, run_code
from small_models import CHECKED, DENSE, save_dense

SAVED = Path(__file__).parents[2] / "artifacts"


def describe(tensor):
    return f"{tensor.type.element}[{','.join(map(str, tensor.type.shape))}]"


FROZEN = ["format-1.faltung", "release-0.1.0.faltung", "format-2.faltung", "format-3.faltung"]


@pytest.fixture(params=["dense", "checked", *FROZEN])
def path(request, command):
    if request.param == "dense":
        save_dense(command)
        command("compile", "dense.mlir", "-w", "weights.npz", "--cpu", "aarch64,native", "-o", "m.faltung")
    elif request.param == "checked":
        command("compile", command.write("checked.mlir", CHECKED), "--math", "strict", "-o", "m.faltung")
    else:
        return SAVED / request.param
    return command.folder / "m.faltung"


def test_the_fields_of_a_stream(command):
    test_the_fields_are_those_that_inspect_reports(command, SAVED / "format-2-stream.faltung")


def test_the_fields_are_those_that_inspect_reports(command, path):
    sizes = read_artifact(path.read_bytes())
    sections, report = sizes[0], json.loads(command("inspect", path, "--json", "--threads", 1).stdout)
    assert [[describe(result) for result in size["SIGN"][0].results] for size in sizes] == [
        size["results"] for size in report["sizes"]
    ]
    signature, code = sections["SIGN"][0], sections["CODE"][report["cpus"].index(report["cpu"])]
    assert signature.entry == report["entry"]
    assert [variant.cpu for variant in sections["CODE"].values()] == report["cpus"]
    assert [{"name": result.name, "type": describe(result)} for result in signature.results] == report[
        "results"
    ]
    assert sections["CHCK"].get(0, []) == report["checks"]
    assert report["arguments"] == [
        {
            "name": argument.name,
            "type": describe(argument),
            "argument_type": argument.argument_type,
            "stored": position in sections["WGHT"],
            "read_by_each_call": bool(code.argument_uses[position] & 2),
        }
        for position, argument in enumerate(signature.arguments)
    ]
    assert [(layer.name, layer.location, layer.algorithm, layer.flops) for layer in code.layers] == [
        (layer["name"], layer["location"], layer["algorithm"], layer["flops"]) for layer in report["layers"]
    ]
    assert (code.prepared, code.arena) == (report["memory"]["prepared"], report["memory"]["arena"])
    assert [layer.dispatches for layer in code.layers] == [layer["dispatches"] for layer in report["layers"]]
    assert (code.state, code.file) == (report["memory"]["state"], report["temporary_file"])
    assert (code.plan, sections["STRM"].get(0)) == (report["streaming"], report["stream"])
    assert sections["SRCE"][0] == command("inspect", path, "--source", text=False).stdout
    assert sections["OPTS"][0].math == ("strict" if report["checks"] else "fast")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs code for x86-64")
def test_the_code_runs_without_the_runtime(command, path):
    sections = read_artifact(path.read_bytes())[-1]
    signature, dtypes = sections["SIGN"][0], {"f16": np.float16, "f32": np.float32, "i32": np.int32}
    arguments, inputs = [], {}
    for position, argument in enumerate(signature.arguments):
        dtype, shape = dtypes[argument.type.element], argument.type.shape
        if position in sections["WGHT"]:
            arguments.append(np.frombuffer(sections["WGHT"][position], dtype).copy())
        else:
            arguments.append(np.random.default_rng(0).uniform(1, 4, shape).astype(dtype))
            inputs[f"arg{position}"] = arguments[-1]
    results = [np.zeros(result.type.shape, dtypes[result.type.element]) for result in signature.results]
    checks = [np.zeros((), bool) for _ in sections["CHCK"].get(0, [])]
    code = next(code for code in sections["CODE"].values() if code.architecture == "x86_64")
    layers = run_code(code, arguments, results + checks, command.folder)

    np.savez(command.folder / "inputs.npz", **inputs)
    command("run", path, "--cpu", code.cpu, "-i", "inputs.npz", "-o", "results.npz")
    with np.load(command.folder / "results.npz") as wanted:
        for position, result in enumerate(results):
            np.testing.assert_array_equal(result, wanted[f"result{position}"])
    assert all(checks)
    assert layers.get("faltung_prepare", set()) - {-1} == {
        index for index, layer in enumerate(code.layers) if layer.in_prepare
    }


def test_weights_are_stored_once_and_are_not_in_the_cache(command, tmp_path):
    weights, _, _ = save_dense(command)
    cache = {"FALTUNG_CACHE_DIR": str(tmp_path / "cache")}
    content = command("compile", "dense.mlir", "-w", "weights.npz", "-o", "-", text=False, env=cache).stdout
    (sections,) = read_artifact(content)
    cached = b"".join(path.read_bytes() for path in (tmp_path / "cache").iterdir())
    assert b"\x7fELF" in cached
    assert list(sections["WGHT"].values()) == [weight.tobytes() for weight in weights.values()]
    assert sections["SRCE"][0].decode() == DENSE
    for stored in sections["WGHT"].values():
        assert (content.count(stored), cached.count(stored)) == (1, 0)
