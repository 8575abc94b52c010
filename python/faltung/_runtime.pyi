"""Loads and runs artifacts. Tensors are dense, and cross by DLPack or the buffer protocol."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

version: str

# What calls report to, with the fraction that is done and the seconds left.
progress_callback: ContextVar[Callable[[float, float], object] | None]

# A name, an element type, a shape, and whether it is a weight.
_Tensor = tuple[str, str, tuple[int, ...], bool]

def digest(address: int, size: int) -> bytes:
    """The XXH3-128 of `size` bytes of memory, which the caller keeps alive."""

def free_idle_workspaces() -> None:
    """Frees the arenas that are kept for the next calls, if they are a notable part of the memory limit."""

def new_weight_name() -> bytes:
    """One that no weight has had."""

def write_file(path: bytes, content: bytes, /) -> None:
    """The file appears whole or not at all."""

def list_contents(containers: list[Any], entries: list[Any], attributes: list[Any], /) -> list[Any]:
    """What dicts and other containers hold, for `has_contents`.

    `entries` has mappings and keys in turn, and `attributes` has objects and names. These need not exist.
    """

def has_contents(
    containers: list[Any], entries: list[Any], attributes: list[Any], contents: tuple[Any, ...], /
) -> bool:
    """Whether they still hold the very same objects."""

class ChangeGate:
    def passes(self, dicts: list[Any], check: Callable[[], bool], /) -> bool:
        """Skips `check` if none of `dicts` has changed since it passed. Both must always be the same."""

def list_tensor_fields(address: int, /) -> list[int]:
    """The words of a `TensorImpl` that its header has."""

class TensorHeaders:
    """Copies of the bytes of PyTorch's C++ objects. It holds none of the tensors."""

    def __init__(self, tensors: list[Any], parts: list[tuple[int, int, int] | None], /) -> None:
        """`parts` has None for a tensor to make no copy.

        Otherwise it has the addresses of the `TensorImpl` and the `StorageImpl`, and the number of the word
        that points to the `AutogradMeta`.
        """

    def find_doubtful(self, tensors: list[Any], /) -> list[int]:
        """The places of the tensors that have other bytes, or no copy."""

    def hold_for(self, tensors: list[Any], /) -> bool:
        """Whether none is doubtful."""

class Model:
    """One size or more. The code of each is loaded when it is first needed."""

    @staticmethod
    def from_file(path: bytes, options: dict[str, str | None], /) -> Model: ...
    @staticmethod
    def from_bytes(artifact: bytes, options: dict[str, str | None], /) -> Model: ...
    def threads(self) -> int: ...
    def signature(self) -> tuple[list[_Tensor], list[_Tensor]]:
        """The arguments and the results of the first size, with the weights of others after its arguments."""

    def sizes(self) -> list[tuple[tuple[int, ...], ...]]:
        """For each size, the shapes of its inputs."""

    def find_size(self, shapes: tuple[tuple[int, ...], ...], /) -> int: ...
    def runs_here(self) -> bool:
        """Whether it has code for this CPU."""

    def load(self, size: int, /) -> None: ...
    def stream_layout(self) -> tuple[int, int, tuple[int, ...]] | None:
        """The position of the streamed argument, its axis, and that of each result."""

    def stored_constants(self) -> list[int]:
        """The positions of the weights that the artifact holds and that never change."""

    def find_pieces(self, names: list[bytes], size: int, lendable: Sequence[int], /) -> Pieces:
        """Holds what other instances have made from weights of these names, which go by position.

        To give two weights one name is to promise that their bytes are equal. One with none is not shared.
        Calls read the weights at the positions `lendable` where they are, and no copy is kept for that.
        """

    def bind(self, weights: dict[int, Any], pieces: Pieces, /) -> Instance:
        """Prepares weights, given by their positions. The others are taken from the artifact."""

class Bundle:
    """The sizes of models, for one file. Of the given weights, it keeps one copy of each."""

    def __init__(self, model: Model, weights: dict[int, Any], /) -> None: ...
    def add(self, model: Model, weights: dict[int, Any], /) -> None: ...
    def stored_weights(self) -> list[int]:
        """The positions of those that the first size has a value for."""

    def save(self, path: bytes, /) -> None: ...
    def serialize(self, with_weights: bool) -> bytes: ...

class Pieces:
    @property
    def needed_weights(self) -> list[int]:
        """The positions of those from which `bind` makes the rest."""

class Instance:
    @property
    def lent_weights(self) -> list[int]:
        """The positions of the weights that `run` takes among its inputs, with the bytes that were bound."""

    def run(self, inputs: list[Any], for_numpy: bool, /) -> list[Any]:
        """Gives objects with `__dlpack__`, which for NumPy hold bf16 as uint16."""

class Stream:
    def __init__(self, instance: Instance, whole_inputs: list[Any], /) -> None:
        """Copies the inputs that are not streamed."""

    def push(self, frames: Any | None, is_last: bool) -> list[Any]:
        """Gives what `Instance.run` does for NumPy. After the last frames, a new input starts."""
