"""Modules that the tests of the command share."""

import numpy as np


def identity(*types, names=None):
    """Returns its arguments, whose types are such as "2x3xf32"."""
    tensors = [f"tensor<{name}>" for name in types]
    locations = [f' loc("{name}")' for name in names] if names else [""] * len(types)
    arguments = ", ".join(f"%a{i}: {tensors[i]}{locations[i]}" for i in range(len(types)))
    values, results = ", ".join(f"%a{i}" for i in range(len(types))), ", ".join(tensors)
    return f"func.func @main({arguments}) -> ({results}) {{\n  return {values} : {results}\n}}\n"


DENSE = """
func.func @main(%w: tensor<24x16xf32> loc("params['dense']['kernel']"),
                %b: tensor<24xf32> loc("params['dense']['bias']"),
                %x: tensor<5x16xf32> loc("x")) -> (tensor<5x24xf32> {jax.result_info = "logits"}) {
  %0 = stablehlo.transpose %w, dims = [1, 0] : (tensor<24x16xf32>) -> tensor<16x24xf32>
  %1 = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0]
      : (tensor<5x16xf32>, tensor<16x24xf32>) -> tensor<5x24xf32> loc("head"("net.py":12:4))
  %2 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<24xf32>) -> tensor<5x24xf32>
  %3 = stablehlo.add %1, %2 : tensor<5x24xf32>
  return %3 : tensor<5x24xf32>
}
"""

CHECKED = """
func.func @main(%i: tensor<i32>) -> (tensor<i32> {faltung.name = "square"},
    tensor<i1> {faltung.check = "net.py:7: index out of range", faltung.check_kind = "index"},
    tensor<i1> {faltung.check = "must be positive", faltung.check_kind = "value"}) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %five = stablehlo.constant dense<5> : tensor<i32>
  %0 = stablehlo.multiply %i, %i : tensor<i32>
  %1 = stablehlo.compare LT, %i, %five : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %2 = stablehlo.compare GT, %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0, %1, %2 : tensor<i32>, tensor<i1>, tensor<i1>
}
"""


FUNCTIONS = {"tanh": np.tanh, "sine": np.sin, "sqrt": np.sqrt, "log": np.log}


def elementwise(*ops, file="net.py"):
    """Gives each of some FUNCTIONS of f32[40], and so has a kernel for each."""
    body = [f'%{i} = stablehlo.{op} %x : tensor<40xf32> loc("{file}":{i + 1}:1)' for i, op in enumerate(ops)]
    values, types = ", ".join(f"%{i}" for i in range(len(ops))), ", ".join(["tensor<40xf32>"] * len(ops))
    return (
        f"func.func @main(%x: tensor<40xf32>) -> ({types}) {{ {' '.join(body)} return {values} : {types} }}"
    )


def objects_in(cache):
    """The object files among a cache's parts. One that is written again gets another number."""
    parts = cache.glob("*.faltung-part")
    return {path: path.stat().st_ino for path in parts if b"\x7fELF" in path.read_bytes()}


def save_dense(command, seed=0):
    """Writes dense.mlir, weights.npz and x.npy, and returns the weights, the input and the result."""
    random = np.random.default_rng(seed)
    w, b, x = (random.standard_normal(shape, np.float32) for shape in [(24, 16), (24,), (5, 16)])
    weights = {"dense.kernel": w, "dense.bias": b}
    command.write("dense.mlir", DENSE)
    np.savez(command.folder / "weights.npz", **weights)
    np.save(command.folder / "x.npy", x)
    return weights, x, x.astype(np.float64) @ w.T + b


def result_of(command, *arguments, **options):
    """The one result of `faltung run`."""
    command("run", *arguments, "--output", "y.npy", **options)
    return np.load(command.folder / "y.npy")


def save_smoother(command, channels=2):
    """smoother.mlir filters each channel of x: f32[1,channels,16] with 5 taps and a stride of 2."""
    x, w, y = (f"tensor<{shape}xf32>" for shape in (f"1x{channels}x16", f"{channels}x1x5", f"1x{channels}x7"))
    command.write(
        "smoother.mlir",
        f"""func.func @main(%w: {w} loc("w"), %x: {x} loc("x")) -> {y} {{
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {{stride = [2], pad = [[1, 1]]}}
      {{batch_group_count = 1 : i64, feature_group_count = {channels} : i64}} : ({x}, {w}) -> {y}
  return %y : {y}
}}""",
    )
    weight = np.random.default_rng(0).standard_normal((channels, 1, 5), np.float32)
    np.savez(command.folder / "weights.npz", w=weight)
    return weight


def smooth(x, weight):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1)]), 5, axis=2)
    return np.einsum("bctk,ck->bct", windows[:, :, ::2], weight[:, 0].astype(np.float64))


BATCHED = """
func.func @main(%w: tensor<24x16xf32> loc("w"), %x: tensor<?x16xf32> loc("x")) -> tensor<?x24xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
      : (tensor<?x16xf32>, tensor<24x16xf32>) -> tensor<?x24xf32>
  return %y : tensor<?x24xf32>
}
"""


def save_batched(command):
    """Writes batched.mlir, which gives x @ w.T for any number of rows, and weights.npz. Returns w."""
    command.write("batched.mlir", BATCHED)
    weight = np.random.default_rng(0).standard_normal((24, 16), np.float32)
    np.savez(command.folder / "weights.npz", w=weight)
    return weight
