// Convolutions and matrix products.
#include "graph/axes/Rules.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// A result has the batch dimensions, then the left operand's free ones, then the right one's.
Passages throughProduct(Operation *op, Axis axis, DotDimensionNumbersAttr numbers) {
  ArrayRef<int64_t> leftBatch = numbers.getLhsBatchingDimensions();
  ArrayRef<int64_t> rightBatch = numbers.getRhsBatchingDimensions();
  int64_t free = axis.dimension - std::ssize(leftBatch);
  if (free < 0)
    return {alongEach(op, axis, {leftBatch[axis.dimension], rightBatch[axis.dimension]})};
  Shape left = otherAxes(op->getOperand(0), leftBatch, numbers.getLhsContractingDimensions());
  if (free < std::ssize(left))
    return {alongEach(op, axis, {left[free], whole})};
  Shape right = otherAxes(op->getOperand(1), rightBatch, numbers.getRhsContractingDimensions());
  return {alongEach(op, axis, {whole, right[free - std::ssize(left)]})};
}

Passages throughDotGeneral(DotGeneralOp op, Axis axis) {
  return throughProduct(op, axis, op.getDotDimensionNumbers());
}

Passages throughDot(DotOp op, Axis axis) {
  int64_t last = op.getLhs().getType().getRank() - 1;
  return throughProduct(op, axis,
                        DotDimensionNumbersAttr::get(op.getContext(), {}, {}, {last}, {0}));
}

/// Each group of output features reads its own share of the input's features, or of its batch.
Passage alongFeatures(ConvolutionOp op, const Convolution &conv, Axis axis) {
  Passage passage = alongEach(op, axis, {whole, conv.filter.outputFeature});
  int64_t groups = conv.featureGroups * conv.batchGroups;
  if (groups == 1)
    return passage;
  Axis shared{conv.featureGroups > 1 ? conv.input.feature : conv.input.batch};
  int64_t length = shared.lengthIn(op.getLhs());
  passage.operands.front() = Reach{.axis = shared,
                                   .length = length,
                                   .window = {.size = length / groups, .stride = length / groups},
                                   .sharers = shapeOf(op)[axis.dimension] / groups};
  passage.isSeparable = false;
  return passage;
}

Passages throughConvolution(ConvolutionOp op, Axis axis) {
  Convolution conv = Convolution::of(op);
  if (std::optional<int64_t> spatial = indexOf(conv.output.spatial, axis.dimension))
    return {alongEach(op, axis, {conv.input.spatial[*spatial], whole}, conv.window[*spatial])};
  if (axis.dimension == conv.output.feature)
    return {alongFeatures(op, conv, axis)};
  Passage passage = alongEach(op, axis, {conv.input.batch, whole});
  passage.operands.front()->axis.runs *= conv.batchGroups;
  passage.operands.front()->length /= conv.batchGroups;
  return {passage};
}

/// Groups must be of one size, so a range that cuts into some of several is filled up for a while.
Value buildGroups(const Convolution &conv, const Piece &piece) {
  int64_t perGroup = piece.passage.operands.front()->sharers;
  Range groups{piece.range.begin / perGroup, divideUp(piece.range.end, perGroup)};
  Piece filled = piece;
  if (groups.size() > 1)
    filled.range = {groups.begin * perGroup, groups.end * perGroup};
  int64_t before = piece.range.begin - filled.range.begin;
  filled.operands[1] = piece.b.padAxis(piece.operands[1], conv.filter.outputFeature, before,
                                       filled.range.end - piece.range.end);
  auto copy = cast<ConvolutionOp>(filled.clone());
  if (conv.featureGroups > 1)
    copy.setFeatureGroupCount(groups.size());
  else
    copy.setBatchGroupCount(groups.size());
  return piece.b.sliceAxis(copy, piece.dimension(), before, piece.range.size());
}

Piece::Results buildConvolution(ConvolutionOp op, const Piece &piece) {
  if (piece.passage.isSeparable)
    return piece.clone()->getResults();
  Convolution conv = Convolution::of(op);
  std::optional<int64_t> spatial = indexOf(conv.output.spatial, piece.dimension());
  if (!spatial)
    return {buildGroups(conv, piece)};
  conv.window[*spatial] = piece.window();
  auto copy = cast<ConvolutionOp>(piece.clone());
  copy.setPaddingAttr(WindowAttributes::of(op.getContext(), conv.window).padding);
  return {copy};
}

} // namespace

void addContractionRules(Rules &rules) {
  rules.add(throughDotGeneral);
  rules.add(throughDot);
  rules.add(throughConvolution, buildConvolution);
}

} // namespace faltung::graph
