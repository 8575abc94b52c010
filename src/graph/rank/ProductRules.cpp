// Convolutions and matrix products.
#include "graph/rank/Limiter.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// Row-major parts, but for `axis`, which has the sizes and strides of `inner`.
Layout layoutWith(Sizes shape, int64_t axis, const Parts &inner) {
  Parts parts;
  for (auto [other, size] : llvm::enumerate(shape))
    if (int64_t(other) != axis)
      parts.push_back({int64_t(other), size});
    else
      for (const Part &part : inner)
        parts.push_back({axis, part.size, part.stride});
  return layoutOf(parts, shape);
}

/// The factors of the batch keep the order that they have.
void convertConvolution(Limiter &limiter, ConvolutionOp op) {
  Convolution layer = Convolution::of(op);
  View view = limiter.viewOf(op.getLhs());
  Parts batch = limiter.partsOf(view);
  llvm::erase_if(batch, [&](const Part &part) { return part.axis != layer.input.batch; });
  if (layer.batchGroups > 1)
    batch = {{0, view.shape[layer.input.batch]}};
  Value input = limiter.hold(view, layoutWith(view.shape, layer.input.batch, batch), view.shape,
                             /*isForLayer=*/true);
  Value holder = limiter.copy(op, {input, limiter.plain(op.getRhs())})->getResult(0);
  View result = limiter.rowMajorView(op, holder);
  if (layer.batchGroups == 1)
    result.layout = layoutWith(result.shape, layer.output.batch, batch);
  limiter.bind(op, result);
}

/// The operand with its groups of axes in turn, each group as one axis.
Value holdGroups(Limiter &limiter, Value x, ArrayRef<Sizes> groups) {
  Parts parts;
  Shape shape;
  for (Sizes axes : groups) {
    shape.push_back(1);
    for (int64_t axis : axes) {
      parts.push_back({axis, shapeOf(x)[axis]});
      shape.back() *= parts.back().size;
    }
  }
  return limiter.hold(limiter.viewOf(x), layoutOf(parts, shapeOf(x)), shape);
}

/// A layer on the channels of frames that lie channels first.
bool convertToPointwise(Limiter &limiter, DotGeneralOp op) {
  DotDimensionNumbersAttr axes = op.getDotDimensionNumbers();
  View view = limiter.viewOf(op.getLhs());
  Shape home(view.home());
  Type element = tensorTypeOf(op.getLhs()).getElementType();
  std::optional<Parts> parts = partsOf(view.layout, view.shape);
  if (!axes.getLhsBatchingDimensions().empty() || axes.getLhsContractingDimensions().size() != 1 ||
      !parts || view.isWeight || !limiter.viewOf(op.getRhs()).isWeight || hasSpread(view.layout) ||
      !isa<FloatType>(element) || element != tensorTypeOf(op.getRhs()).getElementType() ||
      !llvm::is_contained(limiter.limit.pointwiseRanks, std::ssize(home)))
    return false;
  int64_t summed = axes.getLhsContractingDimensions().front();
  size_t place = placeOf(*parts, summed);
  if (countParts(*parts, summed) != 1 || countBefore(*parts, place) != home[0] ||
      view.shape[summed] != home[1] || place + 1 == parts->size() ||
      view.layout == rowMajor(view.shape))
    return false;

  Sizes rightSummed = axes.getRhsContractingDimensions();
  Value filter =
      holdGroups(limiter, op.getRhs(), {otherAxes(op.getRhs(), rightSummed), rightSummed});
  int64_t rank = std::ssize(home) - 2;
  Convolution layer{.input = ActivationLayout::channelsFirst(rank),
                    .filter = FilterLayout::channelsFirst(rank),
                    .output = ActivationLayout::channelsFirst(rank),
                    .window = Window(rank),
                    .precision = op.getPrecisionConfigAttr()};
  Value holder =
      layer.create(limiter.b, view.holder, limiter.b.reshapeAxes(filter, 2, 0, Shape(rank, 1)),
                   tensorTypeOf(op).getElementType());

  Shape shape(shapeOf(op));
  Parts result;
  for (Part part : *parts)
    if (part.axis != summed)
      result.push_back({part.axis - int64_t(part.axis > summed), part.size, part.stride});
    else
      for (int64_t axis : llvm::seq<int64_t>(view.shape.size() - 1, shape.size()))
        result.push_back({axis, shape[axis]});
  limiter.bind(op, {shape, holder, layoutOf(result, shape)});
  return true;
}

void convertToMatrices(Limiter &limiter, DotGeneralOp op) {
  DotDimensionNumbersAttr axes = op.getDotDimensionNumbers();
  Sizes leftBatch = axes.getLhsBatchingDimensions(),
        leftSummed = axes.getLhsContractingDimensions();
  Sizes rightBatch = axes.getRhsBatchingDimensions(),
        rightSummed = axes.getRhsContractingDimensions();
  Value left = holdGroups(limiter, op.getLhs(),
                          {leftBatch, otherAxes(op.getLhs(), leftBatch, leftSummed), leftSummed});
  Value right =
      holdGroups(limiter, op.getRhs(),
                 {rightBatch, rightSummed, otherAxes(op.getRhs(), rightBatch, rightSummed)});
  Shape shape{shapeOf(left)[0], shapeOf(left)[1], shapeOf(right)[2]};
  auto product = cast<DotGeneralOp>(limiter.copy(op, {left, right}, shape));
  product.setDotDimensionNumbersAttr(
      DotDimensionNumbersAttr::get(op.getContext(), {0}, {0}, {2}, {1}));
  limiter.bind(op, limiter.rowMajorView(op, product));
}

} // namespace

bool convertProduct(Limiter &limiter, Operation *op) {
  if (auto convolution = dyn_cast<ConvolutionOp>(op); convolution && limiter.fits(op)) {
    convertConvolution(limiter, convolution);
    return true;
  }
  auto product = dyn_cast<DotGeneralOp>(op);
  if (!product)
    return false;
  if (convertToPointwise(limiter, product))
    return true;
  if (limiter.fits(op))
    return false;
  convertToMatrices(limiter, product);
  return true;
}

} // namespace faltung::graph::rank
