"""`faltung.stream` for PyTorch and JAX, against the whole model."""

import itertools
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from torch import nn
from torch.utils import _pytree as pytree
from torch_models import Net

pytestmark = pytest.mark.usefixtures("inference")


def make_codec():
    return nn.Sequential(nn.Conv1d(2, 4, 5, 2, 2), nn.SiLU(), nn.ConvTranspose1d(4, 3, 6, 3, 1)).eval()


def pushed(stream, x, sizes=(1, 0, 5, 2, 17)):
    """The flat list of results, for chunks of these sizes."""
    starts = itertools.takewhile(x.shape[stream.axis].__gt__, itertools.accumulate(itertools.cycle(sizes)))
    pieces = [stream.push(chunk) for chunk in x.tensor_split(list(starts), stream.axis)] + [stream.flush()]
    parts = zip(*map(pytree.tree_leaves, pieces), strict=True)
    return [torch.cat(part, axis) for part, axis in zip(parts, stream.result_axes, strict=True)]


def expect_whole(stream, model, x):
    torch.testing.assert_close(pushed(stream, x), pytree.tree_leaves(model(x)))


@pytest.mark.parametrize(("slab", "rounded"), [(None, 2), (7, 8)])
def test_many_inputs_in_a_row(slab, rounded):
    model = make_codec()
    stream = faltung.stream(model, torch.empty(2, 2, 20), axis=-1, slab=slab)
    assert (stream.axis, stream.result_axes, stream.slab) == (2, (2,), rounded)
    assert stream.flush().shape == (2, 3, 0)
    for length in (1, 2, 3, 77, 20, 1):
        expect_whole(stream, model, torch.randn(2, 2, length))
    x = torch.randn(2, 2, 31)
    torch.testing.assert_close(stream(x), model(x))


@pytest.mark.parametrize("ceil_mode", [False, True])
def test_padded_pooling_takes_lengths_of_any_remainder(ceil_mode):
    model = nn.MaxPool1d(3, 3, 1, ceil_mode=ceil_mode)
    stream = faltung.stream(model, torch.empty(1, 2, 20), axis=2)
    for length in (1, 6, 7, 8):
        expect_whole(stream, model, torch.randn(1, 2, length))


def test_a_causal_model_answers_each_frame_at_once():
    model = nn.Sequential(nn.ZeroPad1d((4, 0)), nn.Conv1d(2, 2, 3, dilation=2))
    stream, x = faltung.stream(model, torch.empty(1, 2, 20), axis=2), torch.randn(1, 2, 3000)
    torch.testing.assert_close(
        torch.stack([stream.push(frame)[..., 0] for frame in x.split(1, 2)], 2), model(x)
    )
    assert stream.flush().shape == (1, 2, 0)


def test_several_results_keep_their_container_and_their_own_axes():
    def run(self, x):
        y = self.codec(x)
        return {"wave": y.transpose(1, 2), "more": (y[0, 0, ::4] > 0,)}

    model = Net(run, codec=make_codec())
    stream = faltung.stream(model, torch.empty(1, 2, 20), axis=2)
    assert stream.result_axes == (1, 0)
    assert stream.flush()["more"][0].dtype is torch.bool
    expect_whole(stream, model, torch.randn(1, 2, 45))


def test_layouts_and_types():
    model = nn.Conv2d(3, 4, 3, padding=1).bfloat16().to(memory_format=torch.channels_last)
    x = torch.randn(1, 3, 30, 6).bfloat16().to(memory_format=torch.channels_last)
    (got,) = pushed(faltung.stream(model, x, axis=2), x)
    torch.testing.assert_close(got, model(x), atol=2e-2, rtol=2e-2)


def test_other_inputs_hold_for_the_whole_stream(tmp_path):
    conv = nn.Conv1d(2, 2, 3, padding=1)

    def model(voice, x, power):
        return conv(x * voice[:, None]) ** power

    voice, other, x = torch.randn(2), torch.randn(2), torch.randn(1, 2, 25)
    stream = faltung.stream(model, voice, x, kwargs={"power": 2}, input="x", axis=2)
    want = model(voice, x, 2)
    voice.zero_()
    expect_whole(stream.new(voice=other), lambda x: model(other, x, 2), x)
    expect_whole(stream, lambda _: want, x)
    with pytest.raises(faltung.Error, match=r"x: f32\[1,2,\?\] is streamed"):
        stream.new(x=x)

    stream.save(tmp_path / "s.faltung")
    loaded = faltung.load(tmp_path / "s.faltung")
    with pytest.raises(faltung.Error, match=r"no value for voice: f32\[2\]"):
        loaded.push(x.numpy())
    loaded = loaded.new(voice=other.numpy())
    got = np.concatenate([loaded.push(x.numpy()), loaded.flush()], 2)
    torch.testing.assert_close(torch.from_numpy(got), model(other, x, 2))


def test_new_weights_apply_from_the_next_input():
    model, x = make_codec(), torch.randn(1, 2, 30)
    stream, before = faltung.stream(model, x, axis=2), model(x)
    start = stream.push(x[..., :15])
    model.load_state_dict(make_codec().state_dict())
    torch.testing.assert_close(torch.cat([start, stream.push(x[..., 15:]), stream.flush()], 2), before)
    expect_whole(stream, model, x)


