"""The first example of each page about Python runs."""

import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["builder.md", "onnx.md", "python.md", "streams.md"])
def test_first_example(page, tmp_path, monkeypatch):
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    if page == "python.md":
        want = names["model"](names["image"]).detach().numpy()
        assert abs(names["scores"] - want).max() < 1e-3 * abs(want).max()
    if page == "onnx.md":
        want = names["model"](names["torch"].from_numpy(names["image"])).detach().numpy()
        assert abs(names["features"] - want).max() < 1e-4 * abs(want).max()
    if page == "streams.md":
        want = names["model"](names["signal"]).detach()
        assert (names["result"] - want).abs().max() < 1e-4 * want.abs().max()
