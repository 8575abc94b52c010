# A layer has several methods, and a method a few tiles. `prepare` times each pair and keeps the fastest.

import torch
import triton

from .tensors import combine, empty, launch

Shaped = tuple[list[int], torch.dtype]
Tensors = tuple[torch.Tensor, ...]
# Rows, columns, warps and the stages of the pipeline.
Tile = tuple[int, int, int, int]
# The interpreter's times would say nothing.
TIMES_LAYERS = not triton.knobs.runtime.interpret
BRIEF_MILLISECONDS, PROMISING_RATIO = 0.1, 1.4


def allows_tf32(setting: str | None, device: torch.device) -> bool:
    """By PyTorch's setting for "convolutions" or for "products"."""
    if setting is None or device.type == "cpu":
        return False
    backend = torch.backends.cuda.matmul if setting == "products" else torch.backends.cudnn.conv
    return backend.fp32_precision == "tf32"


class Tiled:
    """A kernel whose programs each take a tile of one of `matrices`."""

    def __init__(
        self, kernel: triton.JITFunction, matrices: int, rows: int, columns: int, phases: int = 1
    ) -> None:
        """A total comes in a part for each block of rows and each of `phases`."""
        self.kernel, self.matrices, self.rows, self.columns, self.phases = (
            kernel,
            matrices,
            rows,
            columns,
            phases,
        )

    def __call__(self, layer: "Layer", tile: Tile, out: torch.Tensor, *reads: object) -> list[torch.Tensor]:
        rows, columns, warps, stages = tile
        blocks = triton.cdiv(self.rows, rows)
        parts = [empty([blocks * self.phases, *shape], dtype, out.device) for shape, dtype, _ in layer.totals]
        programs = self.matrices * blocks * triton.cdiv(self.columns, columns)
        settings = {"ROWS": rows, "COLUMNS": columns, "TF32": allows_tf32(layer.tf32, out.device)}
        launch(self.kernel, programs, out, *parts, *reads, **settings, num_warps=warps, num_stages=stages)
        return [combine(part, kind) for part, (_, _, kind) in zip(parts, layer.totals, strict=True)]


class Staged:
    """A tensor that a kernel computes for one method."""

    def __init__(
        self, kernel: triton.JITFunction, programs: int, shape: list[int], dtype: torch.dtype
    ) -> None:
        self.kernel, self.programs, self.shape, self.dtype = kernel, programs, shape, dtype

    def __call__(self, device: torch.device, *reads: object) -> torch.Tensor:
        staged = empty(self.shape, self.dtype, device)
        launch(self.kernel, self.programs, staged, *reads)
        return staged


