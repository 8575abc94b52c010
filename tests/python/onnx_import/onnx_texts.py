"""Small ONNX models, from ONNX's text syntax, and ONNX Runtime as their reference."""

import numpy as np
import onnx.parser
import onnxruntime


def model_of(text, opset=17, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]> {text}')
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    return model


def draw(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def network(channels=8):
    """Takes `image` of any batch and length and `gain`, and gives `features` and `out/flat`."""
    return model_of(
        """net (float[batch, 3, length] image, float[batch, 1, 1] gain)
               => (float[batch, ?, length] features, float[batch, ?] "out/flat") {
             hidden = Conv<pads = [1, 1]>(image, first, bias)
             active = Relu(hidden)
             sums = Conv<pads = [2, 0]>(active, second)
             features = Mul(sums, gain)
             "out/flat" = Flatten(features)
           }""",
        first=draw(channels, 3, 3),
        bias=draw(channels),
        second=draw(channels, channels, 3),
    )


def inputs_of_network(batch=2, length=20):
    return {"image": draw(batch, 3, length, seed=1), "gain": draw(batch, 1, 1, seed=2)}


def reference(model, inputs):
    content = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(content).run(None, inputs)
