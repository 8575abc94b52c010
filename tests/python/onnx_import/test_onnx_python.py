"""ONNX through the Python package: sizes, weights, streams, and what PyTorch exports."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import faltung
import numpy as np
import pytest
import torch
from onnx_texts import draw, inputs_of_network, model_of, network, reference
from torch import nn

pytestmark = pytest.mark.uninstrumented

CONTENT = network().SerializeToString()


def test_inputs_in_order_or_by_name_at_any_size(assert_close):
    model = faltung.compile(CONTENT)
    assert [(info.name, info.shape) for info in model.inputs] == [
        ("image", (-1, 3, -1)),
        ("gain", (-1, 1, 1)),
    ]

    def check(size):
        inputs = inputs_of_network(*size)
        for results in (
            model(**inputs),
            model(*inputs.values()),
            model(inputs["image"], gain=inputs["gain"]),
        ):
            for got, want in zip(results, reference(CONTENT, inputs), strict=True):
                assert_close(got, want)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, [(1, 5), (2, 20), (3, 1), (2, 20), (1, 300)]))
    assert [info.name for info in model.results] == ["features", "out/flat"]
    assert [info.name for info in model.weights] == ["first", "bias", "second"]


def test_wrong_calls():
    model, (image, gain) = faltung.compile(CONTENT), inputs_of_network().values()
    with pytest.raises(faltung.Error, match="nothing is compiled yet"):
        model.report()
    with pytest.raises(faltung.Error, match=r"image: f32\[\?,3,\?\], gain: .* but got 1 values"):
        model(image)
    with pytest.raises(faltung.Error, match="no input 'gian'"):
        model(image, gian=gain)
    with pytest.raises(
        faltung.Error, match=r"'image' is f32\[batch,3,length\], so it cannot be f32\[2,2,20\]"
    ):
        model(image[:, :2], gain)
    with pytest.raises(faltung.Error, match="needs an example of each input"):
        faltung.export(CONTENT)
    with pytest.raises(faltung.Error, match="cannot be pickled"):
        pickle.dumps(model)


def test_a_saved_model_has_its_sizes_and_one_copy_of_the_weights(tmp_path, assert_close):
    big = network(256)
    model = faltung.compile(big.SerializeToString())
    calls = [inputs_of_network(1, length) for length in (4, 9, 30)]
    for inputs in calls:
        model(**inputs)
    faltung.save(model, tmp_path / "saved")
    assert (tmp_path / "saved").stat().st_size < 1.5 * big.ByteSize()
    for inputs in calls:
        assert_close(faltung.load(tmp_path / "saved")(**inputs)[0], reference(big, inputs)[0])


def test_replacing_a_weight_holds_for_all_sizes_and_leaves_the_original(assert_close):
    inputs, longer = inputs_of_network(), inputs_of_network(2, 33)
    model = faltung.compile(CONTENT, kwargs=inputs)
    before = model(**inputs)[0]
    doubled = model.with_weights({"second": 2 * draw(8, 8, 3)})
    assert_close(doubled(**inputs)[0], 2 * before)
    assert_close(doubled(**longer)[0], 2 * model(**longer)[0])
    np.testing.assert_array_equal(model(**inputs)[0], before)


def test_export_and_legalize_give_stablehlo_that_takes_the_weights(run_xla, assert_close):
    inputs = inputs_of_network()
    exported = faltung.export(CONTENT, *inputs.values())
    for text in (exported.text, faltung.legalize(CONTENT, *inputs.values(), profile="conv2d")):
        got = run_xla(text, [*inputs.values(), *exported.weights.values()])
        assert_close(got[0], reference(CONTENT, inputs)[0])


def test_an_index_out_of_range_fails_the_call():
    text = "g (int64[2] ids) => (y) { [lookup] y = Gather(table, ids) }"
    model = faltung.compile(model_of(text, table=draw(5, 3)).SerializeToString())
    np.testing.assert_array_equal(model(np.array([-5, 4])), draw(5, 3)[[0, 4]])
    with pytest.raises(
        faltung.BadIndexError, match="Gather 'lookup': an index is out of range for an axis of 5"
    ):
        model(np.array([0, 5]))


class Decoder(nn.Module):
    def __init__(self, norm):
        super().__init__()
        self.first, self.norm, self.last = (
            nn.Conv3d(4, 16, 3, padding=1),
            norm,
            nn.ConvTranspose3d(16, 2, 2, 2),
        )

    def forward(self, x):
        x = nn.functional.silu(self.norm(self.first(x)))
        return self.last(nn.functional.interpolate(x, scale_factor=2))


def exported(model, x, path, axis=2):
    shapes = ({axis: torch.export.Dim.DYNAMIC},)
    torch.onnx.export(model.eval(), (x,), path, dynamic_shapes=shapes, verbose=False)
    return path


@torch.no_grad()
def test_a_group_norm_from_pytorch_runs_in_slabs(tmp_path, assert_close):
    torch.manual_seed(0)
    model, x = Decoder(nn.GroupNorm(4, 16)), torch.randn(1, 4, 200, 16, 16)
    fast = faltung.compile(exported(model, x, tmp_path / "m.onnx"), x, memory_limit="30M")
    assert "slabs" in fast.report()
    assert "test_onnx_python.py" in fast.report()
    assert_close(fast(x), model(x).numpy())


@torch.no_grad()
def test_a_stream(tmp_path, assert_close):
    torch.manual_seed(0)
    model, x = Decoder(nn.BatchNorm3d(16)), torch.randn(1, 4, 37, 4, 4)
    stream = faltung.stream(exported(model, x[:, :, :8], tmp_path / "m.onnx"), x[:, :, :8], axis=2)
    pieces = [*map(stream.push, x.split(5, 2)), stream.flush()]
    assert_close(np.concatenate(pieces, 2), model(x).numpy())


def test_a_stream_checks_its_indices():
    text = "g (int64[n] ids) => (y) { y = Gather(table, ids) }"
    stream = faltung.stream(model_of(text, table=draw(5, 3)).SerializeToString(), np.zeros(8, int), axis=0)
    np.testing.assert_array_equal(stream(np.array([4, 0, 2])), draw(5, 3)[[4, 0, 2]])
    with pytest.raises(faltung.BadIndexError):
        stream(np.array([4, 5, 2]))


def test_a_stream_must_not_depend_on_its_length():
    text = """g (float[n] x) => (y) { count = Size(x) real = Cast<to = 1>(count) [share] y = Div(x, real) }"""
    with pytest.raises(faltung.UnsupportedError, match=r"share.*differs between the input's lengths"):
        faltung.stream(model_of(text).SerializeToString(), draw(16), axis=0)


def test_an_error_names_the_line_that_pytorch_has_noted(tmp_path):
    class Noisy(nn.Module):
        def forward(self, x):
            return x + torch.rand_like(x)

    line = Noisy.forward.__code__.co_firstlineno + 1
    with pytest.raises(faltung.Error, match=rf"test_onnx_python\.py:{line}: error: RandomUniformLike"):
        faltung.compile(exported(Noisy(), torch.ones(3), tmp_path / "m.onnx", axis=0), np.ones(3, "f4"))


@pytest.mark.slow
@pytest.mark.parametrize("size", [(1, 7), (3, 33), (2, 256)])
def test_the_published_minilm(assert_close, size):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    ids = np.random.default_rng(0).integers(1000, 30000, size)
    inputs = {"input_ids": ids, "attention_mask": (ids > 5000) * 1, "token_type_ids": 0 * ids}
    assert_close(faltung.compile(path)(**inputs), reference(path, inputs)[0])


@pytest.mark.slow
def test_the_published_whisper_encoder(assert_close):
    from huggingface_hub import hf_hub_download

    path, x = hf_hub_download("Xenova/whisper-tiny", "onnx/encoder_model.onnx"), draw(1, 80, 3000)
    for got, want in zip(faltung.compile(path)(x), reference(path, {"input_features": x}), strict=True):
        assert_close(got, want)
