// Reductions, running sums, the places of extremes, and softmax.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Indexing.h"
#include "onnx/import/ops/Rules.h"
#include "recipes/Softmax.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

using Axes = ArrayRef<int64_t>;

Tensor asFloats(Tensor x) {
  return isa<FloatType>(x.elementType()) ? x : convert(x, x.builder().builder.getF64Type());
}

Tensor logSumExp(Tensor x, Axes axes) {
  x = asFloats(x);
  Tensor peak = reduce(x, "maximum", axes);
  // An infinity has no difference from itself.
  peak = select(elementwise("is_finite", {peak}), peak, 0);
  return log(sum(exp(x - spreadOver(peak, x, axes)), axes)) + peak;
}

Tensor magnitude(Tensor x) { return x.elementType().isUnsignedInteger() ? x : abs(x); }

constexpr std::pair<StringLiteral, Tensor (*)(Tensor, Axes)> reductions[] = {
    {"ReduceL1", [](Tensor x, Axes axes) { return sum(magnitude(x), axes); }},
    {"ReduceL2", [](Tensor x, Axes axes) { return sqrt(sum(asFloats(x) * asFloats(x), axes)); }},
    {"ReduceLogSum", [](Tensor x, Axes axes) { return log(sum(asFloats(x), axes)); }},
    {"ReduceLogSumExp", logSumExp},
    {"ReduceMax", [](Tensor x, Axes axes) { return reduce(x, "maximum", axes); }},
    {"ReduceMean", mean},
    {"ReduceMin", [](Tensor x, Axes axes) { return reduce(x, "minimum", axes); }},
    {"ReduceProd", [](Tensor x, Axes axes) { return reduce(x, "multiply", axes); }},
    {"ReduceSum", sum},
    {"ReduceSumSquare", [](Tensor x, Axes axes) { return sum(x * x, axes); }}};

Tensor keepAxesIfAsked(Node &node, Tensor reduced, Axes axes) {
  return node.flag("keepdims", true) ? unsqueeze(reduced, axes) : reduced;
}

Tensor reduceAxes(Node &node, Tensor (*reduction)(Tensor, Axes), int64_t inputSince) {
  Tensor x = node.input(0);
  Shape axes = axesOf(node, listOf(node, "axes", 1, inputSince), x.rank());
  if (!node.flag("noop_with_empty_axes") && axes.empty())
    axes = axesBetween(0, x.rank());
  llvm::sort(axes);
  return keepAxesIfAsked(node, convert(reduction(widen(x), axes), x.elementType()), axes);
}

/// A NaN is the extreme, as in NumPy.
Tensor placeOfExtreme(Tensor x, StringRef combiner, int64_t axis, bool takesLast) {
  TensorBuilder &b = x.builder();
  if (x.size(axis) == 0)
    b.fail("axis " + Twine(axis) + " has no elements");
  Tensor isBest = equal(x, spreadOver(reduce(x, combiner, axis), x, axis)) | notEqual(x, x);
  Tensor places =
      b.iota(x.shape(), b.builder.getIntegerType(llvm::isInt<32>(x.size(axis)) ? 32 : 64), axis);
  Tensor best = reduce(select(isBest, places, takesLast ? 0 : x.size(axis) - 1),
                       takesLast ? "maximum" : "minimum", axis);
  return convert(best, b.builder.getI64Type());
}

Tensor argExtreme(Node &node, StringRef combiner) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  return keepAxesIfAsked(node, placeOfExtreme(x, combiner, axis, node.flag("select_last_index")),
                         axis);
}

Values topK(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", -1), x.rank()), last = x.rank() - 1;
  int64_t k = node.opset < 10 ? node.integer("k") : node.knownInteger(1);
  if (k < 0 || k > x.size(axis))
    node.fail("k is " + Twine(k) + ", but the axis has " + Twine(x.size(axis)) + " elements");
  node.ignore("sorted");
  bool isFloat = isa<FloatType>(x.elementType());
  // In the total order, -0 is below 0, and a NaN with a sign below all numbers.
  Tensor keys = isFloat ? select(notEqual(x, x), NAN, x + 0) : x;
  if (!node.flag("largest", true))
    keys = elementwise(isFloat ? "negate" : "not", {keys});
  Tensor places = b.moveAxis(b.topK(b.moveAxis(keys, axis, last), k), last, axis);
  places = convert(places, b.builder.getI64Type());
  return {takeAlong(x, axis, places), places};
}

