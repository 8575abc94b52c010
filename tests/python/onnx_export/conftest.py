from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import faltung
import pytest
from written_models import Written


@pytest.fixture
def export(tmp_path: Path) -> Callable[..., Written]:
    """export(model, *examples, **options) gives the file that the target onnx writes."""
    numbers = count()

    def write(model: Any, *examples: Any, **options: Any) -> Written:
        path = tmp_path / f"model{next(numbers)}.onnx"
        faltung.compile(model, *examples, target="onnx", **options).save(path)
        return Written(path)

    return write
