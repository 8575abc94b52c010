import numpy as np
import pytest
from convolution_cases import method_of, module_of


@pytest.fixture
def check_convolutions(command, assert_close):
    """check_convolutions(cases, *flags, method=None) compares one compiled model with the definition.

    It returns the method of each convolution in that same file. With `method`, that is the only one.
    """

    def check(cases, *flags, method=None):
        model = command.write("cases.mlir", module_of(cases, method))
        command("compile", model, "-o", "cases.faltung", *flags)
        compiled = (command.folder / "cases.faltung").read_bytes()

        values = np.random.default_rng(0)
        pairs = [[values.standard_normal(shape, np.float32) for shape in case.shapes[:2]] for case in cases]
        results = command.run(compiled, [array for pair in pairs for array in pair])
        for case, pair, got in zip(cases, pairs, results, strict=True):
            assert_close(got, case.reference(*pair), label=case)

        methods = [method_of(layer) for layer in command.inspect(compiled)["layers"] if layer["flops"]]
        assert not method or methods == [method] * len(cases)
        return methods

    return check
