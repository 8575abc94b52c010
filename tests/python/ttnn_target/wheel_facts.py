"""What the real `ttnn` package can tell without a device: its bindings and its golden functions."""

import ast
import functools
import inspect
import operator
import re

import ttnn


def find(name):
    return operator.attrgetter(name)(ttnn)


@functools.cache
def signatures(name):
    """One for each overload. Annotations are kept as text."""
    function = find(name).function
    bound = getattr(function, "__nb_signature__", None) or getattr(
        type(function).__call__, "__nb_signature__", None
    )
    if not bound:
        return [inspect.signature(function)]
    found = []
    for text, *_ in bound:
        arguments = ast.parse(re.sub(r"\\=?\d+", "None", text) + ": ...").body[0].args
        defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
        kinds = [inspect.Parameter.POSITIONAL_OR_KEYWORD] * len(arguments.args)
        kinds += [inspect.Parameter.KEYWORD_ONLY] * len(arguments.kwonlyargs)
        described = zip(
            arguments.args + arguments.kwonlyargs, kinds, defaults + arguments.kw_defaults, strict=True
        )
        parameters = [
            inspect.Parameter(
                each.arg,
                kind,
                default=None if default else inspect.Parameter.empty,
                annotation=ast.unparse(each.annotation),
            )
            for each, kind, default in described
            if each.arg != "self"
        ]
        found.append(inspect.Signature(parameters))
    return found


def fits(value, annotation):
    if not isinstance(annotation, str):
        return True
    kind = "Sequence" if isinstance(value, list) else type(value).__name__
    kinds = "int|float" if kind == "int" else kind
    return any(re.fullmatch(rf"([\w.]*\.)?\w*({kinds})(\[.*)?", each) for each in annotation.split(" | "))


def check_binding(name, arguments, keywords):
    """Some overload must take these arguments, by name, position and type."""
    for signature in signatures(name):
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError:
            continue
        if all(fits(value, signature.parameters[key].annotation) for key, value in bound.arguments.items()):
            return
    raise AssertionError(f"no binding of ttnn.{name} takes {arguments} and {keywords}: {signatures(name)}")


def golden_function(name):
    """None if the operation has none. Those of the pools import tests that the wheel does not hold."""
    return None if name.endswith("pool2d") or name == "bitcast" else find(name).golden_function