/// Before opset 13 these ops take the axes from theirs on as one.
Shape softmaxAxes(Node &node, Tensor x) {
  int64_t axis = axisOf(node, node.integer("axis", node.opset < 13 ? 1 : -1), x.rank());
  return axesBetween(axis, node.opset < 13 ? x.rank() : axis + 1);
}

Tensor hardmax(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.floats(0);
  Shape axes = softmaxAxes(node, x);
  if (productOf(x.shape()) == 0)
    return x;
  int64_t axis = axes.front();
  Tensor flat = b.reshapeAxes(x, axis, std::ssize(axes), countAlong(x, axes));
  Tensor best = spreadOver(placeOfExtreme(flat, "maximum", axis, /*takesLast=*/false), flat, axis);
  Tensor isBest = equal(b.iota(flat.shape(), best.elementType(), axis), best);
  return b.reshape(convert(isBest, x.elementType()), x.shape());
}

/// Moves the elements along an axis towards its end.
Tensor delay(Tensor x, int64_t axis, int64_t distance, Number fill) {
  TensorBuilder &b = x.builder();
  return b.padAxis(x, axis, distance, -distance, b.full(fill, {}, x.elementType()));
}

/// Each round doubles the number of elements that a result covers.
Tensor scan(Tensor x, int64_t axis, Number identity, function_ref<Tensor(Tensor, Tensor)> combine) {
  for (int64_t distance = 1; distance < x.size(axis); distance *= 2)
    x = combine(delay(x, axis, distance, identity), x);
  return x;
}

Tensor accumulate(Node &node, StringRef combiner) {
  Tensor given = node.input(0);
  int64_t axis = axisOf(node, node.knownInteger(1), given.rank());
  Shape flipped(node.flag("reverse") ? 1 : 0, axis);
  Tensor x = node.b.reverse(widen(given), flipped);
  Number identity = identityOf(node.b, combiner, x.elementType());
  if (node.flag("exclusive"))
    x = delay(x, axis, 1, identity);
  x = scan(x, axis, identity,
           [&](Tensor one, Tensor other) { return elementwise(combiner, {one, other}); });
  return convert(node.b.reverse(x, flipped), given.elementType());
}

Tensor logCumSumExp(Node &node) {
  Tensor x = node.floats(0);
  auto addPowers = [](Tensor one, Tensor other) {
    Tensor peak = max(one, other);
    return select(elementwise("is_finite", {peak}), peak + log1p(exp(-abs(one - other))), peak);
  };
  return convert(scan(widen(x), axisOf(node, node.integer("axis", 0), x.rank()),
                      lowestOf(x.elementType()), addPowers),
                 x.elementType());
}

} // namespace

void addReductions(Rules &rules) {
  for (auto [type, reduction] : reductions)
    rules.add(type, [reduction, since = type == "ReduceSum" ? 13 : 18](Node &node) {
      return reduceAxes(node, reduction, since);
    });
  rules.add("ArgMax", [](Node &node) { return argExtreme(node, "maximum"); });
  rules.add("ArgMin", [](Node &node) { return argExtreme(node, "minimum"); });
  rules.add("CumProd", [](Node &node) { return accumulate(node, "multiply"); });
  rules.add("CumSum", [](Node &node) { return accumulate(node, "add"); });
  rules.add("Hardmax", hardmax);
  rules.add("LogCumSumExp", logCumSumExp);
  rules.add("LogSoftmax", [](Node &node) {
    Tensor x = node.input(0);
    return recipes::logSoftmax(x, softmaxAxes(node, x));
  });
  rules.add("Softmax", [](Node &node) {
    Tensor x = node.input(0);
    return recipes::softmax(x, softmaxAxes(node, x));
  });
  rules.add("TopK", topK);
}

} // namespace faltung::onnx::reading
