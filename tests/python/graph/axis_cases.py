"""Random instances of each op that an axis can pass, with what is known of them apart from the compiler."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import mlir

# Each generator of cases, once with each of its seeds.
GENERATORS = []


@dataclass
class Case:
    function: Callable
    operands: list
    # The dimensions of the result that need not pass.
    barriers: Collection[int] = ()
    # Whether the op only moves its operands' elements, so that a piece shows which it has read.
    moves: bool = False
    # By operand and dimension of the result, what a range reads there. By default it is the same range.
    reads: dict = field(default_factory=dict)


def cases(count):
    def register(generator):
        GENERATORS.extend((generator, seed) for seed in range(count))
        return generator

    return register


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.used = 0

    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def pick(self, items):
        return items[self.between(0, len(items) - 1)]

    def order(self, count):
        return self.random.permutation(count).tolist()

    def some(self, count, least=0, most=None):
        """Numbers below `count`, in order."""
        return sorted(self.order(count)[: self.between(least, count if most is None else most)])

    def shape(self, least=1, most=3):
        return [self.between(2, 6) for _ in range(self.between(least, most))]

    def array(self, shape):
        """Small whole numbers, whose sums are exact in any order."""
        return self.random.integers(-8, 9, shape).astype(np.float32)

    def distinct(self, shape):
        """Numbers that no other array of this draw has."""
        size = int(np.prod(shape))
        self.used += size
        return (self.random.permutation(size) + self.used - size + 1).reshape(shape).astype(np.float32)

    def indices(self, shape, size):
        """Some are out of bounds."""
        return self.random.integers(-1, size + 1, shape).astype(np.int32)


@dataclass
class Window:
    length: int
    size: int
    stride: int
    padding: tuple
    input_dilation: int
    dilation: int

    @staticmethod
    def drawn(draw):
        while True:
            padding = draw.between(-2, 4), draw.between(-2, 4)
            stride, input_dilation, dilation = (draw.pick([1, 1, 2, 3]) for _ in range(3))
            window = Window(draw.between(3, 8), draw.between(1, 3), stride, padding, input_dilation, dilation)
            if len(window.positions()) >= window.span + stride:
                return window

    @property
    def span(self):
        return (self.size - 1) * self.dilation + 1

    def positions(self):
        """The input's positions once it is dilated and padded, with None between and around them."""
        real = {i * self.input_dilation: i for i in range(self.length)}
        return [real.get(i) for i in range(-self.padding[0], max(real) + 1 + self.padding[1])]

    def reads(self, begin, end):
        covered = self.positions()[begin * self.stride : (end - 1) * self.stride + self.span]
        return [position for position in covered if position is not None]


def fields_of(windows, *names):
    return [[getattr(window, name) for window in windows] for name in names]


def old_op(name, shape, **attributes):
    """A function for an op that JAX no longer writes."""

    def lower(context, *operands):
        parsed = {key: ir.Attribute.parse(text) for key, text in attributes.items()}
        result = ir.RankedTensorType.get(shape, ir.F32Type.get())
        return ir.Operation.create(f"stablehlo.{name}", [result], operands, parsed).results

    primitive = Primitive(name)
    primitive.def_abstract_eval(lambda *operands: jax.core.ShapedArray(tuple(shape), np.float32))
    mlir.register_lowering(primitive, lower)
    return primitive.bind


@cases(4)
def elementwise(draw):
    shape = draw.shape()
    return Case(lambda x, y: lax.abs(x * y).astype(np.int32), [draw.array(shape), draw.array(shape)])


@cases(6)
def select_and_clamp(draw):
    shape = draw.shape()
    condition, least = (draw.array(draw.pick([shape, []])) for _ in range(2))
    return Case(
        lambda c, low, x: lax.select(c > 0, lax.clamp(low, x, 8.0), x), [condition, least, draw.array(shape)]
    )


@cases(6)
def bitcast(draw):
    shape = draw.shape()
    x, dtype = draw.array(shape), draw.pick([np.int32, np.uint8, np.float32])
    x = x[..., None].view(np.uint16) if dtype is np.float32 else x
    return Case(lambda x: lax.bitcast_convert_type(x, dtype), [x], barriers=[len(shape)])


@cases(6)
def constant(draw):
    shape = draw.shape()
    value = draw.pick([draw.array(shape), np.full(shape, 3, np.float32), draw.array(shape) > 0])
    return Case(lambda: jnp.asarray(value), [])


@cases(8)
def iota(draw):
    shape, dtype = draw.shape(1, 2), draw.pick([np.int32, np.float32, jnp.bfloat16])
    dimension = draw.between(0, len(shape) - 1)
    return Case(lambda: lax.broadcasted_iota(dtype, shape, dimension), [])


@cases(8)
def broadcast_in_dim(draw):
    shape = draw.shape(2, 4)
    kept = draw.some(len(shape), 1)
    x = draw.distinct([draw.pick([1, shape[d], shape[d]]) for d in kept])
    return Case(lambda x: lax.broadcast_in_dim(x, shape, kept), [x], moves=True)


