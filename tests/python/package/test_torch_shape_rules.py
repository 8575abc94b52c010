"""Wherever a shape rule answers, it says what PyTorch's fake tensors do."""

import itertools
import os
import random

import pytest
import torch
from faltung.torch.recording.forms import Form
from faltung.torch.recording.inference import infer_by_fake_tensors, infer_results
from faltung.torch.recording.shape_rules import infer_by_rule
from faltung.torch.recording.shape_rules.table import SHAPE_RULES

ANSWERS = int(os.environ.get("FALTUNG_SHAPE_CASES", "15"))


class Draw(random.Random):
    """Arguments that are mostly right, with axes of one element, odd layouts and now and then a mistake."""

    def begin(self):
        self.dtype = self.choice([torch.float32] * 3 + [torch.float64, torch.float16, torch.bfloat16])

    def mostly(self, usual, *others):
        return usual if self.random() < 0.95 else self.choice(others)

    def shape(self, rank=None):
        rank = self.randint(0, 5) if rank is None else self.mostly(rank, max(rank - 1, 0), rank + 1)
        return [self.choice([1, 1, 2, 3, 4, 6, 9]) for _ in range(rank)]

    def tensor(self, shape=None):
        shape = self.shape() if shape is None else list(shape)
        if shape and self.random() < 0.03:
            shape[self.randrange(len(shape))] = self.choice([0, 1, 5])
        axes = list(range(len(shape)))
        order = self.choice([axes, axes, axes[:1] + axes[2:] + axes[1:2], self.sample(axes, len(axes))])
        strides, step = [0] * len(shape), 1
        for axis in reversed(order):
            strides[axis] = self.mostly(step, 0, 1, 2 * step)
            step = max(step, strides[axis]) * max(shape[axis], 1)
        dtype = self.mostly(self.dtype, torch.float32, torch.int64, torch.complex64)
        return torch.empty_strided(shape, strides, dtype=dtype)

    def vector(self, shape, axis=1):
        return self.tensor(shape[axis:][:1])

    def optional(self, value):
        return self.choice([value, value, None])

    def number(self):
        return self.mostly(
            self.choice([0, 1, 2, -1, 0.5, 2.0, -3.0, 60000]), True, 1j, 1e30, 2**40, torch.nan
        )

    def numbers(self, rank, low, high):
        count = self.mostly(self.choice([1, rank, rank]), 0, rank + 1)
        return [self.mostly(self.randint(low, high), low - 1) for _ in range(count)]

    def axis(self, rank):
        return self.mostly(self.randint(-rank, max(rank - 1, 0)), rank, -rank - 1)

    def elementwise(self, op):
        shape = self.shape()

        def operand():
            broadcast = [self.choice([1, size]) for size in shape][self.randint(0, len(shape)) :]
            return self.tensor(self.choice([shape, shape, broadcast]))

        args, kwargs = [operand()], {}
        for argument in op._schema.arguments[1:]:
            if argument.has_default_value() and self.random() < 0.4:
                break
            match argument.name, str(argument.type):
                case "approximate", _:
                    value = self.choice(["none", "tanh", "other"])
                case "memory_format", _:
                    value = self.choice([torch.contiguous_format, torch.preserve_format, torch.channels_last])
                case _, "Tensor":
                    value = self.choice([operand, operand, self.number])()
                case _, kind:
                    value = self.optional(self.number()) if "Optional" in kind else self.number()
            kwargs.update({argument.name: value}) if argument.kwarg_only else args.append(value)
        return args, kwargs

    def convolution(self):
        rank, groups, is_transposed = self.randint(1, 3), self.choice([1, 1, 2]), self.random() < 0.4
        batch, inputs, outputs = self.shape(4)[:3]
        channels = [inputs * groups, outputs] if is_transposed else [outputs * groups, inputs]
        x = self.tensor([batch, inputs * groups, *(self.choice([1, 2, 5, 40]) for _ in range(rank))])
        weight = self.tensor([*channels, *(self.randint(1, 3) for _ in range(rank))])
        bias = self.optional(self.tensor([outputs * groups]))
        window = self.numbers(rank, 1, 2), self.numbers(rank, 0, 2), self.numbers(rank, 1, 2)
        extra = self.numbers(rank, 0, int(self.mostly(is_transposed, True)))
        return [x, weight, bias, *window, is_transposed, extra, self.mostly(groups, 0, 3)]

    def arguments(self, op):
        self.begin()
        name = op.overloadpacket.__name__
        rank = int(name[-2]) if name.endswith(("1d", "2d", "3d")) else 0
        shape = self.shape(rank + 2) if rank else self.shape()
        x, some = self.tensor(shape), lambda *values: list(values[: self.randint(0, len(values))])
        affine = [self.optional(self.vector(shape, -1 if name == "layer_norm" else 1)) for _ in range(2)]
        axes = [self.axis(len(shape)) for _ in range(self.randint(0, 2))]
        window = self.numbers(rank, 1, 3), self.numbers(rank, 1, 2), self.numbers(rank, 0, 1)
        match name[:-2] if rank else name:
            case "convolution":
                args = self.convolution()
            case "linear":
                weight = [*self.shape(1), *shape[-1:]]
                args = [x, self.tensor(weight), self.optional(self.vector(weight, 0))]
            case "matmul":
                args = [x, self.tensor([*shape[self.mostly(0, 1) : -2], *shape[-1:], *self.shape(1)])]
            case "max_pool":
                args = [x, window[0], *some(*window[1:], self.numbers(rank, 1, 2), self.random() < 0.3)]
            case "avg_pool":
                args = [x, window[0], *some(*window[1:], self.random() < 0.3)]
            case "adaptive_avg_pool":
                args = [x, self.numbers(rank, 1, 3)]
            case "upsample_nearest" | "_upsample_nearest_exact" | "upsample_bilinear" | "upsample_trilinear":
                scales = [self.choice([0.3, 0.7, 1.0, 1.1, 2.0, -1.0]) for _ in self.shape(rank)]
                sizes = self.numbers(rank, 1, 9)
                args = [x, *self.mostly(self.choice([(sizes, None), (None, scales)]), (sizes, scales))]
                args[2:2] = [self.random() < 0.5] if "linear" in name else []
            case "_native_batch_norm_legit_no_training":
                args = [x, *affine, self.vector(shape), self.vector(shape), 0.1, self.mostly(1e-5, 0.0, -1.0)]
            case "_native_batch_norm_legit":
                args = [x, *affine, self.mostly(True, False), 0.1, self.mostly(1e-5, 0.0, -1.0)]
            case "group_norm":
                args = [x, self.randint(0, 3), *some(*affine, 1e-3)]
            case "layer_norm":
                args = [x, shape[self.mostly(-1, -2, 9) :], *some(*affine, 1e-3)]
            case "_softmax":
                args = [x, self.axis(len(shape)), self.mostly(False, True)]
            case "mean" | "sum":
                args = [x, axes, *some(True)]
            case "linalg_vector_norm":
                args = [x, *some(self.choice([2, 2.0, 1]), axes, True)]
            case "cat":
                axis = self.axis(len(shape))
                shapes = [
                    [self.randint(1, 3) if axis in (i, i - len(shape)) else n for i, n in enumerate(shape)]
                    for _ in range(self.randint(1, 3))
                ]
                args = [list(map(self.tensor, shapes)), axis]
            case "constant_pad_nd":
                args = [x, self.numbers(2 * self.randint(1, 3), 0, 2), *some(self.number())]
            case "reflection_pad" | "replication_pad":
                args = [x, self.numbers(2 * rank, 0, 2)]
            case "repeat":
                args = [x, self.numbers(len(shape), 1, 3)]
            case "empty":
                options = {"dtype": self.choice([torch.uint8, None]), "device": self.mostly("cpu", "meta")}
                return [self.choice([[0], shape])], options | {"device": torch.device(options["device"])}
            case _:
                return self.elementwise(op)
        return args, {}


