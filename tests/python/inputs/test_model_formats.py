"""However a model is saved, Faltung reads the same program, and prints text that jaxlib agrees with."""

import random
import re

import jax
import numpy as np
import pytest
from jax.interpreters import mlir
from jax_programs import PROGRAMS, exported
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from translation import canonical, refusal, run_translate, serialize, translate


def all_versions():
    major, newest, _ = map(int, stablehlo.get_current_version().split("."))
    return [f"0.{minor}.0" for minor in range(15, 21)] + [f"{major}.{n}.0" for n in range(newest + 1)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_form_gives_the_same_program(tmp_path, name):
    text = exported(name).mlir_module()
    with mlir.make_ir_context():
        module = ir.Module.parse(text).operation
        forms = [text, module.get_asm(), module.get_asm(print_generic_op_form=True, enable_debug_info=True)]
    forms += [text.replace("\n", "\r\n"), text.encode("utf-8-sig"), text.encode("utf-16")]
    forms += [b"\xfe\xff" + text.encode("utf-16-be")]
    forms += [exported(name).mlir_module_serialized, exported(name).serialize()]
    for read in set(translate(tmp_path, forms)):
        assert canonical(read) == canonical(text)


@pytest.mark.parametrize("name", ["network", "arithmetic", "constants", "indexing", "control_flow"])
def test_artifacts_of_every_version(tmp_path, name):
    text = exported(name).mlir_module()
    # The first version that can express the program.
    first = {"arithmetic": "1.4.0", "indexing": "1.1.0", "control_flow": "0.19.0"}.get(name, "0.15.0")
    versions = all_versions()[all_versions().index(first) :]
    for read in set(translate(tmp_path, [serialize(text, version) for version in versions])):
        assert canonical(read) == canonical(text)


def test_an_artifact_keeps_names_and_places(tmp_path):
    [read] = translate(tmp_path, [exported("network").serialize()], "--mlir-print-debuginfo")
    assert 'loc("x")' in read
    assert re.search(r'jax_programs\.py":\d+:\d+', read)


def test_an_export_for_several_platforms_takes_no_platform_index(tmp_path):
    export = jax.export.export(jax.jit(lambda x: -x), platforms=("tpu", "cuda", "cpu"))(np.float32(1))
    [read] = translate(tmp_path, [export.serialize()])
    assert "@main(%arg0: tensor<f32>)" in read
    assert "dense<2> : tensor<i32>" in read


def test_an_unreadable_version_is_named(tmp_path):
    text = exported("network").mlir_module()
    assert re.search(
        r"StableHLO 0\.14\.0: only 0\.15\.0 and later", refusal(tmp_path, serialize(text, "0.14.0"))
    )
    newer = serialize(text, "1.10.0").replace(b"v1.10.0", b"v1.99.0").replace(b"reduce_v1", b"reduce_v7")
    assert "StableHLO 1.99.0: it has the unknown op vhlo.reduce_v7" in refusal(tmp_path, newer)


def test_damaged_artifacts_never_crash(tmp_path):
    rng = random.Random(0)
    damaged = []
    for name in PROGRAMS:
        whole = exported(name).serialize()
        for _ in range(60):
            changed = bytearray(whole)
            for _ in range(rng.choice([1, 1, 4])):
                changed[rng.randrange(len(whole))] = rng.randrange(256)
            damaged.append(bytes(changed))
    assert run_translate(tmp_path, damaged).returncode == 1


def test_a_cut_off_export_is_refused(tmp_path):
    export = exported("accuracy")
    whole = export.serialize()
    end = whole.index(export.mlir_module_serialized) + len(export.mlir_module_serialized)
    cuts = [whole[:size] for size in range(16, end, 7)]
    process = run_translate(tmp_path, cuts)
    assert process.stdout.replace("// -----\n", "") == ""
    assert process.stderr.count("it is damaged") == len(cuts)


def test_every_cut_off_artifact_is_refused(tmp_path):
    whole = exported("accuracy").mlir_module_serialized
    cuts = [whole[:size] for size in range(4, len(whole), 7)]
    process = run_translate(tmp_path, cuts)
    assert process.stdout.replace("// -----\n", "") == ""
    assert process.stderr.count("error: cannot read model") == len(cuts)
