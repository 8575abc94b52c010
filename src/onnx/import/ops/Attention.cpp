#include "recipes/Attention.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// [batch, heads, positions, features], from that or from [batch, positions, heads * features].
Tensor withHeads(Node &node, Tensor x, StringRef countAttribute) {
  requireRank(node, x, 3, 4);
  node.ignore(countAttribute);
  if (x.rank() == 4)
    return x;
  int64_t heads = node.integer(countAttribute);
  if (heads < 1 || x.size(2) % heads != 0)
    node.fail(describe(x.getType()) + " does not divide into " + Twine(heads) + " heads");
  return node.b.moveAxis(node.b.reshapeAxes(x, 2, 1, {heads, x.size(2) / heads}), 2, 1);
}

Tensor withHeadsLike(Tensor x, Tensor like) {
  TensorBuilder &b = x.builder();
  return like.rank() == 4 ? x : b.reshapeAxes(b.moveAxis(x, 1, 2), 2, 2, x.size(1) * x.size(3));
}

/// Which keys each query may see by their positions alone, or null for all.
Tensor visibleKeys(Node &node, Tensor query, int64_t keyCount, int64_t pastCount) {
  TensorBuilder &b = node.b;
  Shape shape{1, 1, query.size(2), keyCount};
  Tensor keys = b.iota(shape, b.builder.getI64Type(), 3);
  Tensor queries = b.iota(shape, keys.elementType(), 2) + pastCount, visible;
  auto require = [&](Tensor holds) { visible = visible ? visible & holds : holds; };
  if (node.has(6)) {
    Tensor lengths = b.reshape(node.input(6), {query.size(0), 1, 1, 1});
    require(keys < lengths);
    queries = queries + lengths - query.size(2);
  }
  if (node.flag("is_causal"))
    require(keys <= queries);
  if (int64_t left = node.integer("left_window_size", -1); left >= 0)
    require(queries - keys <= left);
  if (int64_t right = node.integer("right_window_size", -1); right >= 0)
    require(keys - queries <= right);
  return visible;
}

Tensor maskOf(Node &node, Tensor visible, int64_t keyCount) {
  if (!node.has(3))
    return visible;
  Tensor mask = node.input(3);
  int64_t last = mask.rank() - 1;
  Number hidden = mask.elementType().isInteger(1) ? 0 : lowestOf(mask.elementType());
  // ONNX pads a short mask, but one of a single column also fits by broadcasting.
  if (last >= 0 && mask.size(last) < keyCount && (mask.size(last) != 1 || node.has(6)))
    mask = node.b.padAxis(mask, last, 0, keyCount - mask.size(last),
                          node.b.full(hidden, {}, mask.elementType()));
  return visible ? select(visible, mask, hidden) : mask;
}

Values attention(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.floats(0), query = withHeads(node, given, "q_num_heads");
  Tensor key = withHeads(node, node.floats(1), "kv_num_heads");
  Tensor value = withHeads(node, node.floats(2), "kv_num_heads");
  int64_t newCount = key.size(2);
  if (node.has(4) || node.has(5)) {
    key = b.concatenate({node.input(4), key}, 2);
    value = b.concatenate({node.input(5), value}, 2);
  }
  int64_t keyCount = key.size(2);
  recipes::AttentionSteps steps;
  recipes::AttentionOptions options{
      .mask = maskOf(node, visibleKeys(node, query, keyCount, keyCount - newCount), keyCount),
      .cap = node.real("softcap", 0),
      .steps = &steps};
  if (node.has("scale"))
    options.scale = node.real("scale");

  Type precision = node.elementType("softmax_precision", query.elementType());
  auto precise = [&](Tensor x) { return precision.isF64() ? convert(x, precision) : x; };
  Tensor result = recipes::attention(precise(query), precise(key), precise(value), options);
  Tensor shown[] = {steps.scaled, steps.capped, steps.masked, steps.weights};
  int64_t step = node.integer("qk_matmul_output_mode", 0);
  if (step < 0 || step >= std::ssize(shown))
    node.fail("qk_matmul_output_mode is " + Twine(step));
  return {withHeadsLike(convert(result, given.elementType()), given), key, value,
          convert(shown[step], given.elementType())};
}

Tensor rotaryEmbedding(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.floats(0), x = widen(withHeads(node, given, "num_heads"));
  int64_t width = node.integer("rotary_embedding_dim", 0);
  width = width == 0 ? x.size(3) : width;
  if (width < 0 || width > x.size(3) || width % 2 != 0)
    node.fail(Twine(width) + " of " + Twine(x.size(3)) + " features cannot be rotated in pairs");
  Tensor positions = node.optionalInput(3);
  if (positions)
    positions =
        checkedIndices(node, positions, std::min(node.input(1).size(0), node.input(2).size(0)));
  auto factor = [&](size_t input) {
    Tensor table = widen(node.floats(input));
    table = positions ? take(table, 0, positions) : table;
    return unsqueeze(expand(table, {x.size(0), x.size(2), width / 2}), 1);
  };
  Tensor cosine = factor(1), sine = factor(2);

  int64_t pairAxis = node.flag("interleaved") ? 4 : 3;
  Tensor pairs = b.reshapeAxes(b.sliceAxis(x, 3, 0, width), 3, 1,
                               pairAxis == 4 ? Shape{width / 2, 2} : Shape{2, width / 2});
  Tensor real = elementAlong(pairs, pairAxis, 0), imaginary = elementAlong(pairs, pairAxis, 1);
  pairs = stack({cosine * real - sine * imaginary, sine * real + cosine * imaginary}, pairAxis);
  x = b.concatenate(
      {b.reshapeAxes(pairs, 3, 2, width), b.sliceAxis(x, 3, width, x.size(3) - width)}, 3);
  return withHeadsLike(convert(x, given.elementType()), given);
}

} // namespace

void addAttention(Rules &rules) {
  rules.add("Attention", attention);
  rules.add("RotaryEmbedding", rotaryEmbedding);
}

} // namespace faltung::onnx::reading
