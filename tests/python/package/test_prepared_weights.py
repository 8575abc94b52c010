"""In real models, nothing that depends on weights alone is left in the function that each call runs."""

import re
import subprocess

import pytest
import torch
from faltung.torch.exporting import source_of


def resnet50():
    import torchvision

    return torchvision.models.resnet50(), torch.empty(1, 3, 224, 224)


def mochi():
    from diffusers.models.autoencoders.autoencoder_kl_mochi import MochiDecoder3D

    return MochiDecoder3D(in_channels=12, out_channels=3), torch.empty(1, 12, 2, 4, 4)


def work_without_input(module):
    """The layers of @main that do not depend on its first argument, and the number of all layers."""
    body = re.search(r"func\.func @main.*?\n(.*?)\n    return", module, re.DOTALL)[1]
    from_input, independent, layers = {"%arg0"}, [], 0
    for op in re.split(r"\n(?=    %)", body):
        results, used = (re.findall(r"%\w+", side) for side in op.split(" = ", 1))
        is_layer = " = kernel." in op.split("\n")[0]
        layers += is_layer
        if from_input.intersection(used):
            from_input.update(results)
        elif is_layer:
            independent.append(op)
    return independent, layers


@pytest.mark.parametrize("make", [resnet50, mochi])
def test_every_layer_of_a_call_depends_on_the_input(build_folder, make):
    with torch.device("meta"):
        model, x = make()
    source = source_of(model.to_empty(device="cpu").eval(), (torch.empty(x.shape),), {}).content

    def planned(*passes):
        command = [build_folder / "bin/faltung-opt", "--cpu-planning-pipeline", *passes]
        return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout.decode()

    convolutions = sum(isinstance(layer, (torch.nn.Conv2d, torch.nn.Conv3d)) for layer in model.modules())
    assert len(work_without_input(planned())[0]) >= convolutions
    independent, layers = work_without_input(planned("--cpu-hoist-constants"))
    assert independent == []
    assert layers >= convolutions
