"""ONNX files as people save them, and those that must be refused."""

import os

import faltung
import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx_texts import draw, inputs_of_network, model_of, network, reference

INPUTS = inputs_of_network()
WANTED = reference(network(), INPUTS)[0]


def save_apart(folder, name="model.onnx", **options):
    folder.mkdir(parents=True, exist_ok=True)
    options = {"location": "weights.bin", **options}
    onnx.save(network(), folder / name, save_as_external_data=True, size_threshold=0, **options)
    return folder / name


def with_entry(path, key, value):
    model = onnx.load(path, load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = value
    path.write_bytes(model.SerializeToString())
    return path


def refusal_of(model):
    with pytest.raises(faltung.Error) as raised:
        faltung.compile(model.SerializeToString() if isinstance(model, onnx.ModelProto) else model)
    assert not isinstance(raised.value, faltung.InternalError)
    return str(raised.value)


@pytest.mark.parametrize(
    "options", [{}, {"all_tensors_to_one_file": False}, {"location": "gewichte für 3D.bin"}], ids=str
)
def test_weights_in_other_files(tmp_path, assert_close, options):
    assert_close(faltung.compile(save_apart(tmp_path, **options))(**INPUTS)[0], WANTED)


def test_a_model_hubs_links(tmp_path, assert_close):
    save_apart(tmp_path / "blobs", "1f3a").with_name("weights.bin").rename(tmp_path / "blobs/9c2e")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/1f3a")
    (tmp_path / "snapshot/weights.bin").symlink_to("../blobs/9c2e")
    assert_close(faltung.compile(tmp_path / "snapshot/model.onnx")(**INPUTS)[0], WANTED)


def test_overwriting_the_files_of_an_open_model_changes_nothing(tmp_path, assert_close):
    model = faltung.compile(save_apart(tmp_path))
    for path in tmp_path.iterdir():
        path.write_bytes(b"")
    assert_close(model(**INPUTS)[0], WANTED)


@pytest.mark.parametrize(
    "way", ["../weights.bin", "sub/../../weights.bin", "absolute", "link", "folder/weights.bin"]
)
def test_a_path_must_stay_in_the_models_folder(tmp_path, way):
    path = save_apart(tmp_path / "model")
    outside = path.with_name("weights.bin").rename(tmp_path / "weights.bin")
    path.with_name("link").symlink_to(outside)
    path.with_name("folder").symlink_to(tmp_path)
    text = refusal_of(with_entry(path, "location", str(outside) if way == "absolute" else way))
    assert "the tensor 'first'" in text
    assert "the model's folder" in text


def test_a_weights_file_that_cannot_serve(tmp_path):
    path = save_apart(tmp_path)
    weights = tmp_path / "weights.bin"
    assert "must be given by its path" in refusal_of(path.read_bytes())
    weights.write_bytes(weights.read_bytes()[:-1])
    assert "'second': its 768 bytes start at 320 of 'weights.bin', which has only 1087" in refusal_of(path)
    weights.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refusal_of(path)
    weights.unlink()
    assert "'weights.bin', which must be beside the model: No such file" in refusal_of(path)
    os.mkfifo(weights)
    assert "not a regular file" in refusal_of(path)


@pytest.mark.parametrize(
    ("key", "value", "text"),
    [
        ("offset", str(2**64 - 1), "which has only"),
        ("offset", "-1", "not a number"),
        ("length", "4", "f32[8,3,3] takes 288 bytes, but it has 4"),
    ],
)
def test_a_place_beyond_the_data(tmp_path, key, value, text):
    assert text in refusal_of(with_entry(save_apart(tmp_path), key, value))


@pytest.mark.parametrize("is_raw", [True, False])
@pytest.mark.parametrize(
    ("dims", "text"), [([2**40], "but it has"), ([2**40, 2**40], "too large"), ([-4], "negative size")]
)
def test_a_shape_beyond_the_data(is_raw, dims, text):
    model = model_of("g () => (float[4] y) <float[4] w = {1, 2, 3, 4}> { y = Neg(w) }")
    if is_raw:
        model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(draw(4), "w"))
    model.graph.initializer[0].dims[:] = dims
    assert text in refusal_of(model)


def test_a_file_that_is_cut_off_anywhere():
    content = network(2).SerializeToString()
    # The last opset is that of a domain which the model does not use.
    for size in range(3, len(content) - 12):
        assert "cut off or damaged" in refusal_of(content[:size])


