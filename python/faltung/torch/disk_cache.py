"""The front end's entries in the compile cache, which spare a later process some of its work."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

import torch

from .. import native


def _identify_front_end() -> bytes:
    """The compiler adds its own build to every key."""
    digest = hashlib.sha256(f"{torch.__version__} {torch.version.git_version}".encode())
    for path in sorted(Path(__file__).resolve().parents[1].rglob("*.py")):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.digest()


# Taken now, since the files may change while the code that was loaded from them runs.
_FRONT_END = _identify_front_end()


def key_of(*parts: object) -> bytes:
    """The `repr` of each part must say all about it, in any process."""
    return _FRONT_END + ascii(parts).encode()


def find(key: bytes) -> Any:
    """None if there is no such entry."""
    return json.loads(native.compiler.find_in_cache(key) or b"null")


def keep(key: bytes, value: object) -> None:
    """`value` is plain data, as for JSON."""
    native.compiler.keep_in_cache(key, json.dumps(value).encode())


def is_pytorchs_own(op: Any) -> bool:
    """The key covers the code behind these operators, and not that of a user or another library."""
    return op.namespace in ("aten", "prims")
