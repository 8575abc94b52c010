"""Where in the user's model an operator was called."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import torch
from torch import fx, nn

from ...builder import Location

OWN_FOLDER = str(Path(__file__).parents[2]) + "/"
_TORCH_FOLDER = str(Path(torch.__file__).parent) + "/"
_PLUMBING = (OWN_FOLDER, f"{_TORCH_FOLDER}_", f"{_TORCH_FOLDER}overrides.py")
_GRAPH_FILE = "<eval_with_key>"
_FRAME = re.compile(r'File "([^"]+)", line (\d+)')
_MODULE_CALL = nn.Module._call_impl.__code__


class Place(NamedTuple):
    """Quick to take. `locate` puts it into words."""

    file: str | None = None
    line: int = 0
    module: nn.Module | None = None


def find_place(outermost: FrameType | None) -> Place:
    """The innermost line outside PyTorch, or else inside it, and the innermost module."""
    chosen = module = None
    is_users = False
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame is not outermost and not (is_users and module is not None):
        code = frame.f_code
        if code is _MODULE_CALL:
            module = frame.f_locals["self"] if module is None else module
        elif not is_users and not code.co_filename.startswith(_PLUMBING):
            if code.co_filename.startswith(_GRAPH_FILE):
                # A graph has a local for each node, and reading one copies them all.
                owner = frame.f_back if frame.f_back and frame.f_back.f_code is _MODULE_CALL else frame
                return Place(_GRAPH_FILE, frame.f_lineno - code.co_firstlineno, owner.f_locals["self"])
            is_users = not code.co_filename.startswith(_TORCH_FOLDER)
            chosen = frame if is_users or chosen is None else chosen
        frame = frame.f_back
    return Place(chosen and chosen.f_code.co_filename, chosen.f_lineno if chosen else 0, module)


class Locator:
    def __init__(self, module_names: Mapping[int, str]) -> None:
        """`module_names` has each module's path by its `id`."""
        self._module_names = module_names
        self._nodes: dict[int, list[fx.Node]] = {}

    def locate(self, place: Place) -> Location:
        file, line, module = place
        if file != _GRAPH_FILE or not isinstance(module, fx.GraphModule):
            return Location(file, line, self._module_names.get(id(module)) or None)
        if id(module) not in self._nodes:
            self._nodes[id(module)] = list(module.graph.nodes)
        index = (module._lineno_map or {}).get(line)
        return Location(None) if index is None else _origin_of(self._nodes[id(module)][index])


def location_of(node: fx.Node) -> Location:
    location: Location = node.meta.get("location", Location(None))
    return location


def _origin_of(node: fx.Node) -> Location:
    """A graph from TorchDynamo or `torch.export` knows where its nodes came from."""
    modules = list(node.meta.get("nn_module_stack", {}).values())
    return _parse_origin(node.stack_trace or "", modules[-1][0] if modules else "")


@lru_cache(maxsize=1 << 12)
def _parse_origin(stack_trace: str, module_path: str) -> Location:
    frames = _FRAME.findall(stack_trace)
    users = [frame for frame in frames if not frame[0].startswith((_TORCH_FOLDER, OWN_FOLDER, _GRAPH_FILE))]
    file, line = (users or frames or [(None, 0)])[-1]
    # TorchDynamo's name for the root is such as L['self'].
    scope = re.sub(r"^L\['\w+'\]\.?", "", module_path)
    return Location(file, int(line), scope or None)
