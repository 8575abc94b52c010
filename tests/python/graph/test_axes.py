"""For every op, a range of its result equals the op on the ranges of its operands, and those are tight.

`faltung-opt --push-slices` rewrites one module of all cases, and XLA runs it before and after.
"""

import re
import subprocess
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from axis_cases import GENERATORS, Case, Draw
from jax import lax

STEP = re.compile(
    r"note: (passes|stops at|argument) (\S+): \[(\d+), (\d+)\) of dimension (\d+), runs = (\d+)"
)
# Control flow, a generator's state and a scalar have no axis to pass.
WITHOUT_RULE = {"case", "if", "while", "rng_bit_generator", "get_dimension_size"}
# XLA otherwise takes ten times as long to compile so many small kernels.
QUICK_XLA = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


@dataclass
class Cut:
    """A range of one axis of a case's result, and what became of it."""

    name: str
    case: Case
    dimension: int
    runs: int
    begin: int
    end: int
    first_argument: int = 0
    steps: list = ()
    want: np.ndarray = None
    got: np.ndarray = None

    def apply(self, *operands):
        result = self.case.function(*operands)
        if self.runs > 1:
            result = result.reshape(in_runs(result.shape, self.dimension, self.runs))
        return lax.slice_in_dim(result, self.begin, self.end, axis=self.dimension + (self.runs > 1))

    def subjects(self, kind):
        return [subject for found, subject, *_ in self.steps if found == kind]

    def __str__(self):
        return f"{self.name}, [{self.begin}, {self.end}) of dimension {self.dimension}: {self.steps}"


def in_runs(shape, dimension, runs):
    return (*shape[:dimension], runs, shape[dimension] // runs, *shape[dimension + 1 :])


def draw_cut(generator, seed):
    draw = Draw(seed)
    case = generator(draw)
    shape = jax.eval_shape(case.function, *case.operands).shape
    dimension = draw.pick([d for d, size in enumerate(shape) if size > 1])
    size = shape[dimension]
    runs = draw.pick([1, 1, *(runs for runs in (2, 3) if size % runs == 0 and size > runs)])
    count = draw.between(1, size // runs - 1)
    begin = draw.pick([0, size // runs - count, draw.between(0, size // runs - count)])
    return Cut(f"{generator.__name__} with seed {seed}", case, dimension, runs, begin, begin + count)


@pytest.fixture(scope="module")
def opt(build_folder):
    def run(text, *flags):
        done = subprocess.run(
            [build_folder / "bin/faltung-opt", *flags],
            input=text,
            text=True,
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr[-2000:]
        return done

    return run


@pytest.fixture(scope="module")
def push(opt, run_xla):
    def run(cuts):
        operands = [cut.case.operands for cut in cuts]
        model = jax.jit(
            lambda all: [cut.apply(*own) for cut, own in zip(cuts, all, strict=True)], keep_unused=True
        )
        text, arguments = model.lower(operands).as_text(), jax.tree.leaves(operands)
        pushed = opt(text, "--inline-calls", "--push-slices")
        remarks = pushed.stderr.split("remark: result ")[1:]
        first = 0
        results = [run_xla(module, arguments, **QUICK_XLA) for module in (text, pushed.stdout)]
        for cut, remark, want, got in zip(cuts, remarks, *results, strict=True):
            cut.steps = [(kind, subject, *map(int, rest)) for kind, subject, *rest in STEP.findall(remark)]
            cut.first_argument, cut.want, cut.got = first, want, got
            first += len(cut.case.operands)
        return cuts

    return run


@pytest.fixture(scope="module")
def cuts(push):
    return push([draw_cut(generator, seed) for generator, seed in GENERATORS])


def test_a_piece_equals_the_slice_of_the_whole(cuts):
    for cut in cuts:
        np.testing.assert_array_equal(cut.got, cut.want, str(cut), strict=True)


def test_axes_pass_where_they_can(cuts):
    for cut in cuts:
        if cut.runs == 1:
            assert bool(cut.subjects("stops at")) == (cut.dimension in cut.case.barriers), str(cut)


def positions_read(cut, operand, dimension, runs):
    if cut.case.moves:
        x = cut.case.operands[operand]
        return np.isin(x, cut.want).reshape(in_runs(x.shape, dimension, runs)).nonzero()[dimension + 1]
    return cut.case.reads.get((operand, cut.dimension), range)(cut.begin, cut.end)


def test_ranges_are_tight(cuts):
    lengths = set()
    for cut in cuts:
        for kind, subject, begin, end, dimension, runs in cut.steps:
            if kind == "argument":
                read = positions_read(cut, int(subject) - cut.first_argument, dimension, runs)
                assert range(begin, end) == range(min(read, default=0), max(read, default=-1) + 1), str(cut)
                lengths.add(np.sign(end - begin - (cut.end - cut.begin)) if end > begin else "empty")
    assert lengths == {-1, 0, 1, "empty"}


def test_no_op_is_left_out(cuts, opt):
    listed = opt("", "--list-axis-rules", "-o", "/dev/null").stdout.replace("stablehlo.", "")
    rules = dict(line.split() for line in listed.splitlines())
    passed = {op.removeprefix("stablehlo.") for cut in cuts for op in cut.subjects("passes")}
    assert {op for op, rule in rules.items() if rule == "own"} <= passed
    assert "elementwise" in {rules[op] for op in passed}

    table = opt("", "--cpu-list-ops", "-o", "/dev/null").stdout.splitlines()
    that_run = {op for row in table if re.match(r"\| Runs(,| \|)", row) for op in re.findall("`(.*?)`", row)}
    assert that_run - rules.keys() == WITHOUT_RULE


def test_time_passes_a_video_decoder_s_block_with_a_batch(push):
    def block(x, w, frame_w):
        x = jnp.concatenate([x[:, :, :1], x[:, :, :1], x], 2)
        x = lax.conv(x, w, (1, 1), "VALID")
        frames = lax.conv(x.transpose(0, 2, 1, 3).reshape(2 * 9, 4, 3), frame_w, (1,), "SAME")
        groups = frames.reshape(2 * 9, 2, 6)
        x = (groups - groups.max(2, keepdims=True)).reshape(2, 9, 4, 3).transpose(0, 2, 1, 3)
        return x.reshape(2, 2, 2, 9, 3).transpose(0, 1, 3, 2, 4).reshape(2, 2, 18, 3)

    draw = Draw(0)
    case = Case(block, [draw.array(shape) for shape in [(2, 3, 9, 5), (4, 3, 3, 3), (4, 4, 3)]])
    frames_by_range = {(0, 3): {0, 1}, (7, 12): {1, 2, 3, 4, 5}, (17, 18): {6, 7, 8}}
    for cut in push([Cut("block", case, 2, 1, *ends) for ends in frames_by_range]):
        np.testing.assert_array_equal(cut.got, cut.want)
        assert not cut.subjects("stops at")
        frames = {i for kind, _, begin, end, *_ in cut.steps if kind == "argument" for i in range(begin, end)}
        assert frames == frames_by_range[cut.begin, cut.end]
