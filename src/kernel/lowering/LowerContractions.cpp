// Convolutions and matrix products, all of which become `kernel.conv`.
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"
#include "kernel/lowering/LowerAttention.h"
#include "stablehlo/Convolution.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// A contraction in the terms of `kernel.conv`. The lists have an index for each axis of a tensor.
struct Contraction {
  SmallVector<AxisAttr> axes;
  int64_t groups = 1, inputChannels = 1, outputChannels = 1;
  SmallVector<AffineExpr> input;  ///< of (x..., group, input channel)
  SmallVector<AffineExpr> filter; ///< of (tap..., group, input channel, output channel)
  SmallVector<AffineExpr> result; ///< of (y..., group, output channel)
};

/// Integers wrap, so no more bits are summed than the result keeps.
Type sumTypeOf(Operation *op) {
  Builder b(op);
  Type result = getElementTypeOrSelf(op->getResult(0));
  std::array types = {getElementTypeOrSelf(op->getOperand(0)),
                      getElementTypeOrSelf(op->getOperand(1)), result};
  if (llvm::any_of(types, llvm::IsaPred<FloatType>))
    return llvm::any_of(types, llvm::IsaPred<Float64Type>) ? b.getF64Type() : b.getF32Type();
  return result.isInteger(64) ? b.getI64Type() : b.getI32Type();
}

bool isUnsigned(Value tensor) {
  Type type = getElementTypeOrSelf(tensor);
  return type.isUnsignedInteger() || type.isInteger(1);
}

bool asksForPrecision(Operation *op) {
  auto precisions = op->getAttrOfType<ArrayAttr>("precision_config");
  auto isRaised = [](stablehlo::PrecisionAttr precision) {
    return precision.getValue() != stablehlo::Precision::DEFAULT;
  };
  return op->hasAttr("algorithm") ||
         (precisions && llvm::any_of(precisions.getAsRange<stablehlo::PrecisionAttr>(), isRaised));
}

Value createConv(Lowering &lowering, Operation *op, const Contraction &contraction) {
  ScalarBuilder &b = lowering.builder;
  Type sumType = sumTypeOf(op);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto geometry = GeometryAttr::get(b.getContext(), contraction.groups, contraction.inputChannels,
                                    contraction.outputChannels, contraction.axes);
  auto resultMap =
      AffineMap::get(contraction.axes.size() + 2, 0, contraction.result, b.getContext());
  auto input = [&](ValueRange indices) {
    return lowering.read(op->getOperand(0),
                         applyIndices(b, b.getLoc(), contraction.input, indices));
  };
  auto filter = [&](ValueRange indices) {
    return lowering.read(op->getOperand(1),
                         applyIndices(b, b.getLoc(), contraction.filter, indices));
  };
  auto output = [&](ValueRange arguments) {
    return convertScalar(b, arguments.back(), sumType, type.getElementType());
  };
  auto conv = ConvOp::create(b, cast<RankedTensorType>(toSignless(type)), geometry, sumType,
                             resultMap, lowering.inRegion(input), lowering.inRegion(filter),
                             lowering.inRegion(output));
  conv.setUnsignedInput(isUnsigned(op->getOperand(0)));
  conv.setUnsignedFilter(isUnsigned(op->getOperand(1)));
  conv.setIsProduct(!isa<stablehlo::ConvolutionOp>(op));
  conv.setKeepsDigits(asksForPrecision(op));
  return conv.getResult();
}

bool sumsNothing(Operation *op) { return llvm::any_of(op->getOperands(), isEmpty); }

Value lowerConvolution(Lowering &lowering, stablehlo::ConvolutionOp op) {
  if (sumsNothing(op))
    return lowering.zeros(op.getType());
  ScalarBuilder &b = lowering.builder;
  auto conv = stablehlo::Convolution::of(op);
  ArrayRef<int64_t> inputShape = shapeOf(op.getLhs()), resultShape = shapeOf(op);

  Contraction c;
  c.groups = conv.featureGroups * conv.batchGroups;
  c.inputChannels = shapeOf(op.getRhs())[conv.filter.inputFeature];
  c.outputChannels = resultShape[conv.output.feature] / c.groups;
  c.input.resize(resultShape.size());
  c.filter = c.result = c.input;

  int64_t batch = resultShape[conv.output.batch];
  c.axes.push_back(AxisAttr::get(b.getContext(), batch));
  for (auto [position, axis] : llvm::enumerate(conv.window)) {
    int64_t from = conv.input.spatial[position], to = conv.output.spatial[position];
    c.axes.push_back(AxisAttr::get(b.getContext(), inputShape[from], resultShape[to], axis.size,
                                   axis.stride, axis.padLow, axis.inputDilation,
                                   axis.windowDilation));
    AffineExpr index = b.dim(position + 1);
    c.input[from] = c.result[to] = index;
    c.filter[conv.filter.spatial[position]] = axis.reversed ? axis.size - 1 - index : index;
  }

  const size_t rank = c.axes.size();
  auto inGroup = [&](AffineExpr index, int64_t groups, int64_t size) {
    return groups == 1 ? index : b.dim(rank) * size + index;
  };
  c.input[conv.input.batch] = inGroup(b.dim(0), conv.batchGroups, batch);
  c.input[conv.input.feature] = inGroup(b.dim(rank + 1), conv.featureGroups, c.inputChannels);
  c.filter[conv.filter.inputFeature] = b.dim(rank + 1);
  c.filter[conv.filter.outputFeature] = inGroup(b.dim(rank + 2), c.groups, c.outputChannels);
  c.result[conv.output.batch] = b.dim(0);
  c.result[conv.output.feature] = inGroup(b.dim(rank + 1), c.groups, c.outputChannels);
  return createConv(lowering, op, c);
}

