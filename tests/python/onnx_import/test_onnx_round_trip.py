"""A layer that a vendor's compiler knows is still that layer once it has been read and written."""

import faltung
import numpy as np
import onnx
import pytest
from onnx_texts import draw, model_of, reference

WEIGHTS = {
    "w": draw(4, 4, 3, 3),
    "b": draw(4),
    "slopes": draw(4, 1, 1),
    "row": draw(8),
    "twice": np.float32([1, 1, 2, 2]),
    "pads": np.int64([0, 0, 1, 1, 0, 0, 1, 1]),
}


@pytest.mark.parametrize(
    "node",
    [
        "AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(x)",
        "Conv(x, w, b)",
        "ConvTranspose<strides = [2, 2]>(x, w, b)",
        "DepthToSpace<blocksize = 2>(x)",
        "Elu(x)",
        "Gelu(x)",
        "GlobalAveragePool(x)",
        "HardSigmoid(x)",
        "HardSigmoid<alpha = 0.3, beta = 0.4>(x)",
        "HardSwish(x)",
        "InstanceNormalization(x, b, b)",
        "LayerNormalization(x, row, row)",
        "LeakyRelu(x)",
        "LogSoftmax(x)",
        "MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(x)",
        "PRelu(x, slopes)",
        'Pad<mode = "reflect">(x, pads)',
        'Resize(x, "", twice)',
        'Resize<mode = "linear">(x, "", twice)',
        'Resize<mode = "cubic">(x, "", twice)',
        "Softmax(x)",
        "Softplus(x)",
    ],
)
def test_a_layer_stays_one_node(node, tmp_path, assert_close):
    model = model_of(f"g (float[1, 4, 8, 8] x) => (y) {{ y = {node} }}", 20, **WEIGHTS)
    path, inputs = tmp_path / "m.onnx", {"x": 3 * draw(1, 4, 8, 8)}
    faltung.compile(model.SerializeToString(), target="onnx", profile="npu", opset=20).save(path)
    assert [written.op_type for written in onnx.load(path).graph.node] == [model.graph.node[0].op_type]
    assert_close(reference(path, inputs)[0], reference(model, inputs)[0])
