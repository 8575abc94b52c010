"""Times a Winograd layer on the values that its guard treats differently, beside a direct plan."""

import time

import faltung
import torch
from torch import nn

LAYERS = {"3x3x3-32": (1, 32, 48, 48, 48), "3x3-128": (1, 128, 128, 128)}
SECONDS = 8


def time_scenes(shape: tuple[int, ...]) -> dict[str, float]:
    """The best time of each scene, in milliseconds. They take turns, so that all meet the same machine."""
    kind = nn.Conv2d if len(shape) == 4 else nn.Conv3d
    layer, counter = (kind(shape[1], shape[1], 3, padding=1).eval() for _ in range(2))
    nn.init.ones_(counter.weight)
    x = torch.randn(shape)
    places = torch.meshgrid([torch.linspace(-1, 1, size) for size in shape[2:]], indexing="ij")
    ball = torch.stack(places).square().sum(0) < 0.7
    fast = faltung.compile(layer)
    scenes = {
        "normal values": (fast, x),
        "2% are not zero": (fast, (x - 2).relu()),
        "a ball on zeros": (fast, x * ball),
        "a ball 1000 times its background": (fast, x.where(ball, x / 1000)),
        "a filter of ones": (faltung.compile(counter), x),
        "all NaN": (fast, x * torch.nan),
        'normal values, `math="strict"`': (faltung.compile(layer, math="strict"), x),
    }
    memory_format = torch.channels_last if x.ndim == 4 else torch.channels_last_3d
    calls = {name: (model, y.contiguous(memory_format=memory_format)) for name, (model, y) in scenes.items()}
    best = dict.fromkeys(calls, float("inf"))
    for model, values in calls.values():
        model(values)
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        for name, (model, values) in calls.items():
            start = time.perf_counter()
            model(values)
            best[name] = min(best[name], 1e3 * (time.perf_counter() - start))
    return best


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        columns = [time_scenes(shape) for shape in LAYERS.values()]
    print("| values |", " | ".join(LAYERS), "|")
    print("| --- |" + " ---: |" * len(LAYERS))
    for scene in columns[0]:
        print(f"| {scene} |", " | ".join(f"{times[scene]:.1f}" for times in columns), "|")
