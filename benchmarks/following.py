"""What it costs a call of ResNet-50 to follow the model's weights and Python state."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import faltung
import torch
import torchvision
from safetensors.torch import load_file, save_file
from torch import nn

ROUNDS = 200


def make_calls(folder: Path, x: torch.Tensor) -> dict[str, Callable[[], object]]:
    owned, mapped, shared, hooked = (torchvision.models.resnet50().eval() for _ in range(4))
    save_file(owned.state_dict(), folder / "weights.safetensors")
    mapped.load_state_dict(load_file(folder / "weights.safetensors"), assign=True)
    shared.load_state_dict(owned.state_dict())
    hooked.load_state_dict(owned.state_dict())
    log: list[None] = []
    hooked.register_forward_hook(lambda *_: log.append(None))

    def compiled(model: nn.Module) -> Callable[[], object]:
        fast = faltung.compile(model, x)
        return lambda: fast(x)

    faltung.compile(owned, x).save(folder / "model.faltung")
    saved, array = faltung.load(folder / "model.faltung"), x.numpy()
    return {
        "saved, which follows nothing": lambda: saved(array),
        "PyTorch's own memory": compiled(owned),
        "mapped from a file": compiled(mapped),
        "shared with another process": compiled(shared.share_memory()),
        "Python code runs in every call": compiled(hooked),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad(), tempfile.TemporaryDirectory() as scratch:
        calls = make_calls(Path(scratch), torch.randn(1, 3, 224, 224))
        times: dict[str, list[float]] = {name: [] for name in calls}
        for _ in range(ROUNDS):
            for name, call in calls.items():
                call()  # Brings its weights back into the caches, as in a loop of calls.
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    base = next(iter(medians.values()))
    print("| model | milliseconds | added |\n| --- | ---: | ---: |")
    for name, median in medians.items():
        print(f"| {name} | {1e3 * median:.1f} | {median / base - 1:+.1%} |")
