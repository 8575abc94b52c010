"""Nodes that random ones seldom are, and those on which implementations disagree."""

import faltung
import numpy as np
import pytest
from onnx_nodes import Draw, Known, Node, by_numpy, check_nodes, model_of, run_faltung, run_judge

DRAW = Draw(20)
NAN, INF = np.nan, np.inf


def giving(op, operands, attributes, *results):
    return Node(op, operands, attributes, len(results), by_numpy(lambda *_: results))


def check(*nodes, opset=20):
    check_nodes(nodes * 2, opset, ["inputs"] * len(nodes) + ["constants"] * len(nodes))


def test_indexing_an_empty_tensor():
    x, nowhere = np.zeros((0, 4), np.float32), np.zeros((0, 2), np.int64)
    check(
        giving("TopK", [x, Known([2])], {}, x[:, :2], nowhere),
        giving("Gather", [x, nowhere], {}, np.zeros((0, 2, 4))),
        giving("GatherElements", [x, nowhere], {"axis": 1}, x[:, :2]),
        giving("GatherND", [x, nowhere], {}, np.zeros(0)),
        giving("Compress", [x, Known([], bool)], {"axis": 0}, x),
        giving("ReverseSequence", [x, np.zeros(4, np.int64)], {}, x),
        giving("Hardmax", [x], {"axis": 0}, x),
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_top_k_takes_any_nan_for_the_largest_and_zeros_for_equal(dtype):
    x = np.array([0, -NAN, INF, -0.0, NAN, -INF, 0], dtype)
    orders = {1: [1, 4, 2, 0, 3, 6, 5], 0: [5, 0, 3, 6, 2, 1, 4]}
    check(
        *(
            giving("TopK", [x, Known([k])], {"largest": largest}, x[order[:k]], order[:k])
            for largest, order in orders.items()
            for k in (3, 7)
        )
    )


def test_the_smallest_integers():
    extremes = [np.array([1, np.iinfo(t).max, np.iinfo(t).min, 2], t) for t in (np.int64, np.uint8)]
    check(*(giving("TopK", [x, Known([3])], {"largest": 0}, x[[2, 0, 3]], [2, 0, 3]) for x in extremes))


def test_an_empty_sequence_ends_with_a_state_of_zeros():
    def layer(op, gates, states):
        operands = [DRAW.array(shape) for shape in ([3, 2, 2], [2, gates * 4, 2], [2, gates * 4, 4])]
        operands += [None, np.int32([0, 2]), *(DRAW.array([2, 2, 4]) for _ in range(states))]
        return Node(op, operands, {"hidden_size": 4, "direction": "bidirectional"}, 1 + states)

    check(layer("RNN", 1, 1), layer("GRU", 3, 1), layer("LSTM", 4, 2))


def test_recurrent_layers_with_the_batch_first():
    def with_time_first(node, opset):
        swapped = [x.swapaxes(0, 1).copy() if i in (0, 5, 6) else x for i, x in enumerate(node.operands)]
        y, *states = run_judge(Node("LSTM", swapped, node.attributes | {"layout": 0}, 3), opset)
        return [np.moveaxis(y, 2, 0), *(state.swapaxes(0, 1) for state in states)]

    operands = [DRAW.array(shape) for shape in ([3, 5, 2], [2, 16, 2], [2, 16, 4], [2, 32])]
    operands += [np.int32([5, 1, 3]), DRAW.array([3, 2, 4]), DRAW.array([3, 2, 4])]
    attributes = {"hidden_size": 4, "direction": "bidirectional", "layout": 1}
    check(Node("LSTM", operands, attributes, 3, with_time_first))


@pytest.mark.parametrize("coordinates", ["half_pixel", "half_pixel_symmetric", "asymmetric", "align_corners"])
def test_the_nearest_element_at_ties(coordinates):
    nodes = []
    for mode in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"):
        attributes = {"coordinate_transformation_mode": coordinates, "nearest_mode": mode}
        for length, size in ((2, 7), (6, 7), (7, 6), (9, 14), (14, 9), (30, 29), (31, 14)):
            nodes.append(
                Node("Resize", [np.arange(length, dtype="f"), None, None, Known([size])], attributes)
            )
        for length, scale in ((7, 1.7), (7, 0.6), (6, 0.75)):
            nodes.append(
                Node("Resize", [np.arange(length, dtype="f"), None, Known([scale], "f")], attributes)
            )
    check_nodes(nodes, 19, ["inputs"] * len(nodes))


def test_the_specification_where_onnx_runtime_departs_from_it():
    row = np.float32([[[1, 2, 3, 4, 5]]])
    check(
        giving("Slice", [row, *map(Known, ([3], [2**63 - 1], [2], [-1]))], {}, row[..., :0]),
        giving(
            "MaxPool",
            [row],
            {"kernel_shape": [2], "dilations": [4], "auto_pad": "SAME_UPPER"},
            [[[3, 4, 5, 2, 3]]],
        ),
        giving(
            "Resize",
            [row, None, Known([1, 1, 1.1], np.float32)],
            {"mode": "linear"},
            np.maximum((row - 0.5) / 1.1 + 0.5, 1),
        ),
        giving("Resize", [np.uint8([0, 9]), None, None, Known([4])], {"mode": "linear"}, [0, 2, 7, 9]),
        giving("MaxPool", [np.float32([[[1, NAN, 3, 4]]])], {"kernel_shape": [2]}, [[[NAN, NAN, 4]]]),
    )


def test_cropping_to_no_elements_takes_no_time():
    operands = [DRAW.array([2, 2]), Known([0, 0, 1, 1], "f"), None, Known([0, 2**40])]
    node = Node("Resize", operands, {"coordinate_transformation_mode": "tf_crop_and_resize"})
    assert run_faltung(*model_of([node], 20, ["inputs"]))[0].shape == (0, 2**40)


def test_a_mask_of_one_column_broadcasts():
    operands, mask = [DRAW.array([1, 2, 3, 4]) for _ in range(3)], np.array([[True], [False], [True]])
    (unmasked,) = run_judge(Node("Attention", operands), 24)
    check(giving("Attention", [*operands, mask], {}, unmasked * mask), opset=24)


def test_long_transforms():
    def pairs(z):
        return np.stack([z.real, z.imag], -1)

    # Split several times; split once with a large prime; and a prime.
    reals = [DRAW.array([1, length, 1]) / np.float32(length**0.5) for length in (3 << 17, 2 * 1031, 1031)]
    spectrum = DRAW.array([2, 1025, 2])
    signal = np.fft.irfft(spectrum[..., 0] + 1j * spectrum[..., 1])[..., None]
    nodes = [giving("DFT", [x], {"onesided": 1}, pairs(np.fft.rfft(x[..., 0]))) for x in reals]
    nodes.append(giving("DFT", [spectrum], {"onesided": 1, "inverse": 1}, signal))
    check_nodes(nodes, 20, ["inputs"] * len(nodes))


def test_joining_many_tensors():
    parts = [DRAW.array([2, DRAW.int(0, 3)], "uint8") for _ in range(150)]
    check_nodes([Node("Concat", parts, {"axis": 1})], 20, ["inputs"])


def test_overlapping_long_frames():
    operands = [DRAW.array([1, 1000, 9]), Known([1, 1000 + 8 * 256]), Known([1, 1000])]
    check(Node("Col2Im", operands, {"strides": [1, 256]}))


def test_what_is_outside_an_image_is_zero_whatever_is_inside():
    image, grid = np.full((1, 2, 3, 3), NAN, np.float32), np.float32([[[[5, 0], [0, -INF]]]])
    check(
        *(
            giving("GridSample", [image, grid], {"mode": m}, np.zeros((1, 2, 1, 2)))
            for m in ("nearest", "linear", "cubic")
        )
    )


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (
            Node("DFT", [DRAW.array([1, 2 * 8209, 1])]),
            "has the prime factor 8209, but none may be above 8192",
        ),
        (Node("STFT", [DRAW.array([1, 9, 1]), Known(0), None, Known(4)]), "frame_step is 0"),
        (
            Node("MaxPool", [DRAW.array([1, 1, 2])], {"kernel_shape": [3]}),
            "spans 3 elements, but the operand",
        ),
        (Node("ReduceSum", [DRAW.array([2, 3]), Known([0, -2])]), "the axis 0 is named twice"),
    ],
    ids=lambda value: getattr(value, "op", ""),
)
def test_refusal(node, message):
    with pytest.raises(faltung.Error, match=message):
        run_faltung(*model_of([node], 20, ["inputs"]))
