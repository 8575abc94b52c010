"""Arguments and results come apart and go together again, whatever holds their tensors."""

import gc
import math
import pickle
import weakref
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import pytest
import torch
from faltung.torch.call import Call
from faltung.torch.structure import Contents, flatten, paths_of, unflatten


@dataclass(frozen=True)
class Box:
    content: object
    scale: float = 2.0


class Point(NamedTuple):
    x: object
    y: object


class Row(tuple):
    pass


def structure_of(value):
    return flatten(value, Contents())


@pytest.mark.parametrize(
    ("hold", "path"),
    [
        (lambda x: x, ()),
        (lambda x: [None, (1, x)], (1, 1)),
        (lambda x: OrderedDict(b=torch.Size([2]), a={3: x}), ("a", "3")),
        (lambda x: Box(Point(slice(1, None), x)), ("content", "y")),
        (lambda x: Row(("a", defaultdict(list, k=deque([x])))), (1, 0, 0)),
    ],
)
def test_round_trip(hold, path):
    first, second, contents = torch.zeros(1), torch.ones(1), Contents()
    structure = pickle.loads(pickle.dumps(flatten(hold(first), contents)))
    assert [id(x) for x in contents.tensors] == [id(first)]
    assert structure in {structure_of(hold(second))}
    assert list(paths_of(structure)) == [path]
    rebuilt = unflatten(structure, iter([second]))
    assert type(rebuilt) is type(hold(second))
    assert repr(rebuilt) == repr(hold(second))


def test_values_that_python_calls_equal_are_told_apart():
    values = [0, False, 0.0, -0.0, (), [], Row(), Box(0, 0.0), Box(0, -0.0), math.nan]
    assert len({structure_of(value) for value in [*values, float("nan")]}) == len(values)


def test_no_tensor_waits_for_the_garbage_collector():
    gc.disable()
    try:
        x = torch.zeros(1)
        alive = weakref.ref(x)
        unflatten(structure_of([Box({"a": x})]), iter([x]))
        del x
        assert alive() is None
    finally:
        gc.enable()


def test_the_short_way_for_plain_tensors_gives_the_same():
    x, y = torch.zeros(1), torch.ones(1)
    assert Call.of(len, (x, y), {}).structure == structure_of(((x, y), {}))
    assert len({Call.of(len, args, {}).key for args in [(x,), (x, x), (x, y), (y, x), ([x, y],)]}) == 4
