"""Classifies an image with ResNet-50's ImageNet weights from the Hugging Face hub, and checks it in PyTorch.

Needs torch, torchvision, transformers and pillow.
"""

import argparse
import sys

import faltung
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForImageClassification

CHECKPOINT = "microsoft/resnet-50"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    image = Image.open(parser.parse_args().image).convert("RGB")

    model = AutoModelForImageClassification.from_pretrained(CHECKPOINT)
    batch = AutoImageProcessor.from_pretrained(CHECKPOINT)(image, return_tensors="pt").pixel_values

    fast = faltung.compile(model, batch)
    with torch.no_grad():
        scores, expected = fast(batch).logits[0], model(batch).logits[0]

    for probability, index in zip(*scores.softmax(0).topk(3), strict=True):
        print(f"{probability:6.1%}  {model.config.id2label[int(index)]}")

    error = (scores - expected).abs().max() / expected.abs().max()
    print(f"relative difference from PyTorch: {error:.1e}")
    if not error <= 1e-3:
        sys.exit("the results differ")


if __name__ == "__main__":
    main()
