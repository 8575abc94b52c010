"""How `prepare` chooses among a layer's methods. The times are made up, and the trials really run."""

import faltung
import pytest
import torch
import triton
from torch import nn
from triton_programs import Program


@pytest.fixture
def tiles():
    """The method of each tile that has been timed."""
    return []


@pytest.fixture
def choose(tmp_path, monkeypatch, tiles):
    """choose(times, **options) gives the method that a new process takes, and those that it has timed."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    model = nn.Sequential(nn.SiLU(), nn.Conv2d(64, 128, 3, padding=1)).bfloat16()
    x = torch.randn(1, 64, 12, 12).bfloat16()

    def choose(times, machine="a GPU", workspace=0, **options):
        exported = faltung.compile(model, x, target="triton", **options)
        exported.save(tmp_path / "model.py")
        program, timed = Program(tmp_path / "model.py"), set()

        def time_choice(choice, arguments, device):
            timed.add(name := choice.method.name)
            tiles.append(name)
            if isinstance(times[name], Exception):
                raise times[name]
            choice(*arguments)
            assert arguments[0].isfinite().all()
            return times[name], choice.method.unplanned + workspace

        program.module.time_choice, program.module.describe_machine = time_choice, lambda _: (machine,)
        program.module.TIMES_LAYERS = True
        program.prepare(exported.weights)
        torch.testing.assert_close(program(x)[0], model(x), rtol=0, atol=0.02)
        return *program.methods, timed

    return choose


ALL = {"staged", "winograd", "library"}


def favouring(name):
    return dict.fromkeys(ALL, 2.0) | {name: 1.0}


@pytest.mark.parametrize("name", sorted(ALL))
def test_the_fastest_is_taken_and_remembered_for_its_machine(choose, name):
    assert choose(favouring(name)) == (name, ALL)
    assert choose({}) == (name, set())
    assert choose(favouring("staged"), machine="another GPU") == ("staged", ALL)


def test_only_a_promising_method_tries_its_second_tile(choose, tiles):
    choose(favouring("winograd"))
    assert tiles == ["staged", "winograd", "library", "winograd"]


def test_strict_math_has_neither_winograd_nor_cudnn(choose):
    assert choose(favouring("library"), math="strict") == ("staged", {"staged"})


def test_a_library_must_fit_the_memory_limit_with_its_workspace(choose):
    times = {"library": 1.0, "winograd": 2.0, "staged": 3.0}
    assert choose(times, workspace=2**20, memory_limit="1M") == ("winograd", ALL)
    assert choose(times, memory_limit="2M") == ("library", set())


def test_methods_that_cannot_run_drop_out(choose):
    times = {
        "library": RuntimeError("too large"),
        "winograd": triton.OutOfResources(2, 1, "shared"),
        "staged": 3,
    }
    assert choose(times) == ("staged", ALL)
    assert choose({}) == ("staged", set())


def test_a_choice_made_short_of_memory_is_not_remembered(choose):
    assert choose(favouring("staged") | {"library": torch.OutOfMemoryError()}) == ("staged", ALL)
    assert choose(favouring("library")) == ("library", ALL)


def test_a_fault_in_a_kernel_is_not_hidden(choose):
    with pytest.raises(RuntimeError, match="bad kernel"):
        choose(favouring("staged") | {"winograd": RuntimeError("bad kernel")})