/// The axes of one operand of a matrix product, by their part in it.
struct Factor {
  Factor(Value tensor, ArrayRef<int64_t> batch, ArrayRef<int64_t> summed)
      : shape(shapeOf(tensor)), batch(batch), summed(summed), indices(shape.size()) {
    for (int64_t axis : llvm::seq<int64_t>(static_cast<int64_t>(shape.size())))
      if (!llvm::is_contained(batch, axis) && !llvm::is_contained(summed, axis))
        free.push_back(axis);
  }

  SmallVector<int64_t> sizesOf(ArrayRef<int64_t> axes) const {
    return llvm::map_to_vector(axes, [&](int64_t axis) { return shape[axis]; });
  }

  /// Lets `position` run through `axes` in row-major order, and gives its extent.
  int64_t spread(AffineExpr position, ArrayRef<int64_t> axes) {
    SmallVector<int64_t> sizes = sizesOf(axes);
    for (auto [axis, index] : llvm::zip_equal(axes, delinearize(position, sizes)))
      indices[axis] = index;
    return ShapedType::getNumElements(sizes);
  }

  ArrayRef<int64_t> shape;
  SmallVector<int64_t> batch, summed, free;
  SmallVector<AffineExpr> indices;
};

Value lowerProduct(Lowering &lowering, Operation *op, Factor lhs, Factor rhs) {
  if (sumsNothing(op))
    return lowering.zeros(op->getResult(0).getType());
  ScalarBuilder &b = lowering.builder;
  const size_t rank = std::max<size_t>(lhs.free.size(), 1);
  AffineExpr group = b.dim(rank), channel = b.dim(rank + 1);

  Contraction c;
  c.groups = lhs.spread(group, lhs.batch);
  c.inputChannels = lhs.spread(channel, lhs.summed);
  rhs.spread(group, rhs.batch);
  rhs.spread(channel, rhs.summed);
  c.outputChannels = rhs.spread(b.dim(rank + 2), rhs.free);

  c.result = delinearize(group, lhs.sizesOf(lhs.batch));
  for (auto [position, axis] : llvm::enumerate(lhs.free)) {
    c.axes.push_back(AxisAttr::get(b.getContext(), lhs.shape[axis]));
    lhs.indices[axis] = b.dim(position);
    c.result.push_back(b.dim(position));
  }
  if (c.axes.empty())
    c.axes.push_back(AxisAttr::get(b.getContext(), 1));
  c.result.append(delinearize(channel, rhs.sizesOf(rhs.free)));
  c.input = lhs.indices;
  c.filter = rhs.indices;
  return createConv(lowering, op, c);
}

Value lowerDotGeneral(Lowering &lowering, stablehlo::DotGeneralOp op) {
  if (std::optional<Attention> attention = matchAttention(op, lowering.policy))
    return lowerAttention(lowering, op, *attention);
  stablehlo::DotDimensionNumbersAttr axes = op.getDotDimensionNumbers();
  return lowerProduct(
      lowering, op,
      {op.getLhs(), axes.getLhsBatchingDimensions(), axes.getLhsContractingDimensions()},
      {op.getRhs(), axes.getRhsBatchingDimensions(), axes.getRhsContractingDimensions()});
}

Value lowerDot(Lowering &lowering, stablehlo::DotOp op) {
  return lowerProduct(lowering, op, {op.getLhs(), {}, {op.getLhs().getType().getRank() - 1}},
                      {op.getRhs(), {}, {0}});
}

} // namespace

void addContractionRules(Rules &rules) {
  rules.add(lowerConvolution);
  rules.add(lowerDot);
  rules.add(lowerDotGeneral);
}

} // namespace faltung::kernel
