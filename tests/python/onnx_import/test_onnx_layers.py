"""Norms, products, recurrent layers, attention and transforms, as random nodes."""

import numpy as np
import pytest
from onnx_nodes import FLOATS, WIDE_NUMBERS, Families, Known, Node, check_random_nodes, run_reference

family = Families()


@family(7, 9, 15, count=4)
def batch_norm(d):
    x = d.array(d.shape(2, 5, empty=0), d.type_for("BatchNormalization"))
    attributes = {"epsilon": d.maybe(0.1), "momentum": d.maybe(0.7), "training_mode": d.flag(since=14)}
    if d.opset == 7:
        attributes["spatial"] = d.flag()
    shape = x.shape[1:] if attributes.get("spatial") == 0 else x.shape[1:2]
    scale, bias, mean, variance = (d.array(shape, x.dtype) for _ in range(4))
    operands = [x, scale, bias, mean, abs(variance)]
    return Node("BatchNormalization", operands, attributes, 3 if attributes["training_mode"] else 1)


@family(7, 21, 23, 29, count=7)
def norm(d):
    op = d.op(
        *("InstanceNormalization", "GroupNormalization", "LayerNormalization", "RMSNormalization"),
        *("LpNormalization", "MeanVarianceNormalization", "LRN"),
    )
    dtype, attributes = d.type_for(op), {"epsilon": d.pick(0.01, 0.1)}
    x = d.array([*d.shape(2, 4, empty=0), d.int(3, 9)], dtype)
    if op == "LpNormalization":
        return Node(op, [x], {"axis": d.maybe(d.axis(x.ndim)), "p": d.maybe(1)})
    if op == "MeanVarianceNormalization":
        return Node(op, [x], {"axes": sorted({d.int(0, x.ndim - 1), x.ndim - 1})})
    if op == "LRN":
        attributes = {
            "size": d.pick(1, 3, 5),
            "alpha": d.maybe(0.5),
            "beta": d.maybe(0.4),
            "bias": d.maybe(2.0),
        }
        return Node(op, [d.array(d.shape(4, 4, empty=0), dtype)], attributes)
    if op in ("InstanceNormalization", "GroupNormalization"):
        if op == "GroupNormalization":
            attributes["num_groups"] = d.pick(*(n for n in range(1, 20) if x.shape[1] % n == 0))
        return Node(op, [x, d.array(x.shape[1:2], dtype), d.array(x.shape[1:2], dtype)], attributes)
    axis = attributes["axis"] = d.axis(x.ndim)
    scale, bias = (d.array(d.pick(x.shape[axis:], d.narrower(x.shape)), dtype) for _ in range(2))
    if op == "RMSNormalization":
        return Node(op, [x, scale], attributes)
    return Node(op, [x, scale, d.maybe(bias)], attributes, d.int(1, 3))


@family(7, 13, count=8)
def product(d):
    rows, depth, columns = (d.pick(0, *range(1, 20)) for _ in range(3))
    if d.chance():
        dtype, batch = d.type_for("MatMul", WIDE_NUMBERS), d.shape(0, 2)
        left = d.pick([depth], *[[*d.narrower(batch), rows, depth]] * 3)
        right = d.pick([depth], *[[*d.narrower(batch), depth, columns]] * 3)
        return Node("MatMul", [d.array(left, dtype), d.array(right, dtype)], judge=run_reference)
    dtype = d.type_for("Gemm", FLOATS)
    attributes = {
        "transA": d.flag(),
        "transB": d.flag(),
        "alpha": d.maybe(0.5),
        "beta": d.pick(None, 0.0, 2.0),
    }
    left = d.array([depth, rows] if attributes["transA"] else [rows, depth], dtype)
    right = d.array([columns, depth] if attributes["transB"] else [depth, columns], dtype)
    bias = d.array(d.narrower([rows, columns]), dtype)
    return Node("Gemm", [left, right, bias if d.opset < 11 else d.maybe(bias)], attributes)


@family(12, 28, count=10)
def einsum(d):
    sizes, dtype = {letter: d.int(1, 4) for letter in "abcdZ"}, d.type_for("Einsum", WIDE_NUMBERS)
    batch = d.maybe(d.ints(1, 3, d.int(0, 2)))
    terms, operands = [], []
    for _ in range(d.int(1, 3)):
        letters = [d.pick(*sizes) for _ in range(d.int(0, 3))]
        shape = [sizes[letter] for letter in letters]
        if batch is not None and d.chance(0.8):
            place = d.int(0, len(letters))
            letters.insert(place, "...")
            shape[place:place] = [d.pick(size, size, 1) for size in batch]
        terms.append(letters)
        operands.append(d.array(shape, dtype))
    equation = d.pick(",", " , ").join(map("".join, terms))
    if d.chance(0.7) or not equation:
        kept = [name for name in sorted(set().union(*terms)) if name == "..." or d.chance()]
        equation += "->" + "".join(d.rng.permutation(kept))
    return Node("Einsum", operands, {"equation": equation}, judge=run_reference)