@cases(5)
def broadcast(draw):
    added, shape = draw.shape(1, 2), draw.shape(1, 2)
    sizes = f"array<i64: {str(added)[1:-1]}>"
    return Case(old_op("broadcast", added + shape, broadcast_sizes=sizes), [draw.distinct(shape)], moves=True)


@cases(5)
def transpose(draw):
    shape = draw.shape(3, 4)
    order = draw.order(len(shape))
    return Case(lambda x: lax.transpose(x, order), [draw.distinct(shape)], moves=True)


@cases(6)
def reverse(draw):
    shape = draw.shape()
    dimensions = draw.some(len(shape), 1)
    return Case(lambda x: lax.rev(x, dimensions), [draw.distinct(shape)], moves=True)


@cases(24)
def reshape(draw):
    factors = [draw.between(2, 4) for _ in range(draw.between(2, 5))]

    def grouped():
        """Cuts that coincide give dimensions of size 1."""
        cuts = sorted(draw.between(0, len(factors)) for _ in range(draw.between(0, 3)))
        return [int(np.prod(group)) for group in np.split(factors, cuts)]

    shape = grouped()
    return Case(lambda x: lax.reshape(x, shape), [draw.distinct(grouped())], moves=True)


@cases(6)
def reshape_across_rows(draw):
    rows, columns = draw.pick([(4, 6), (6, 4), (3, 5), (7, 2)])
    x = draw.distinct([2, rows, columns])
    return Case(lambda x: lax.reshape(x, (2, columns, rows)), [x], barriers=[2], moves=True)


@cases(10)
def slice_with_strides(draw):
    shape = [size + 6 for size in draw.shape()]
    starts, strides = [draw.between(0, 2) for _ in shape], [draw.between(1, 3) for _ in shape]
    limits = [size - draw.between(0, 2) for size in shape]
    return Case(lambda x: lax.slice(x, starts, limits, strides), [draw.distinct(shape)], moves=True)


@cases(20)
def pad(draw):
    shape = [size + 4 for size in draw.shape(1, 2)]
    amounts = [(draw.between(-2, 4), draw.between(-2, 4), draw.pick([0, 0, 1, 3])) for _ in shape]
    return Case(lambda x: lax.pad(x, -1.0, amounts), [draw.distinct(shape)], moves=True)


@cases(10)
def concatenate(draw):
    shape = draw.shape(1, 2)
    d = draw.between(0, len(shape) - 1)
    parts = [draw.distinct([*shape[:d], draw.between(1, 4), *shape[d + 1 :]]) for _ in range(3)]
    return Case(lambda *parts: lax.concatenate(parts, d), parts, moves=True)


@cases(8)
def reduce(draw):
    shape = draw.shape(3, 4)
    summed = draw.some(len(shape), 1, 2)
    x = draw.array(shape)
    return Case(draw.pick([lambda x: x.sum(summed), lambda x: lax.argmax(x, summed[0], np.int32)]), [x])


@cases(24)
def reduce_window(draw):
    windows = [Window.drawn(draw) for _ in range(draw.between(1, 2))]
    shape, *attributes = fields_of(
        windows, "length", "size", "stride", "padding", "input_dilation", "dilation"
    )
    combiner = draw.pick([(0.0, lax.add), (-np.inf, lax.max)])
    reads = {(0, d): window.reads for d, window in enumerate(windows)}
    return Case(lambda x: lax.reduce_window(x, *combiner, *attributes), [draw.array(shape)], reads=reads)


@cases(10)
def select_and_scatter(draw):
    x = draw.distinct([draw.between(2, 6), 4, draw.between(2, 6)])

    def unpool(x, source):
        pooled = jax.vjp(lambda x: lax.reduce_window(x, -np.inf, lax.max, (1, 2, 1), (1, 2, 1), "VALID"), x)
        return pooled[1](source)[0]

    return Case(unpool, [x, draw.array(x[:, ::2].shape)], barriers=[1])


@cases(12)
def sort(draw):
    shape = draw.shape(2, 3)
    d = draw.between(0, len(shape) - 1)
    return Case(lambda *both: lax.sort(both, d)[1], [draw.array(shape), draw.array(shape)], barriers=[d])


@cases(12)
def top_k(draw):
    shape, result = draw.shape(2, 3), draw.between(0, 1)
    return Case(lambda x: lax.top_k(x, 2)[result], [draw.distinct(shape)], barriers=[len(shape) - 1])


@cases(12)
def dot_general(draw):
    batch, summed = draw.shape(0, 2), draw.shape(0, 1)

    def factor():
        shape = batch + summed + draw.shape(1, 2)
        order = draw.order(len(shape))
        places = np.argsort(order).tolist()
        return draw.array(shape).transpose(order), places[len(batch) :][: len(summed)], places[: len(batch)]

    operands, *numbers = zip(factor(), factor(), strict=True)
    return Case(lambda x, y: lax.dot_general(x, y, numbers), list(operands))


