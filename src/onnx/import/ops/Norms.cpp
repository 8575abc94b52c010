#include "recipes/Norms.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "stablehlo/ops/ShapeOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

double epsilonOf(Node &node) { return node.real("epsilon", 1e-5F); }

Type stashTypeOf(Node &node) { return node.elementType("stash_type", node.b.builder.getF32Type()); }

/// The first input, in f64 if the node asks for that. Recipes take at least f32 anyway.
Tensor stashed(Node &node) {
  Type type = stashTypeOf(node);
  return type.isF64() ? convert(node.floats(0), type) : node.floats(0);
}

Tensor likeInput(Node &node, Tensor result) { return convert(result, node.input(0).elementType()); }

Values batchNorm(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.floats(0);
  // Without `spatial`, each position is a channel of its own.
  bool isFlat = !node.flag("spatial", true) || x.rank() == 1;
  auto vector = [&](size_t index) {
    Tensor given = node.floats(index);
    return isFlat ? b.reshape(given, productOf(given.shape())) : given;
  };
  Tensor flat = isFlat ? b.reshape(x, {x.size(0), productOf(x.shape().drop_front())}) : x;
  recipes::Affine affine{vector(1), vector(2)};
  double momentum = node.real("momentum", 0.9F);
  if (!node.flag("training_mode")) {
    if (llvm::any_of(llvm::seq<size_t>(1, 5), [&](size_t output) { return node.wants(output); }))
      node.fail("it gives statistics, as in training; export the model for inference");
    return {b.reshape(recipes::batchNorm(flat, vector(3), vector(4), affine, epsilonOf(node)),
                      x.shape())};
  }
  recipes::Normalized norm = recipes::batchNormTraining(flat, affine, epsilonOf(node));
  auto running = [&](Tensor old, Tensor current) {
    return convert(convert(old, current.elementType()) * momentum + current * (1 - momentum),
                   old.elementType());
  };
  return {b.reshape(norm.result, x.shape()), running(vector(3), norm.mean),
          running(vector(4), norm.variance)};
}

/// PyTorch exports a group norm as an instance norm of [batch, groups, rest]. No axis passes
/// through that shape, so nothing around it could be streamed. This gives the elements of `x` with
/// the axes that they had before.
Tensor withOriginalAxes(Tensor x) {
  auto reshape = x.getDefiningOp<ReshapeOp>();
  if (!reshape || x.rank() != 3)
    return x;
  Tensor source(x.builder(), reshape.getOperand());
  int64_t groups = x.size(1);
  if (source.rank() < 3 || source.size(0) != x.size(0) || groups == 0 ||
      source.size(1) % groups != 0)
    return x;
  return x.builder().reshapeAxes(source, 1, 1, {groups, source.size(1) / groups});
}

Tensor instanceNorm(Node &node) {
  Tensor x = node.floats(0);
  recipes::Affine affine{node.floats(1), node.floats(2)};
  return node.b.reshape(recipes::instanceNorm(withOriginalAxes(x), affine, epsilonOf(node)).result,
                        x.shape());
}

Tensor groupNorm(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = stashed(node);
  int64_t groups = node.integer("num_groups");
  // Opset 18 has one of each for a group.
  auto perChannel = [&](Tensor vector) {
    if (node.opset >= 21 || groups < 1 || !vector.shape().equals(groups))
      return vector;
    Tensor repeated = b.broadcast(vector, {groups, x.size(1) / groups}, {0});
    return b.reshape(repeated, productOf(repeated.shape()));
  };
  recipes::Affine affine{perChannel(node.floats(1)), perChannel(node.floats(2))};
  return likeInput(node, recipes::groupNorm(x, groups, affine, epsilonOf(node)).result);
}

Values layerNorm(Node &node) {
  Tensor x = stashed(node);
  int64_t axis = axisOf(node, node.integer("axis", -1), x.rank());
  recipes::Normalized norm =
      recipes::layerNorm(x, axis, {node.floats(1), node.optionalInput(2)}, epsilonOf(node));
  auto statistic = [&](Tensor value) {
    return unsqueeze(convert(value, stashTypeOf(node)), axesBetween(axis, x.rank()));
  };
  return {likeInput(node, norm.result), statistic(norm.mean), statistic(norm.inverseDeviation)};
}

Tensor rmsNorm(Node &node) {
  Tensor x = widen(stashed(node)), scale = node.floats(1);
  int64_t axis = axisOf(node, node.integer("axis", -1), x.rank());
  return convert(recipes::rmsNorm(x, axis, scale, epsilonOf(node)), scale.elementType());
}

Tensor lpNormalize(Node &node) {
  Tensor x = widen(node.floats(0));
  int64_t axis = axisOf(node, node.integer("axis", -1), x.rank()), p = node.integer("p", 2);
  if (p != 1 && p != 2)
    node.fail("p is " + Twine(p) + ", but must be 1 or 2");
  Tensor norm = spreadOver(p == 1 ? sum(abs(x), axis) : sqrt(sum(x * x, axis)), x, axis);
  return likeInput(node, select(equal(norm, 0), 0, x / norm));
}

Tensor standardize(Node &node) {
  Tensor x = widen(node.floats(0));
  Shape axes = axesOf(node, node.has("axes") ? node.integers("axes") : Shape{0, 2, 3}, x.rank());
  if (axes.empty())
    axes = axesBetween(0, x.rank());
  Tensor centered = x - spreadOver(mean(x, axes), x, axes);
  Tensor deviation = sqrt(mean(centered * centered, axes)) + node.real("epsilon", 1e-9F);
  return likeInput(node, centered / spreadOver(deviation, x, axes));
}

Tensor localResponseNorm(Node &node) {
  Tensor x = widen(node.floats(0));
  requireRank(node, x, 2, unbounded);
  int64_t size = node.integer("size");
  if (size < 1)
    node.fail("size is " + Twine(size));
  Window window(x.rank());
  window[1] = {.size = size, .padLow = (size - 1) / 2, .padHigh = size / 2};
  Tensor sums = node.b.reduceWindow(x * x, node.b.full(0, {}, x.elementType()), "add", window);
  Tensor base =
      sums * (node.real("alpha", 1e-4F) / static_cast<double>(size)) + node.real("bias", 1);
  return likeInput(node, x / elementwise("power", {base, node.real("beta", 0.75)}));
}

} // namespace

void addNorms(Rules &rules) {
  rules.add("BatchNormalization", batchNorm);
  rules.add("GroupNormalization", groupNorm);
  rules.add("InstanceNormalization", instanceNorm);
  rules.add("LRN", localResponseNorm);
  rules.add("LayerNormalization", layerNorm);
  rules.add("LpNormalization", lpNormalize);
  rules.add("MeanVarianceNormalization", standardize);
  rules.add("RMSNormalization", rmsNorm);
}

} // namespace faltung::onnx::reading
