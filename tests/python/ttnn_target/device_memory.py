"""The stand-in's DRAM. It counts buffers for as long as Python holds them, whatever the compiler expects."""

import math
import weakref

from torch_operations import HOST, TILE


class Buffer:
    def __init__(self, size):
        self.size = size


def round_up(size, multiple):
    return math.ceil(size / multiple) * multiple


def is_view(x, shape):
    """Whether the library reshapes without a copy."""
    (rows, columns), (new_rows, new_columns) = ((1, 1, *each)[-2:] for each in (x.data.shape, shape))
    return columns == new_columns and (
        x.storage != TILE or rows == new_rows or rows % 32 == new_rows % 32 == 0
    )


def result_width(name, keywords):
    width, stride, padding = keywords["input_width"], keywords["stride"][1], sum(keywords["padding"][2:])
    span = (keywords["kernel_size"][1] - 1) * keywords["dilation"][1] + 1
    if name == "conv2d":
        return (width + padding - span) // stride + 1
    return (width - 1) * stride + span - padding + keywords["output_padding"][1]


class Memory:
    def __init__(self):
        self.buffers, self.peak = weakref.WeakSet(), 0
        self.tables = {}

    @property
    def used(self):
        return sum(buffer.size for buffer in self.buffers)

    def allocate(self, shape, dtype, storage):
        *outer, rows, columns = (1, 1, *shape)
        width = 2 if dtype == "bfloat16" else 4
        if storage == TILE:
            plane = round_up(rows, 32) * round_up(columns, 32) * width
        else:
            plane = 0 if storage == HOST else rows * round_up(columns * width, 64)
        buffer = Buffer(math.prod(outer) * plane)
        self.buffers.add(buffer)
        self.peak = max(self.peak, self.used + sum(self.tables.values()))
        return buffer

    def keep_table(self, x, shape):
        """A reshape of tiles follows a table, which the library keeps: an entry or two for each half row."""
        if x.storage == TILE:
            *outer, rows, columns = (1, 1, *shape)
            entries = 1 if rows % 16 == (1, 1, *x.data.shape)[-2] % 16 == 0 else 2
            size = math.prod(outer) * rows * 2 * math.ceil(columns / 32) * entries * 16
            self.tables[tuple(x.data.shape), tuple(shape), x.dtype] = size

    def unflatten(self, x, width):
        """A convolution reads and writes [N, H, W, C], which in tiles may be a copy."""
        *_, pixels, channels = x.data.shape
        shape = [pixels // width, width, channels]
        return None if is_view(x, shape) else self.allocate(shape, x.dtype, x.storage)