@pytest.mark.parametrize(
    "dtype", [bool, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ml_dtypes.bfloat16]
)
@pytest.mark.parametrize("is_raw", [True, False])
def test_each_way_to_store_a_tensor(dtype, is_raw):
    values = np.array([0, 1, -2, 100]).astype(dtype)
    code = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
    model = model_of("g () => (y) { y = Identity(w) }")
    model.graph.initializer.append(
        onnx.helper.make_tensor("w", code, [4], values.tobytes() if is_raw else values, is_raw)
    )
    got = faltung.compile(model.SerializeToString())()
    assert (got.dtype, got.tobytes()) == (values.dtype, values.tobytes())


def test_nodes_in_any_order(assert_close):
    model = network()
    nodes = list(model.graph.node)[::-1]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    assert_close(faltung.compile(model.SerializeToString())(**INPUTS)[0], WANTED)


def doubling_functions(depth):
    head = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    calls = (
        f"{head} f{i} (a) => (c) {{ b = local.f{i + 1}(a) c = local.f{i + 1}(b) }}" for i in range(depth)
    )
    last = f"{head} f{depth} (a) => (b) {{ b = Neg(a) }}"
    return " ".join(["g (float x) => (y) { y = local.f0(x) }", *calls, last])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "g (float x) => (y) { [one] a = Add(x, b) [two] b = Neg(a) y = Neg(b) }",
            "a cycle, in which each of these nodes waits for the next: Add 'one', Neg 'two'",
        ),
        (
            """g (bool x) => (y) { y = If(x) <then_branch = t () => (a) { a = Neg(y) },
                                              else_branch = e () => (b) { b = Neg(y) }> }""",
            "a cycle",
        ),
        (
            'g (float x) => (y) { y = local.f(x) } <domain: "local"> f (a) => (b) { b = local.f(a) }',
            "the function 'f' calls itself",
        ),
        (doubling_functions(40), "more than 262144 nodes"),
        (doubling_functions(70), "nested more than 64 deep"),
        ("g (float x) => (y) { y = Neg(x) y = Abs(x) }", "gives 'y', which the graph has already"),
        ("g (float x) => (y) { z = Neg(x) }", "an output is 'y', which nothing in the graph gives"),
        ("g (float x) => (int64 y) { y = Neg(x) }", "declared as INT64, but the graph gives f32[]"),
        ("g (string[2] x) => (y) { y = Identity(x) }", "the input 'x' has the type STRING"),
        ("g (seq(float) x) => (y) { y = Identity(x) }", "the input 'x' is not a tensor"),
        ("g (float[] x) => (y) { y = Identity(x) }", "does not declare its rank"),
        (
            """g (float[2] x) => (y) <float s = {0.1}> { [q] a = QuantizeLinear(x, s)
                                                         [d] y = DequantizeLinear(a, s) }""",
            "DequantizeLinear 'd': the model is quantised",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_graph(text, message):
    assert message in refusal_of(model_of(text))


@pytest.mark.parametrize("opset", [6, 1000])
def test_an_opset_that_is_not_known(opset):
    assert f"the opset is {opset}" in refusal_of(model_of("g (float x) => (y) { y = Neg(x) }", opset))


def test_a_long_chain_needs_no_deep_stack():
    count = 30_000
    nodes = " ".join(f"v{i + 1} = Not(v{i})" for i in range(count))
    model = model_of(f"g (float[2] x) => (y) {{ {nodes} y = Compress(x, v{count}) }}", v0=np.arange(100) == 1)
    assert faltung.compile(model.SerializeToString())(np.float32([3, 4])) == [4]


def test_names_stay_text(tmp_path):
    name = 'a" } \\ \n{%0}/ü'
    model = model_of("g (float[2] x) => (y) { y = Add(x, w) }", w=np.float32([1, 2]))
    node = model.graph.node[0]
    node.name = model.graph.input[0].name = node.input[0] = name
    model.graph.initializer[0].name = node.input[1] = name + "w"
    model.graph.output[0].name = node.output[0] = name + "y"
    faltung.compile(model.SerializeToString()).save(tmp_path / "saved")
    loaded = faltung.load(tmp_path / "saved")
    assert [info.name for info in (*loaded.weights, *loaded.results)] == [name + "w", name + "y"]
    assert list(loaded(**{name: np.float32([3, 4])})) == [4, 6]
