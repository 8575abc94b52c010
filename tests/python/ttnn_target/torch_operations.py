"""TTNN's operations in PyTorch, with what each demands of its tensors.

This is written from the library's documentation, apart from the compiler's own verifiers. Each
function takes exactly the keywords that programs may pass.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn import functional

HOST, ROW_MAJOR, TILE = "host", "row_major", "tile"
DEVICE = (ROW_MAJOR, TILE)


@dataclass
class Operation:
    evaluate: Callable
    first: tuple = DEVICE  # the storages of the first tensor
    others: tuple | None = None  # of the other tensors, if they differ
    result: str | None = None  # if it is not that of the first tensor
    types: tuple | None = None  # of the first tensor, if not all are taken
    result_type: str | None = None  # if it is neither that nor given by the call


OPERATIONS = {}
FLOATS = ("float32", "bfloat16")


def operation(name, **demands):
    def register(evaluate):
        OPERATIONS[name] = Operation(evaluate, **demands)
        return evaluate

    return register


def divide(a, b, rounding_mode=None):
    assert (rounding_mode is None) == a.is_floating_point()
    return torch.div(a, b, rounding_mode=rounding_mode)


def shift(move):
    def evaluate(x, counts):
        counts = torch.as_tensor(counts)
        assert ((counts >= 0) & (counts < 32)).all()
        return move(x.long(), counts.long())

    return evaluate


def same_in_torch(names):
    return {name: getattr(torch, name) for name in names.split()}


ELEMENTWISE_BY_TYPES = {
    FLOATS: same_in_torch("""abs acos acosh asin asinh atan atan2 atanh ceil cos cosh erf erfc exp expm1 floor
        isfinite log log1p logical_and logical_not logical_or logical_xor neg pow round rsqrt sigmoid sin sinh
        sqrt tan tanh""")
    | {
        "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
        "sign": lambda x: torch.where(x.isnan(), x, x.sign()),
        "silu": functional.silu,
    },
    (*FLOATS, "int32"): {"divide": divide, "fmod": torch.fmod},
    ("uint32",): {"remainder": torch.remainder},
    ("int32", "uint32"): same_in_torch("bitwise_and bitwise_or bitwise_xor")
    | {
        "bitwise_left_shift": shift(operator.lshift),
        "bitwise_right_shift": shift(operator.rshift),
        "logical_right_shift": shift(lambda x, counts: (x & 0xFFFFFFFF) >> counts),
    },
    None: same_in_torch("add eq ge gt le lt multiply ne subtract")
    | {
        "maximum": lambda a, b: torch.maximum(a, torch.as_tensor(b, dtype=a.dtype)),
        "minimum": lambda a, b: torch.minimum(a, torch.as_tensor(b, dtype=a.dtype)),
        "where": lambda condition, a, b: torch.where(condition != 0, a, b),
    },
}
ELEMENTWISE = {
    name: Operation(evaluate, (TILE,), types=types)
    for types, functions in ELEMENTWISE_BY_TYPES.items()
    for name, evaluate in functions.items()
}
OPERATIONS |= ELEMENTWISE
OPERATIONS |= {
    "reshape": Operation(torch.reshape),
    "permute": Operation(torch.permute),
    "concat": Operation(torch.cat),
    "repeat": Operation(lambda x, times: x.repeat(times)),
    "typecast": Operation(lambda x, _: x),
    "bitcast": Operation(lambda x, _: x if x.is_floating_point() else x.int(), (TILE,)),
}
for name, reduce in {"sum": torch.sum, "max": torch.amax, "min": torch.amin}.items():
    OPERATIONS[name] = Operation(
        lambda x, *, dim, keepdim, compute_kernel_config, reduce=reduce: reduce(x, dim, keepdim),
        (TILE,),
        types=(*FLOATS, "int32"),
    )


@operation("slice")
def slice_(x, starts, ends, steps):
    assert x.ndim <= 4
    assert all(map(operator.le, ends, x.shape))
    return x[tuple(map(slice, starts, ends, steps))]


@operation("pad", first=(ROW_MAJOR,))
def pad(x, padding, value):
    amounts = [amount for pair in reversed(padding) for amount in pair]
    assert len(padding) == x.ndim <= 4
    assert min(amounts) >= 0
    assert x.is_floating_point() or value >= 0
    return functional.pad(x, amounts, value=torch.tensor(value, dtype=torch.float32).item())


@operation("upsample", first=(ROW_MAJOR,), types=FLOATS)
def upsample(x, factors):
    return x.repeat_interleave(factors[0], 1).repeat_interleave(factors[1], 2)


@operation("argmax", first=(ROW_MAJOR,), result_type="uint32")
def argmax(x, *, dim, keepdim):
    return x.argmax(dim, keepdim)


@operation("sort", first=(TILE,), types=FLOATS, result_type="uint32")
def sort(x, *, dim, stable):
    assert x.isfinite().all()
    return x.sort(dim=dim, stable=stable)


@operation("gather", first=(TILE,))
def gather(x, dim, index):
    return x.gather(dim, index)


@operation("scatter", first=(ROW_MAJOR,))
def scatter(x, dim, index, updates, reduce=None):
    if reduce is None:
        return x.scatter(dim, index, updates)
    return x.scatter_reduce(dim, index, updates, {"add": "sum", "multiply": "prod"}[reduce])


def flat(factor):
    return None if factor is None else factor.flatten()


@operation("layer_norm", first=(TILE,), types=FLOATS)
def layer_norm(x, *, epsilon, compute_kernel_config, weight=None, bias=None):
    return functional.layer_norm(x, x.shape[-1:], flat(weight), flat(bias), epsilon)


@operation("rms_norm", first=(TILE,), types=FLOATS)
def rms_norm(x, *, epsilon, compute_kernel_config, weight=None):
    return functional.rms_norm(x, x.shape[-1:], flat(weight), epsilon)


@operation("group_norm", first=(TILE,), others=(ROW_MAJOR,), types=FLOATS)
def group_norm(
    x, *, num_groups, epsilon, core_grid, num_out_blocks, inplace, use_welford, compute_kernel_config,
    weight=None, bias=None,
):  # fmt: skip
    assert (x.shape[1], x.shape[2] % 32, x.shape[3] % 32, inplace, use_welford) == (1, 0, 0, False, True)
    channels_first = x.movedim(-1, 1).contiguous()
    return functional.group_norm(channels_first, num_groups, flat(weight), flat(bias), epsilon).movedim(1, -1)


@operation("transformer.scaled_dot_product_attention", first=(TILE,), types=("bfloat16",))
def attention(query, key, value, *, is_causal, scale, program_config, compute_kernel_config, attn_mask=None):
    assert query.shape[3] % 32 == 0
    assert attn_mask is None or attn_mask.isfinite().all()
    return functional.scaled_dot_product_attention(query, key, value, attn_mask, 0, is_causal, scale=scale)


@operation("softmax", first=(TILE,), types=FLOATS)
def softmax(x, *, dim, numeric_stable, compute_kernel_config):
    return x.softmax(dim)


@operation("matmul", first=(TILE,), types=FLOATS)
def matmul(a, b, *, dtype, compute_kernel_config):
    return a @ b


@operation("linear", first=(TILE,), types=FLOATS)
def linear(a, b, *, bias, dtype, compute_kernel_config):
    assert bias.shape == (1, b.shape[-1])
    return a @ b + bias


@operation("embedding", first=(ROW_MAJOR,), types=("uint32",), result_type="bfloat16")
def embedding(indices, table):
    return functional.embedding(indices.long(), table)


def images(x, batch, height, width, channels):
    assert x.shape == (1, 1, batch * height * width, channels)
    return x.reshape(batch, height, width, channels).permute(0, 3, 1, 2)


def flattened(y):
    return y.permute(0, 2, 3, 1).reshape(1, 1, -1, y.shape[1])


def padded(x, padding, value=0.0):
    top, bottom, left, right = padding
    assert min(padding) >= 0
    return functional.pad(x, [left, right, top, bottom], value=value)


def convolution_2d(convolve):
    def evaluate(
        *, input_tensor, weight_tensor, device, in_channels, out_channels, batch_size, input_height,
        input_width, kernel_size, dtype, compute_config, conv_config, bias_tensor=None, **window,
    ):  # fmt: skip
        assert list(weight_tensor.shape[2:]) == kernel_size
        assert bias_tensor is None or bias_tensor.shape == (1, 1, 1, out_channels)
        x = images(input_tensor, batch_size, input_height, input_width, in_channels)
        y = flattened(convolve(x, weight_tensor, **window))
        assert y.shape[-1] == out_channels
        return y if bias_tensor is None else y + bias_tensor

    return evaluate


@operation("conv2d", others=(HOST,), result=TILE, types=FLOATS)
@convolution_2d
def conv2d(x, w, *, stride, padding, dilation, groups, slice_config=None):
    return functional.conv2d(padded(x, padding), w, None, stride, 0, dilation, groups)


@operation("conv_transpose2d", others=(HOST,), result=TILE, types=FLOATS)
@convolution_2d
def conv_transpose2d(
    x,
    w,
    *,
    stride,
    padding,
    output_padding,
    dilation,
    groups,
    mirror_kernel,
    dram_slice_config,
    memory_config=None,
):
    assert padding[::2] == padding[1::2]
    w = w if mirror_kernel else w.flip(2, 3)
    return functional.conv_transpose2d(x, w, None, stride, padding[::2], output_padding, groups, dilation)


@operation("experimental.prepare_conv3d_weights", first=(HOST,), result=ROW_MAJOR, types=FLOATS)
def prepare_conv3d_weights(*, weight_tensor, C_in_block, device):
    blocks = weight_tensor.unflatten(1, (-1, C_in_block))
    return blocks.permute(1, 3, 4, 5, 2, 0).reshape(-1, len(weight_tensor))


@operation("experimental.conv3d", first=(ROW_MAJOR,), others=(TILE,), types=FLOATS)
def conv3d(
    *, input_tensor, weight_tensor, device, output_channels, kernel_size, stride, padding, padding_mode,
    dtype, config, compute_kernel_config, bias_tensor=None,
):  # fmt: skip
    assert input_tensor.shape[-1] % 32 == 0
    assert padding_mode == "zeros"
    blocks = weight_tensor.reshape(-1, *kernel_size, config.C_in_block, output_channels)
    w = blocks.permute(5, 0, 4, 1, 2, 3).flatten(1, 2)
    y = functional.conv3d(input_tensor.movedim(-1, 1), w, None, stride, padding).movedim(1, -1)
    return y if bias_tensor is None else y + bias_tensor


def pooling(pool, identity):
    def evaluate(
        x, *, batch_size, input_h, input_w, channels, kernel_size, padding, memory_config,
        applied_shard_scheme, dram_slice_config, config_tensor_in_dram, **window,
    ):  # fmt: skip
        assert all(2 * amount <= kernel_size[i // 2] for i, amount in enumerate(padding))
        x = padded(images(x, batch_size, input_h, input_w, channels), padding, identity)
        y = pool(x, kernel_size, **window)
        return y.permute(0, 2, 3, 1) if dram_slice_config.num_slices > 1 else flattened(y)

    return Operation(evaluate, (ROW_MAJOR,), types=("bfloat16",))


def average(x, kernel_size, *, compute_kernel_config, **window):
    return functional.avg_pool2d(x, kernel_size, **window)


OPERATIONS["max_pool2d"] = pooling(functional.max_pool2d, float("-inf"))
OPERATIONS["avg_pool2d"] = pooling(average, 0.0)