def test_streams_run_side_by_side_and_pickle():
    model = make_codec()
    stream = faltung.stream(model, torch.empty(1, 2, 20), axis=2)
    inputs = [torch.randn(1, 2, length) for length in (300, 201, 250)]
    with ThreadPoolExecutor(3) as pool:
        got = list(pool.map(pushed, [stream.new(), stream.new(), pickle.loads(pickle.dumps(stream))], inputs))
    torch.testing.assert_close(got, [[model(x)] for x in inputs])
    stream.push(inputs[0])
    with pytest.raises(faltung.Error, match="in the middle of an input"):
        pickle.dumps(stream)


def test_a_wrong_chunk_loses_nothing_and_a_wrong_length_only_its_input():
    model = Net(lambda self, x: self.conv(x.unflatten(2, (-1, 4)).sum(3)), conv=nn.Conv1d(2, 2, 3, padding=1))
    x = torch.randn(1, 2, 24)
    stream = faltung.stream(model, x, axis=2)
    start = stream.push(x[..., :13])
    with pytest.raises(faltung.Error, match=r"takes input0: f32\[1,2,\?\], but got f32\[1,3,5\]"):
        stream.push(torch.zeros(1, 3, 5))
    torch.testing.assert_close(torch.cat([start, stream.push(x[..., 13:]), stream.flush()], 2), model(x))
    stream.push(x[..., :13])
    with pytest.raises(faltung.Error, match="length 13 along axis 2, which the model does not take"):
        stream.flush()
    expect_whole(stream, model, x)


def test_a_false_check_ends_the_input():
    model = Net(
        lambda self, x: self.conv(self.embed(x).mT), embed=nn.Embedding(9, 2), conv=nn.Conv1d(2, 2, 3)
    )
    tokens = torch.randint(9, (1, 21))
    stream = faltung.stream(model, tokens, axis=1, slab=4)
    expect_whole(stream, model, tokens)
    with pytest.raises(IndexError, match=r"test_stream\.py"):
        stream.push(tokens + 9)
    with pytest.raises(faltung.Error, match="an earlier push has failed"):
        stream.push(tokens)
    stream.reset()
    expect_whole(stream, model, tokens)


def test_a_push_reports_its_progress_as_one_call():
    stream, fractions = faltung.stream(make_codec(), torch.empty(1, 2, 20), axis=2), []
    with faltung.progress(lambda fraction, _: fractions.append(fraction)):
        stream.push(torch.zeros(1, 2, 2000))
    assert fractions == sorted(set(fractions)) and fractions[0] < 0.01 and fractions[-1] == 1


def test_a_handler_of_ctrl_c_runs_within_a_push():
    model, x = make_codec(), torch.randn(1, 2, 200_000)
    stream = faltung.stream(model, x[..., :20], axis=2)
    stream.push(x[..., :0])

    def push_with_interrupts(on_interrupt):
        """Only while the push runs is the stream busy, so the handler can tell that it does."""
        has_ended = threading.Event()

        def interrupt():
            while not has_ended.wait(0.002):
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        def handle(*_):
            try:
                has_ended.is_set() or stream.push(x[..., :0])
            except faltung.Error as error:
                assert "one thread at a time" in str(error)
                has_ended.set()
                on_interrupt()

        previous, sender = signal.signal(signal.SIGINT, handle), threading.Thread(target=interrupt)
        sender.start()
        try:
            return stream.push(x)
        finally:
            has_ended.set()
            sender.join()
            signal.signal(signal.SIGINT, previous)

    handled = []
    start = push_with_interrupts(lambda: handled.append(True))
    assert handled
    torch.testing.assert_close(torch.cat([start, stream.flush()], 2), model(x))
    stream.push(x[..., :0])
    with pytest.raises(KeyboardInterrupt):
        push_with_interrupts(lambda: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(faltung.Error, match="an earlier push has failed"):
        stream.flush()
    expect_whole(stream, model, x[..., :50])


def test_jax(tmp_path, assert_close):
    def network(weights, x, gain):
        y = jax.lax.conv_general_dilated(
            x, weights["w"], (1,), "SAME", dimension_numbers=("NWC", "WIO", "NWC")
        )
        return {"y": gain * jax.nn.relu(jnp.pad(y, [(0, 0), (2, 0), (0, 0)]))}

    random = np.random.default_rng(0)
    weights, x = (
        {"w": jnp.asarray(random.normal(size=(5, 2, 3)))},
        jnp.asarray(random.normal(size=(1, 40, 2))),
    )
    jax.nn.relu(jnp.zeros((1, 3, 3)))
    stream = faltung.stream(network, weights, x[:, :16], 0.5, axis=1, parameters=0)
    pieces = [stream.push(chunk) for chunk in jnp.split(x, [3, 20], 1)] + [stream.flush()]
    assert isinstance(pieces[0]["y"], jax.Array)
    want = network(weights, x, 0.5)["y"]
    assert_close(np.concatenate([piece["y"] for piece in pieces], 1), want)
    stream.save(tmp_path / "s.faltung")
    assert_close(faltung.load(tmp_path / "s.faltung")(x, np.float32(0.5)), want)
    with pytest.raises(faltung.UnsupportedError, match=r"test_stream\.py.*lengths 40 and 41"):
        faltung.stream(lambda x: x / x.shape[1], x, axis=1)
