// Norms over the last axes, and softmax.
#include "graph/patterns/Norms.h"

#include "onnx/export/Converter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

struct Norm {
  Value x;
  /// How many elements share their statistics.
  int64_t inner = 0;
  float epsilon = 0;
  Value scale, bias;
};

/// Only a norm over the last axes, which subtracts the mean.
std::optional<Norm> normOf(Converter &c, Value y) {
  std::optional<Standardized> found = Standardized::of(y);
  if (!found || !found->isCentred || found->runs.sizes.size() > 2 || !found->runs.isMarked.back() ||
      (found->scale && !c.isKnown(found->scale)))
    return std::nullopt;
  return Norm{found->x, found->runs.sizes.back(), found->epsilon, found->scale, Value()};
}

std::optional<Norm> scaledNormOf(Converter &c, Value y) {
  std::optional<Norm> scaled = inEitherOrder<MulOp>(y, [&](Value plain, Value scale) {
    std::optional<Norm> norm = normOf(c, plain);
    return norm && !std::exchange(norm->scale, scale) && c.isKnown(scale) ? norm : std::nullopt;
  });
  return scaled ? scaled : normOf(c, y);
}

/// A norm's scale or bias in `shape`, if it has the runs `wanted`.
Edge *vectorOf(Converter &c, const Norm &norm, Value vector, Number otherwise, const Runs &wanted,
               Sizes shape) {
  if (!vector)
    return c.full(otherwise, elementOf(norm.x), shape);
  Spread spread = Spread::of(vector);
  return spread.runs == wanted ? c.reshape(c[spread.source], shape) : nullptr;
}

Edge *emitNorm(Converter &c, const Norm &norm, StringRef op, Sizes shape, const Runs &runs,
               Sizes vectorShape, Attributes attributes = {}) {
  Edge *scale = vectorOf(c, norm, norm.scale, 1, runs, vectorShape);
  Edge *bias = vectorOf(c, norm, norm.bias, 0, runs, vectorShape);
  attributes.emplace_back("epsilon", norm.epsilon);
  return scale && bias ? c.emit(op, {c.reshape(c[norm.x], shape), scale, bias}, shape, attributes)
                       : nullptr;
}

Edge *emitLayerNorm(Converter &c, const Norm &norm, Shape shape) {
  int64_t outer = productOf(shape) / norm.inner;
  if (!llvm::is_contained(graph::rank::boundariesOf(shape), outer))
    shape = {outer, norm.inner};
  Shape boundaries = graph::rank::boundariesOf(shape);
  int64_t axis = llvm::upper_bound(boundaries, outer) - boundaries.begin() - 1;
  return emitNorm(c, norm, "LayerNormalization", shape, runsOf({outer, norm.inner}, 0),
                  Sizes(shape).drop_front(axis), {{"axis", axis - std::ssize(shape)}});
}

/// A group norm is one of these on fewer channels, and has its scale and bias after it.
Edge *emitInstanceNorm(Converter &c, const Norm &norm, Shape shape) {
  int64_t outer = productOf(shape) / norm.inner;
  if (shape.size() < 3 || shape[0] * shape[1] != outer) {
    int64_t batch = outer % shape[0] == 0 ? shape[0] : 1;
    int64_t width = norm.inner % shape.back() == 0 ? shape.back() : 1;
    shape = {batch, outer / batch, norm.inner / width, width};
  }
  return emitNorm(c, norm, "InstanceNormalization", shape,
                  runsOf({shape[0], shape[1], norm.inner}, {0, 2}), shape[1]);
}

} // namespace

Edge *writeNorm(Converter &c, Operation *op) {
  Value y = op->getResult(0);
  if (!isa<AddOp, MulOp, DivOp>(op) || !elementOf(y).isF32())
    return nullptr;
  std::optional<Norm> norm =
      isa<AddOp>(op)
          ? inEitherOrder<AddOp>(y,
                                 [&](Value scaled, Value bias) {
                                   std::optional<Norm> found =
                                       c.isKnown(bias) ? scaledNormOf(c, scaled) : std::nullopt;
                                   if (found)
                                     found->bias = bias;
                                   return found;
                                 })
          : scaledNormOf(c, y);
  if (!norm)
    return nullptr;
  Shape shape = c.any(norm->x)->shape;
  bool hasLayerNorm = c.options.opset >= 17;
  if (hasLayerNorm && norm->inner == shape.back())
    if (Edge *layer = emitLayerNorm(c, *norm, shape))
      return layer;
  Edge *instance = emitInstanceNorm(c, *norm, shape);
  return instance || !hasLayerNorm ? instance : emitLayerNorm(c, *norm, shape);
}

Edge *writeSoftmax(Converter &c, Operation *op) {
  if (!isa<DivOp, SubtractOp>(op) ||
      carrierOf(elementOf(op->getResult(0))) != elementOf(op->getResult(0)))
    return nullptr;
  std::optional<Softmax> softmax = Softmax::of(op->getResult(0));
  if (!softmax)
    return nullptr;
  auto &[x, runs, isLogarithm] = *softmax;
  int64_t run = llvm::find(runs.isMarked, true) - runs.isMarked.begin(), axis = run;
  Shape shape = c.any(x)->shape;
  std::optional<Shape> places = graph::rank::runOfEachAxis(runs.sizes, shape);
  if (places && llvm::count(*places, run) == 1)
    axis = llvm::find(*places, run) - places->begin();
  else
    shape = runs.sizes;
  return c.emit(isLogarithm ? "LogSoftmax" : "Softmax", {c.reshape(c[x], shape)}, shape,
                {{"axis", axis}});
}

} // namespace faltung::onnx::writing
