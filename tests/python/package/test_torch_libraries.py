"""Compiled models inside the libraries that people run them with."""

import copy

import faltung
import numpy as np
import pytest
import torch
from torch import nn
from torch_models import assert_matches, both_ways, count_compilations, count_runs

pytestmark = pytest.mark.usefixtures("inference")


def make_unet():
    from dynamic_network_architectures.architectures.unet import PlainConvUNet

    options = {"conv_bias": True, "norm_op": nn.InstanceNorm3d, "norm_op_kwargs": {"affine": True}}
    options |= {"nonlin": nn.LeakyReLU, "nonlin_kwargs": {"inplace": True}}
    return PlainConvUNet(1, 3, (4, 8, 16), nn.Conv3d, 3, (1, 2, 2), 1, 3, 1, **options)


def predict_logits(network, folds, volume):
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
    from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

    plans = PlansManager({"configurations": {"3d": {"patch_size": [16, 16, 16], "architecture": {}}}})
    dataset = {"labels": {"background": 0, "organ": 1, "lesion": 2}}
    predictor = nnUNetPredictor(device=torch.device("cpu"), allow_tqdm=False)
    configuration = plans.get_configuration("3d")
    predictor.manual_initialization(network, plans, configuration, folds, dataset, "nnUNetTrainer", (0, 2))
    return predictor.predict_logits_from_preprocessed_data(volume)


@both_ways
def test_nnunet_predictor_with_two_folds(compiler, monkeypatch):
    # A library that nnU-Net imports still uses this, which PyTorch has dropped.
    monkeypatch.setattr(torch.jit, "interface", lambda declaration: declaration, raising=False)
    folds, volume = [make_unet().state_dict() for _ in range(2)], torch.randn(1, 20, 16, 27)
    want = predict_logits(make_unet(), folds, volume)
    counts = count_compilations(monkeypatch)
    # The predictor sums in f16.
    assert_matches(predict_logits(compiler(make_unet()), folds, volume), want, 2e-3)
    assert counts["bind"] == len(folds) * counts["compile"]


def make_wan():
    from diffusers import AutoencoderKLWan

    vae = AutoencoderKLWan(
        base_dim=4, z_dim=2, dim_mult=[1, 2, 2], num_res_blocks=1, temperal_downsample=[True] * 2
    )
    vae.spatial_compression_ratio = 4
    sizes = {"min_height": 16, "min_width": 16, "stride_height": 12, "stride_width": 16}
    return (
        vae,
        (1, 2, 3, 5, 4),
        lambda: vae.enable_tiling(**{f"tile_sample_{k}": v for k, v in sizes.items()}),
    )


def make_cogvideox():
    from diffusers import AutoencoderKLCogVideoX

    blocks = {f"{way.lower()}_block_types": (f"CogVideoX{way}Block3D",) * 2 for way in ("Up", "Down")}
    vae = AutoencoderKLCogVideoX(
        **blocks, block_out_channels=(8, 8), latent_channels=2, layers_per_block=1, norm_num_groups=2
    )
    return vae, (1, 2, 5, 8, 5), lambda: vae.enable_tiling(12, 20)


def make_stable_diffusion():
    from diffusers import AutoencoderKL

    blocks = {"down_block_types": ("DownEncoderBlock2D",) * 2, "up_block_types": ("UpDecoderBlock2D",) * 2}
    vae = AutoencoderKL(**blocks, block_out_channels=(8, 8), norm_num_groups=2, sample_size=16)
    return vae, (1, 4, 12, 6), vae.enable_tiling


@pytest.mark.parametrize(
    ("make", "way"),
    [
        (make_wan, "faltung"),
        (make_cogvideox, "faltung"),
        (make_stable_diffusion, "faltung"),
        (make_wan, "dynamo"),
    ],
)
def test_diffusers_decodes_whole_and_in_tiles(make, way, monkeypatch):
    vae, shape, enable_tiling = make()
    eager, latent = vae.eval().decoder, torch.randn(shape)
    fast = faltung.compile(eager) if way == "faltung" else torch.compile(eager, backend="faltung")
    decoded = []
    for prepare in (vae.disable_tiling, enable_tiling):
        prepare()
        vae.decoder = eager
        decoded.append(vae.decode(latent).sample)
        vae.decoder = fast
        assert_matches(vae.decode(latent).sample, decoded[-1], 1e-3)
    assert not torch.allclose(*decoded)
    if way == "faltung":
        counts, runs = count_compilations(monkeypatch), count_runs(monkeypatch)
        assert_matches(vae.decode(latent).sample, decoded[-1], 1e-3)
        assert not counts
        assert not runs or make is not make_wan


@both_ways
def test_resnet50_from_the_hub(compiler, monkeypatch, tmp_path):
    from transformers import ResNetForImageClassification

    model = ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    image = nn.functional.interpolate(2 * torch.randn(1, 3, 12, 12), (96, 96), mode="bicubic")
    want = copy.deepcopy(model).double()(image.double()).logits
    fast = compiler(model)
    for _ in range(2):
        result = fast(pixel_values=image)
        assert_matches(result.logits.double(), want)
    assert type(result) is type(model(image)) and fast.config is model.config

    runs = count_runs(monkeypatch)
    model.classifier[1].weight.data.neg_()
    assert_matches(fast(pixel_values=image).logits, model(image).logits)
    assert not runs
    if compiler is faltung.compile:
        fast.save(tmp_path / "resnet.faltung")
        weights = {name: weight.numpy() for name, weight in model.state_dict().items()}
        loaded = faltung.load(tmp_path / "resnet.faltung", weights=weights)
        assert [result.name for result in loaded.results] == ["logits"]
        np.testing.assert_allclose(loaded(pixel_values=image.numpy()), model(image).logits, atol=1e-3)
