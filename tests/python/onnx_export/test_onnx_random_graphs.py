"""The limit on the rank and the ONNX writer, against XLA. FALTUNG_GRAPHS=N tries more seeds."""

import os
import re

import faltung
import jax
import pytest
from rank_graphs import random_graph
from written_models import mismatches

CHANNELS_LAST = {
    "convolutions": [
        {"rank": 2, "input": "NHWC", "filter": "HWIO", "output": "NHWC", "features": ["padding"]}
    ],
    "pooling": "NHWC",
    "max_rank": 5,
}


def check_text_rank(text: str, limit: int) -> None:
    """Only a reshape of an argument, or to a result, has more axes."""
    main = text[: text.index("\n  }")]
    returned = set(re.findall(r"%\w+", re.findall(r"\n    return [^:]*", main)[-1]))
    for line in main.splitlines():
        ranks = [len(re.findall(r"\d+x", sizes)) for sizes in re.findall(r"tensor<((?:\d+x)*)", line)]
        if max(ranks, default=0) > limit and not re.match(r"\s*(func\.func|return)", line):
            reshape = re.match(r"\s*(%\w+) = stablehlo\.(?:reshape (%\w+)|constant)", line)
            assert reshape, line
            assert ranks[-1] <= limit or reshape[1] in returned, line
            assert len(ranks) == 1 or ranks[0] <= limit or reshape[2].startswith("%arg"), line


@pytest.mark.parametrize("seed", range(int(os.environ.get("FALTUNG_GRAPHS", "24"))))
def test_random_graph(seed, export, run_xla):
    function, inputs = random_graph(seed)
    text = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
    wanted = run_xla(text, inputs)

    profile, limit = (CHANNELS_LAST, 5) if seed % 4 == 3 else ("npu", 4)
    rewritten = faltung.legalize(text, profile=profile)
    check_text_rank(rewritten, limit)
    assert not mismatches(["last", "middle"], run_xla(rewritten, inputs), wanted, slack=0)

    model = export(text, profile=profile)
    model.check_rank(limit)
    assert not mismatches(["last", "middle"], model(*inputs), wanted, slack=0)
    model = export(text, profile=[None, "conv2d", "matmul", "ttnn"][seed % 4], opset=16 + seed % 7)
    assert not mismatches(["last", "middle"], model(*inputs), wanted, slack=0)
