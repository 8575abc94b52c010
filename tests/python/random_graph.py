"""A PyTorch model that is drawn line by line. It is kept as source, so that a failure can show it."""

import copy
import math
import random
import textwrap

import torch
from torch import nn
from torch.nn import functional

NAMES = {"torch": torch, "F": functional}


class Unfit(Exception):
    """A layer does not suit the tensor that it was drawn for."""


class Model(nn.Module):
    def __init__(self, source, weights):
        super().__init__()
        names = dict(NAMES)
        exec(source, names)
        self.function = names["forward"]
        self.weights = nn.ParameterList(nn.Parameter(weight, requires_grad=False) for weight in weights)

    def forward(self, *inputs):
        return self.function(list(self.weights), *inputs)


class Graph:
    """Each line is run as it is added, and `x` is the latest tensor. Its dimension `axis` is the long one."""

    def __init__(self, seed, shape, axis, dtype):
        self.random, self.generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self.axis, self.dtype = axis, dtype
        self.inputs = {"x": self.sample(shape)}
        self.lines, self.weights, self.results = [], [], []
        self.values = dict(self.inputs)
        self.most_elements = 64 * math.prod(shape) // shape[1]
        # "barrier": an op needs the whole axis. "length": one is made for this length of it.
        # "wide result": what would take the memory may be a result, which is always whole.
        self.traits = set()

    @property
    def x(self):
        return self.values["x"]

    @property
    def rank(self):
        return self.x.ndim - 2

    @property
    def channels(self):
        return self.x.shape[1]

    def pick(self, *choices):
        return self.random.choice(choices)

    def each(self, *choices):
        """One for each spatial dimension."""
        return [self.pick(*choices) for _ in range(self.rank)]

    def along(self, value, others):
        return [value if dimension == self.axis else others for dimension in range(2, self.x.ndim)]

    def sample(self, shape, scale=1.0):
        values = torch.randn(tuple(shape), generator=self.generator)
        return (values * (scale if self.dtype.is_floating_point else 2)).to(self.dtype)

    def weight(self, *shape):
        self.weights.append(self.sample(shape, math.prod(shape[1:]) ** -0.5))
        return f"w[{len(self.weights) - 1}]"

    def another_input(self, shape):
        name = f"input{len(self.inputs)}"
        self.inputs[name] = self.values[name] = self.sample(shape)
        return name

    def apply(self, expression, name="x"):
        try:
            value = eval(expression, {**NAMES, **self.values, "w": self.weights})
        except (RuntimeError, ValueError) as error:
            raise Unfit from error
        if value.dtype != self.dtype or not 0 < value.numel() <= self.most_elements:
            raise Unfit
        self.values[name] = value
        self.lines.append(f"{name} = {expression}")
        return name

    def keep(self):
        """A name that `x` keeps."""
        return self.apply("x", f"kept{len(self.lines)}")

    def attempt(self, layer, without):
        """Adds the layer, unless it does not fit or has a trait of `without`."""
        before = {
            name: copy.copy(part) for name, part in vars(self).items() if isinstance(part, list | dict | set)
        }
        try:
            layer(self)
            if self.traits & without:
                raise Unfit
        except Unfit:
            vars(self).update(before)
            return False
        return True

    def source(self):
        body = "\n".join([*self.lines, f"return {', '.join(['x', *self.results])},"])
        return f"def forward(w, {', '.join(self.inputs)}):\n{textwrap.indent(body, '    ')}"

    def model(self):
        return Model(self.source(), self.weights)

    def __str__(self):
        inputs, weights = ([list(x.shape) for x in part] for part in (self.inputs.values(), self.weights))
        return f"# {self.dtype}, inputs {inputs}, axis {self.axis}, weights {weights}\n{self.source()}"
