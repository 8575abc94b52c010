"""Conditions that a model computes, and fails without."""

import ctypes
import json
from ctypes import byref, c_char_p, c_int32, c_size_t, c_void_p

import numpy as np
import pytest
from small_models import CHECKED, result_of


@pytest.fixture
def checked(command):
    command("compile", command.write("checked.mlir", CHECKED).name, "-o", "checked.faltung")
    for name, value in {"good": 2, "negative": -1, "large": 9}.items():
        np.save(command.folder / f"{name}.npy", np.int32(value))


@pytest.mark.usefixtures("checked")
@pytest.mark.parametrize("model", ["checked.mlir", "checked.faltung"])
def test_a_false_check_fails_the_run(command, model):
    for value, message in {"large": "net.py:7: index out of range", "negative": "must be positive"}.items():
        done = command("run", model, "-i", f"{value}.npy", "-o", "y.npy", status=1)
        assert done.stderr == f"error: {message}\n"
        assert not (command.folder / "y.npy").exists()
    assert result_of(command, model, "-i", "good.npy") == 4


@pytest.mark.usefixtures("checked")
def test_checks_are_no_results(command):
    report = json.loads(command("inspect", "checked.faltung", "--json").stdout)
    assert report["results"] == [{"name": "square", "type": "i32[]"}]
    assert [check["kind"] for check in report["checks"]] == ["index", "value"]
    assert "  must be positive\n" in command("inspect", "checked.faltung").stdout
    done = command("compile", "checked.faltung", "--target", "ttnn", "-o", "-")
    assert "leaves out this check: must be positive" in done.stderr
    assert "ttnn.multiply" in done.stdout and "ttnn.gt" not in done.stdout


@pytest.mark.usefixtures("checked")
def test_timing_and_verifying_ignore_them_and_legalizing_keeps_them(command):
    command("bench", "checked.faltung", "-i", "large.npy", "--runs", 1)
    command("legalize", "checked.mlir", "--profile", "conv2d", "-i", "large.npy", "--verify", "-o", "2d.mlir")
    assert "out of range" in command("run", "2d.mlir", "-i", "large.npy", status=1).stderr


@pytest.mark.uninstrumented
@pytest.mark.usefixtures("checked")
def test_the_c_api_reports_the_kind_and_the_message(command, build_folder):
    runtime = ctypes.CDLL(build_folder / "lib" / "libfaltung_runtime.so")
    runtime.faltung_instance_run.restype, runtime.faltung_error_message.restype = c_void_p, c_char_p
    model, instance, path = c_void_p(), c_void_p(), bytes(command.folder / "checked.faltung")
    assert not runtime.faltung_model_load(path, None, byref(model))
    assert not runtime.faltung_model_bind(model, None, c_size_t(0), None, byref(instance))

    def run(value):
        x, y = c_int32(value), c_int32()
        x_buffer, y_buffer = ((c_size_t * 2)(ctypes.addressof(scalar), 4) for scalar in (x, y))
        one = c_size_t(1)
        if error := c_void_p(runtime.faltung_instance_run(instance, x_buffer, one, y_buffer, one, None)):
            return runtime.faltung_error_get_kind(error), runtime.faltung_error_message(error)
        return y.value

    assert [run(9), run(0), run(3)] == [(6, b"net.py:7: index out of range"), (7, b"must be positive"), 9]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ('tensor<i1> {faltung.check = "m"}, tensor<i1>', 'it needs faltung.check = "MESSAGE" and'),
        ("tensor<i1> CHECK, tensor<i1>", "it must come after all results that are not"),
        ("tensor<2xi1>, tensor<2xi1> CHECK", "it must be i1[], not i1[2]"),
    ],
)
def test_a_malformed_check_is_refused(command, results, message):
    tensor = results.split(">")[0] + ">"
    results = results.replace("CHECK", '{faltung.check = "m", faltung.check_kind = "index"}')
    module = f"func.func @main(%x: {tensor}) -> ({results}) {{ return %x, %x : {tensor}, {tensor} }}"
    assert f"is a check, so {message}" in command("inspect", command.write("m.mlir", module), status=1).stderr
