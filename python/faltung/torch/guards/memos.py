"""Empties a `functools.lru_cache` whose entries can never be found again.

Tensors are keys by their identity. A model that passes its own temporaries to a cached function, as DETR does
its mask, would change the cache in every call, and so could never be repeated.
"""

from __future__ import annotations

import gc
import sys
from typing import Any

from torch import Tensor


def forget_if_useless(memo: Any) -> None:
    tables = [part for part in gc.get_referents(memo) if type(part) is dict and part is not vars(memo)]
    if len(tables) == 1 and tables[0] and all(map(_is_lost, list(tables[0]))):
        memo.cache_clear()


def _is_lost(key: object) -> bool:
    """Whether it has a tensor that nothing else refers to."""
    if type(key) is not tuple:
        return False
    (alone,) = _count_references((object(),))
    counts = zip(_count_references(key), key, strict=True)
    return any(count == alone and type(x) is Tensor and x._use_count() == 1 for count, x in counts)


def _count_references(items: tuple[object, ...]) -> list[int]:
    return list(map(sys.getrefcount, items))
