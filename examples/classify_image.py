"""Classifies an image with ResNet-18's ImageNet weights from the Hugging Face hub, and checks it in PyTorch.

Needs torch, timm and pillow.
"""

import argparse
import sys

import faltung
import timm
import torch
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    image = Image.open(parser.parse_args().image).convert("RGB")

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    batch = transform(image)[None]

    fast = faltung.compile(model, batch)
    with torch.no_grad():
        scores, expected = fast(batch)[0], model(batch)[0]

    labels = timm.data.ImageNetInfo()
    for probability, index in zip(*scores.softmax(0).topk(3), strict=True):
        print(f"{probability:6.1%}  {labels.index_to_description(int(index))}")

    error = (scores - expected).abs().max() / expected.abs().max()
    print(f"relative difference from PyTorch: {error:.1e}")
    if not error <= 1e-3:
        sys.exit("the results differ")


if __name__ == "__main__":
    main()
