"""`faltung.progress`, and signals in the middle of a call."""

import os
import signal
import threading

import faltung
import jax.numpy as jnp
import numpy as np
import pytest
import torch

X = np.ones((4, 4), np.float32)


def square():
    b = faltung.Builder()
    x = b.input("f32", [4, 4], "x")
    return faltung.compile(b.finish(x * x))


def loaded(folder):
    square().save(folder / "m.faltung")
    return faltung.load(folder / "m.faltung"), X


FRONT_ENDS = {
    "load": loaded,
    "jit": lambda _: (faltung.jit(jnp.square), X),
    "compile": lambda _: (faltung.compile(torch.nn.ReLU(), torch.ones(4, 4)), torch.ones(4, 4)),
    "torch.compile": lambda _: (torch.compile(torch.nn.ReLU(), backend="faltung"), torch.ones(4, 4)),
}


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_a_call_reports_and_an_exception_cancels_it(front_end, tmp_path):
    (model, x), reports = FRONT_ENDS[front_end](tmp_path), []
    with pytest.raises(ZeroDivisionError), faltung.progress(lambda *_: 1 / 0):
        model(x)
    with faltung.progress(lambda *report: reports.append(report)):
        np.testing.assert_array_equal(model(x), X)
    model(x)
    (first, _), last = reports
    assert 0 < first < 1 and last == (1, 0)


def test_a_push_reports_once_for_all_its_steps():
    stream, reports = faltung.stream(jnp.square, X, axis=0), []
    with faltung.progress(lambda fraction, _: reports.append(fraction)):
        stream.push(np.ones((1000, 4), np.float32))
    assert reports == sorted(reports) and reports.count(1) == 1 < len(reports)


def test_the_callback_is_for_its_own_thread_and_may_call_the_model():
    model, results = square(), []
    with faltung.progress(lambda *_: results.append(model(2 * X))):
        other = threading.Thread(target=model, args=[X])
        other.start()
        other.join()
        assert not results
        np.testing.assert_array_equal(model(3 * X), 9 * X)
    np.testing.assert_array_equal(results, [4 * X] * 2)


COUNT = """func.func @main(%end: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.while(%n = %zero) : tensor<i32> cond {
    %goes = stablehlo.compare NE, %n, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %next = stablehlo.add %n, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %0 : tensor<i32>
}"""


def test_a_call_goes_on_where_it_was_after_a_handler_that_returns():
    """The handler moves the end to 0, where a call that started again would stop at once."""
    count, end, interrupts = faltung.compile(COUNT), np.array(-1, np.int32), []

    def handler(number, frame):
        interrupts.append(number)
        if len(interrupts) == 2:
            raise KeyboardInterrupt
        end[()] = 0
        interrupt_soon()

    def interrupt_soon(*_):
        timers.append(threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)))
        timers[-1].start()

    timers, previous = [], signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(KeyboardInterrupt), faltung.progress(lambda *_: timers or interrupt_soon()):
            count(end)
    finally:
        timers[-1].cancel()
        signal.signal(signal.SIGINT, previous)
