"""Trained weights have outliers that random ones lack, and Winograd's error follows the largest values."""

import pytest


@pytest.mark.slow
def test_resnet50_from_the_hub_is_accurate(assert_close):
    import faltung
    import torch
    import torchvision
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    model = torchvision.models.resnet50().eval().requires_grad_(False)
    model.load_state_dict(load_file(hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors")))
    torch.manual_seed(0)
    image = torch.nn.functional.interpolate(2 * torch.randn(2, 3, 28, 28), (224, 224), mode="bicubic")
    compiled = faltung.compile(model, image)
    got = compiled(image)
    assert "winograd" in compiled.report() and "skips zeros" in compiled.report()
    assert_close(got.numpy(), model.double()(image.double()).numpy(), 1e-4)


@pytest.mark.slow
def test_stable_diffusions_decoder_is_accurate(assert_close):
    import faltung
    import torch
    from diffusers import AutoencoderKL

    decoder = AutoencoderKL.from_pretrained("stabilityai/sd-vae-ft-mse").decoder.eval().requires_grad_(False)
    torch.manual_seed(0)
    latent = 5 * torch.randn(1, 4, 16, 20)
    compiled = faltung.compile(decoder, latent)
    got = compiled(latent)
    assert "winograd" in compiled.report()
    assert_close(got.numpy(), decoder.double()(latent.double()).numpy(), 1e-3)


@pytest.mark.slow
def test_whispers_encoder_is_accurate(assert_close):
    import faltung
    import torch
    from transformers import WhisperModel

    encoder = WhisperModel.from_pretrained("openai/whisper-tiny").encoder.eval().requires_grad_(False)
    torch.manual_seed(0)
    features = torch.nn.functional.interpolate(0.5 * torch.randn(1, 80, 300), 3000, mode="linear")
    features[..., 2000:] = -1
    compiled = faltung.compile(encoder, features)
    got = compiled(features).last_hidden_state
    assert "strassen" in compiled.report()
    assert_close(got.numpy(), encoder.double()(features.double()).last_hidden_state.numpy(), 1e-3)