@pytest.mark.parametrize("op", SHAPE_RULES, ids=str)
def test_a_rule_agrees_with_fake_tensors(op):
    draw, answers = Draw(str(op)), 0
    for _ in range(300 * ANSWERS):
        form = Form.of(op, *draw.arguments(op), [])
        if (answer := infer_by_rule(form)) is not None:
            try:
                expected = infer_by_fake_tensors(form)
            except Exception as error:
                expected = error
            assert answer == expected, form.text
            if (answers := answers + 1) == ANSWERS:
                return
    pytest.fail(f"the rule has answered only {answers} times")


@pytest.mark.parametrize("rank", [2, 3, 4, 5])
@pytest.mark.parametrize("is_training", [False, True])
def test_a_batch_norm_has_the_layout_of_pytorchs_kernel(rank, is_training):
    aten, vector = torch.ops.aten, torch.ones(3)
    op, rest = aten._native_batch_norm_legit_no_training.default, [vector, vector]
    if is_training:
        op, rest = aten._native_batch_norm_legit.no_stats, [True]
    for order in itertools.permutations(range(rank)):
        args = [torch.empty_permuted((2, 3, 4, 5, 6)[:rank], order), None, None, *rest, 0.1, 1e-5]
        assert infer_results(Form.of(op, args, {}, []))[0].strides == op(*args)[0].stride()