@cases(5)
def dot(draw):
    rows, columns = draw.pick([([5], [6]), ([5], []), ([], [6])])
    return Case(old_op("dot", rows + columns), [draw.array([*rows, 3]), draw.array([3, *columns])])


@cases(50)
def convolution(draw):
    windows = [Window.drawn(draw) for _ in range(draw.pick([1, 1, 2]))]
    lengths, sizes, *attributes = fields_of(
        windows, "length", "size", "stride", "padding", "input_dilation", "dilation"
    )
    by_feature, by_batch = draw.pick([(1, 1), (3, 1), (4, 1), (1, 3)])
    batch, inputs, outputs = draw.between(1, 4), draw.between(1, 2), draw.between(1, 3)
    layouts = lax.ConvDimensionNumbers(*(tuple(draw.order(len(windows) + 2)) for _ in range(3)))
    x = draw.array([batch * by_batch, inputs * by_feature, *lengths]).transpose(np.argsort(layouts[0]))
    w = draw.array([outputs * by_feature * by_batch, inputs, *sizes]).transpose(np.argsort(layouts[1]))

    def share_of_groups(begin, end):
        share = inputs if by_feature > 1 else batch
        return [feature // outputs * share + i for feature in range(begin, end) for i in range(share)]

    reads = {(0, d): window.reads for d, window in zip(layouts[2][2:], windows, strict=True)}
    return Case(
        lambda x, w: lax.conv_general_dilated(x, w, *attributes, layouts, by_feature, by_batch),
        [x, w],
        reads={**reads, (0, layouts[2][1]): share_of_groups},
    )


def _window_within(draw):
    """A shape, the sizes of a window in it, its start, and where it can move."""
    shape = draw.shape(2, 3)
    sizes = [draw.pick([size, size, size - 1]) for size in shape[1:]]
    moving = [d + 1 for d, size in enumerate(sizes) if size < shape[d + 1]]
    return shape, [shape[0], *sizes], list(draw.indices(len(shape), 2)), moving


@cases(10)
def dynamic_slice(draw):
    shape, sizes, start, moving = _window_within(draw)
    return Case(lambda x, *start: lax.dynamic_slice(x, start, sizes), [draw.array(shape), *start], moving)


@cases(10)
def dynamic_update_slice(draw):
    shape, sizes, start, moving = _window_within(draw)
    operands = [draw.array(shape), draw.array(sizes), *start]
    return Case(lambda x, update, *start: lax.dynamic_update_slice(x, update, start), operands, moving)


class Addressing:
    """A gather's or a scatter's operand has a dimension of each kind, in any order."""

    def __init__(self, draw):
        self.shape = draw.shape(5, 5)
        self.shared, self.picked, self.moving, self.full, self.cut = draw.order(5)
        self.sizes = [1] * 5
        self.sizes[self.full] = self.shape[self.full]
        for d in (self.moving, self.cut):
            self.sizes[d] = draw.pick([self.shape[d], self.shape[d] - 1])
        self.window = sorted([self.moving, self.full, self.cut])
        self.offsets = draw.some(5, 3, 3)
        self.shared_of_indices = draw.between(0, 1)
        batch = [draw.between(2, 4)]
        batch.insert(self.shared_of_indices, self.shape[self.shared])
        self.indices = draw.indices([*batch, 2], 3)
        window = [self.sizes[d] for d in self.window]
        self.addressed = [(window if d in self.offsets else batch).pop(0) for d in range(5)]
        lists = (
            self.offsets,
            [self.picked],
            [self.moving, self.picked],
            [self.shared],
            [self.shared_of_indices],
        )
        self.numbers = [tuple(dimensions) for dimensions in lists]


@cases(30)
def gather(draw):
    a = Addressing(draw)
    numbers = lax.GatherDimensionNumbers(*a.numbers)
    barriers = [a.offsets[a.window.index(a.moving)]] if a.sizes[a.moving] < a.shape[a.moving] else []
    return Case(
        lambda x, indices: lax.gather(x, indices, numbers, a.sizes, mode="promise_in_bounds"),
        [draw.array(a.shape), a.indices],
        barriers,
    )


@cases(20)
def scatter(draw):
    a = Addressing(draw)
    numbers = lax.ScatterDimensionNumbers(*a.numbers)
    barriers = [a.picked, a.moving, *([a.cut] if a.sizes[a.cut] < a.shape[a.cut] else [])]
    operands = [draw.array(a.shape), a.indices, draw.array(a.addressed)]
    return Case(lambda *operands: lax.scatter_add(*operands, numbers, mode="drop"), operands, barriers)


@cases(8)
def torch_index_select(draw):
    shared, before, own, after = draw.shape(0, 1), draw.shape(0, 1), draw.shape(1, 2), draw.shape(0, 1)
    attributes = {"dim": f"{len(shared + before)} : i64", "batch_dims": f"{len(shared)} : i64"}
    return Case(
        old_op("torch_index_select", shared + before + own + after, **attributes),
        [draw.array([*shared, *before, 5, *after]), draw.indices(shared + own, 5).clip(0, 4)],
    )