class Method:
    name: str
    tiles: list[Tile]
    # The bytes that it takes beside operands and results, if the plan of memory has left them out. A
    # library may take more.
    unplanned = 0
    # Has the types of what `adapt` gives.
    stand_in: object = ()

    def adapt(self, weights: torch.Tensor | None) -> object:
        """What it keeps of a filter, or None if it cannot take that."""
        return ()

    def run(
        self, choice: "Choice", out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        """Fills `out`, and gives the totals. `extras` are read after the products."""
        raise NotImplementedError


class Choice:
    def __init__(self, layer: "Layer", method: Method, tile: Tile, kept: object) -> None:
        self.layer, self.method, self.tile, self.kept = layer, method, tile, kept

    def __call__(self, out: torch.Tensor, operands: Tensors, extras: Tensors) -> list[torch.Tensor]:
        return self.method.run(self, out, operands, extras)

    def __repr__(self) -> str:
        return f"{self.method.name} {self.tile[0]}x{self.tile[1]}"


class Layer:
    def __init__(
        self,
        key: str,
        result: Shaped,
        operands: list[Shaped],
        extras: list[Shaped],
        totals: list[tuple[list[int], torch.dtype, str]],
        tf32: str | None,
        methods: list[Method],
    ) -> None:
        """The first method is the smallest, and its first tile fits every GPU."""
        self.key, self.result, self.operands, self.extras = key, result, operands, extras
        self.totals, self.tf32, self.methods = totals, tf32, methods

    def untimed(self) -> Choice:
        return Choice(self, self.methods[0], self.methods[0].tiles[0], ())

    def rehearse(self) -> None:
        """Compiles every kernel that a choice could launch."""
        groups = [self.result], self.operands, self.extras
        (out,), *reads = (tuple(empty(*shaped, "meta") for shaped in group) for group in groups)
        for method in self.methods:
            for tile in method.tiles:
                Choice(self, method, tile, method.stand_in)(out, *reads)

    def find_cached(self, device: torch.device, *subject: str) -> tuple[object, str]:
        """Triton's cache for this layer, and a file's name that stands for this GPU and its settings."""
        facts = (
            *describe_machine(device),
            allows_tf32(self.tf32, device),
            torch.backends.cudnn.benchmark,
            *subject,
        )
        name = "".join(c if c.isalnum() else "-" for c in " ".join(map(str, facts)))
        return triton.runtime.cache.get_cache_manager(self.key), name

    def choose(
        self, weights: torch.Tensor | None, room: int | None, wanted: str | None, device: torch.device
    ) -> Choice:
        """`weights` is the filter if all calls have the same. `room` is what the memory limit leaves."""
        if wanted is None and not TIMES_LAYERS:
            return self.untimed()
        methods = [
            x for x in self.methods if wanted in (None, x.name) and (room is None or x.unplanned <= room)
        ]
        adapted = [(method, method.adapt(weights)) for method in methods]
        choices = [Choice(self, x, tile, kept) for x, kept in adapted if kept is not None for tile in x.tiles]
        if wanted is None and len(choices) > 1:
            ranking = self.recall_ranking(choices, weights, device)
            choices = [choices[i] for i, unplanned in ranking if room is None or unplanned <= room]
        return choices[0] if choices else self.untimed()

    def recall_ranking(
        self, choices: list[Choice], weights: torch.Tensor | None, device: torch.device
    ) -> list[tuple[int, int]]:
        """It is kept in Triton's cache, so that the next process computes the same numbers."""
        cache, name = self.find_cached(device, *dict.fromkeys(choice.method.name for choice in choices))
        if path := cache.get_file(name):
            with open(path) as file:
                return [(int(index), int(size)) for index, size in map(str.split, file)]
        ranking, is_complete = self.rank(choices, weights, device)
        if is_complete:
            cache.put("".join(f"{index} {size}\n" for index, size in ranking), name, binary=False)
        return ranking

    def rank(
        self, choices: list[Choice], weights: torch.Tensor | None, device: torch.device
    ) -> tuple[list[tuple[int, int]], bool]:
        """Their indices and unplanned bytes, the fastest first, and whether each has had its memory."""
        generator = torch.Generator(device).manual_seed(0)

        def example(shape: list[int], dtype: torch.dtype) -> torch.Tensor:
            # Zero is an index of everything, and a variance must be positive.
            tensor = empty(shape, dtype, device)
            return tensor.uniform_(0.5, 1, generator=generator) if dtype.is_floating_point else tensor.zero_()

        known = () if weights is None else (weights,)
        operands = (*known, *(example(*operand) for operand in self.operands[len(known) :]))
        arguments = empty(*self.result, device), operands, tuple(example(*extra) for extra in self.extras)
        trials, is_complete = [], True
        # Each tile takes a second to compile, so a method's further ones wait until it has shown promise.
        for index, choice in sorted(enumerate(choices), key=lambda x: x[1].tile != x[1].method.tiles[0]):
            own = [time for time, other, _ in trials if choices[other].method is choice.method]
            if own and not BRIEF_MILLISECONDS < min(own) < PROMISING_RATIO * min(trials)[0]:
                continue
            try:
                time, allocated = time_choice(choice, arguments, device)
                trials.append((time, index, allocated if choice.method.unplanned else 0))
            except triton.OutOfResources:  # This GPU has too little shared memory for the tile.
                pass
            except torch.OutOfMemoryError:
                is_complete = False
            except RuntimeError:  # PyTorch refuses some sizes.
                if choice.method.name != "library":
                    raise
        return [(index, size) for _, index, size in sorted(trials)], is_complete


def compile_ahead(layers: list[Layer], executor: object, device: torch.device) -> None:
    """On the executor's threads, for the layers that are new to this machine."""
    if executor is None or not TIMES_LAYERS:
        return
    marks = {layer: layer.find_cached(device, "compiled") for layer in layers}
    marks = {layer: (cache, name) for layer, (cache, name) in marks.items() if not cache.get_file(name)}
    # A kernel that fails here fails again, with its error, when it is timed.
    with triton.AsyncCompileMode(executor, ignore_errors=True):
        for layer in marks:
            layer.rehearse()
    for cache, name in marks.values():
        cache.put("", name, binary=False)


def describe_machine(device: torch.device) -> tuple[object, ...]:
    return (
        torch.cuda.get_device_name(device),
        torch.__version__,
        triton.__version__,
        torch.backends.cudnn.version(),
    )


def time_choice(choice: Choice, arguments: tuple, device: torch.device) -> tuple[float, int]:
    """The best of a few calls in milliseconds, and the bytes that one allocates."""

    def count_bytes() -> int:
        return torch.cuda.memory_stats(device).get("allocated_bytes.all.allocated", 0)

    choice(*arguments)  # This one compiles.
    calls, before = 3, count_bytes()
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(calls + 1)]
    marks[0].record()
    for mark in marks[1:]:
        choice(*arguments)
        mark.record()
    marks[-1].synchronize()
    return min(marks[i].elapsed_time(marks[i + 1]) for i in range(calls)), (count_bytes() - before) // calls
