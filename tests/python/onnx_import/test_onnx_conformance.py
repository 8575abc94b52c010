"""The importer against what the `onnx` package says: its operator tests, its schema and its list of ops."""

import re
import subprocess
from pathlib import Path

import faltung
import numpy as np
import onnx
import operator_cases
from google.protobuf import descriptor_pb2

ROOT = Path(__file__).resolve().parents[3]
MANUAL = (ROOT / "docs/onnx.md").read_text()
MISSING = set(re.findall(r"`(\w+)`", MANUAL.split("### Ops that are refused")[1].split("\n#")[0]))
NEWEST_OPSET = int(re.search(r"[Oo]psets 7 to (\d+)", MANUAL)[1])


def verdict_on(case):
    try:
        results = faltung.compile(case.model.SerializeToString(), threads=1)(*case.inputs)
    except faltung.InternalError:
        raise
    except faltung.Error as error:
        opsets = [entry.version for entry in case.model.opset_import if not entry.domain]
        is_expected = any(node.domain or node.op_type in MISSING for node in case.model.graph.node)
        is_expected |= any(not 7 <= opset <= NEWEST_OPSET for opset in opsets)
        is_expected |= bool(re.search("NonZero.*must be known|in training mode", str(error)))
        return "refused" if is_expected else str(error)
    for got, want in zip(results if isinstance(results, tuple) else [results], case.results, strict=True):
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return f"gives {got.dtype}{got.shape}"
        # The expected values are themselves computed in the result's type, or printed with few digits.
        share = {"float16": 5e-3, "float32": 1e-3, "float64": 1e-3}.get(want.dtype.name, 0)
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=0)) if share else 0
        if not np.allclose(got, want, share, share * (scale / 10 + 1e-3), equal_nan=True):
            return "wrong values"
    return "right"


def test_the_operator_tests():
    verdicts = {case.name: verdict_on(case) for case in operator_cases.collect()}
    assert {name: text for name, text in verdicts.items() if text not in ("right", "refused")} == {}
    assert list(verdicts.values()).count("right") > 1100


def test_the_manual_lists_the_ops_that_are_refused():
    def is_refused(op):
        node = onnx.helper.make_node(op, [], ["y"])
        graph = onnx.helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name="y")])
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", NEWEST_OPSET)])
        try:
            faltung.compile(model.SerializeToString())
        except faltung.Error as error:
            return "not supported" in str(error)
        return False

    schemas = onnx.defs.get_all_schemas_with_history()
    ops = {schema.name for schema in schemas if not schema.domain and schema.since_version <= NEWEST_OPSET}
    assert set(filter(is_refused, ops)) == MISSING


def test_our_schema_numbers_its_fields_as_onnx_does(tmp_path):
    described = tmp_path / "schema"
    subprocess.run(["protoc", f"-I{ROOT}/src/onnx", f"-o{described}", "Schema.proto"], check=True)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(described.read_bytes()).file
    ours = {f".{file.package}.{message.name}": message for message in file.message_type}
    kinds = descriptor_pb2.FieldDescriptorProto
    same_on_the_wire = {kinds.TYPE_STRING: kinds.TYPE_BYTES, kinds.TYPE_ENUM: kinds.TYPE_INT32}
    seen = set()

    def compare(name, theirs):
        seen.add(name)
        for field in ours[name].field:
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.type) == (other.number, same_on_the_wire.get(other.type, other.type))
            assert (field.label == kinds.LABEL_REPEATED) == other.is_repeated
            if field.type == kinds.TYPE_MESSAGE and field.type_name not in seen:
                compare(field.type_name, other.message_type)
        for value in (value for enum in ours[name].enum_type for value in enum.value):
            assert value.number == theirs.enum_values_by_name[value.name].number

    compare(f".{file.package}.Model", onnx.ModelProto.DESCRIPTOR)
    assert seen == set(ours)