@family(7, 14, count=5)
def recurrent(d):
    op, dtype = d.pick("RNN", "GRU", "LSTM"), d.pick("float32", "float32", "float16")
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[op]
    steps, batch, features, size = d.int(1, 5), d.int(1, 3), d.int(1, 4), d.int(1, 5)
    way = d.pick(None, "reverse", "bidirectional")
    ways = 2 if way == "bidirectional" else 1
    attributes = {"direction": way, "hidden_size": size, "clip": d.maybe(0.7)}
    if d.chance():
        names = ("Tanh", "Sigmoid", "Softsign", "HardSigmoid", "ScaledTanh", "LeakyRelu", "Elu", "Relu")
        attributes["activations"] = [d.pick(*names) for _ in range(ways * functions)]
        for name in ("activation_alpha", "activation_beta"):
            attributes[name] = d.rng.uniform(0.2, 0.8, ways * functions).tolist()
    shapes = [steps, batch, features], [ways, gates * size, features], [ways, gates * size, size]
    operands = [d.array(shape, dtype) / np.array(2, dtype) for shape in shapes]
    operands += [d.maybe(d.array([ways, 2 * gates * size], dtype))]
    operands += [d.maybe(np.int32(d.ints(0, steps, batch))), d.maybe(d.array([ways, batch, size], dtype))]
    if op == "GRU":
        attributes["linear_before_reset"] = d.flag()
    if op == "LSTM":
        attributes["input_forget"] = d.flag()
        operands += [d.maybe(d.array(shape, dtype)) for shape in ([ways, batch, size], [ways, 3 * size])]
    return Node(op, operands, attributes, d.int(1, 3 if op == "LSTM" else 2))


@family(23, 24, 25, count=5)
def attention(d):
    dtype, batch, shared, queries, keys = d.type_for("Attention"), *d.ints(1, 3, 2), *d.ints(1, 5, 2)
    heads, features, values, past = shared * d.int(1, 2), *d.ints(1, 6, 2), d.pick(0, 0, 1, 3)
    shapes = [(heads, queries, features), (shared, keys, features), (shared, keys, values)]
    attributes = {"is_causal": d.flag(), "scale": d.maybe(0.3), "softcap": d.maybe(1.5)}
    attributes |= {f"{side}_window_size": d.maybe(d.int(0, 3), since=25) for side in ("left", "right")}
    if d.chance():
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
        shapes = [(length, count * width) for count, length, width in shapes]
    operands = [d.array([batch, *shape], dtype) for shape in shapes]
    length = d.int(min(2, past + keys), past + keys) if d.opset >= 24 and d.chance(0.3) else past + keys
    operands.append(d.maybe(d.array([*d.narrower([batch, heads]), queries, length], d.pick(dtype, "bool"))))
    operands += [d.array([batch, shared, past, n], dtype) if past else None for n in (features, values)]
    if not past:
        lengths = d.maybe(np.int64(d.ints(0, length, batch)), since=24)
        return Node("Attention", [*operands, lengths], attributes, judge=run_reference)
    # The reference caps the scores that the specification calls raw.
    attributes["qk_matmul_output_mode"] = d.int(attributes["softcap"] is not None, 3)
    return Node("Attention", operands, attributes, d.int(3, 4), judge=run_reference)


@family(23, count=4)
def rotary_embedding(d):
    dtype, batch, heads, length, half = d.type_for("RotaryEmbedding"), *d.ints(1, 3, 4)
    rotated = d.maybe(2 * d.int(1, half))
    x = d.array(d.pick([batch, heads, length, 2 * half], [batch, length, heads * 2 * half]), dtype)
    positions = d.maybe(d.rng.integers(0, 7, (batch, length)))
    shape = [*([batch, length] if positions is None else [7]), (rotated or 2 * half) // 2]
    attributes = {"interleaved": d.flag(), "num_heads": heads, "rotary_embedding_dim": rotated}
    return Node("RotaryEmbedding", [x, d.array(shape, dtype), d.array(shape, dtype), positions], attributes)


@family(17, 20, count=5)
def fourier_transform(d):
    attributes = {"inverse": d.flag(), "onesided": d.flag()}
    parts = (2 if attributes["inverse"] else 1) if attributes["onesided"] else d.int(1, 2)
    x = d.array([d.int(1, 2), *d.ints(2, 12, d.int(1, 2)), parts], d.type_for("DFT"))
    axis, length = (
        d.int(1, x.ndim - 2) - d.pick(0, x.ndim),
        d.maybe(d.pick(*d.ints(1, 17, 4), 521, 600, 1024, 1155)),
    )
    operands = [x, length and Known(length)]
    if d.opset < 20:
        return Node("DFT", operands, attributes | {"axis": d.maybe(axis)}, judge=run_reference)
    return Node("DFT", [*operands, d.maybe(Known(axis))], attributes, judge=run_reference)


@family(17, count=4)
def short_time_transform(d):
    dtype, length, parts = d.type_for("STFT"), d.pick(*d.ints(2, 16, 3), 4096), d.int(1, 2)
    x, window = d.array([d.int(1, 2), length + d.int(0, 30), parts], dtype), d.maybe(d.array([length], dtype))
    operands = [x, Known(d.int(1, 9)), window, Known(length) if window is None or d.chance() else None]
    return Node("STFT", operands, {"onesided": d.flag() if parts == 1 else 0})


@family(17, 29, count=4)
def spectral_table(d):
    op = d.pick("HannWindow", "HammingWindow", "BlackmanWindow", "MelWeightMatrix")
    if op != "MelWeightMatrix":
        return Node(op, [Known(d.int(2, 20))], {"periodic": d.flag(), "output_datatype": d.maybe(11)})
    edges = Known(d.int(0, 300), np.float32), Known(d.int(3000, 8000), np.float32)
    return Node(op, [Known(d.int(1, 20)), Known(d.int(8, 200)), Known(16000), *edges])


@pytest.mark.parametrize(("make", "opset", "count"), family.cases)
def test_random_nodes(make, opset, count):
    check_random_nodes(make, opset, count)
