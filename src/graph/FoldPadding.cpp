#include "graph/FoldPadding.h"

#include "stablehlo/Convolution.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// -0.0 counts, since a sum starts from +0.0 and so never shows the sign of a zero term.
bool isZero(Value scalar) {
  Type element = getElementTypeOrSelf(scalar);
  auto real = dyn_cast<FloatType>(element);
  if (real ? !APFloat::semanticsHasZero(real.getFloatSemantics()) : !element.isInteger())
    return false;
  // JAX converts an integer zero.
  if (auto convert = scalar.getDefiningOp<ConvertOp>())
    return isZero(convert.getOperand());
  Attribute value = splatOf(scalar);
  return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
}

/// A convolution multiplies its padding by the weights, but skips the holes of a dilated input and
/// an input without elements. An infinite weight shows the difference, so no zero may change sides.
bool canFold(PadOp pad, const Convolution &conv) {
  if (!hasStaticShapes(pad) || tensorTypeOf(pad.getOperand()).getNumElements() == 0 ||
      !isZero(pad.getPaddingValue()) ||
      llvm::any_of(conv.window, [](const WindowAxis &axis) { return axis.inputDilation != 1; }))
    return false;
  return llvm::all_of(llvm::seq(pad.getType().getRank()), [&](int64_t axis) {
    auto [least, most] = std::minmax(pad.getEdgePaddingLow()[axis], pad.getEdgePaddingHigh()[axis]);
    // What a negative amount has removed would come back under the convolution's own padding.
    return least >= 0 && pad.getInteriorPadding()[axis] == 0 &&
           (most == 0 || llvm::is_contained(conv.input.spatial, axis));
  });
}

void foldPadsInto(ConvolutionOp op) {
  while (auto pad = op.getLhs().getDefiningOp<PadOp>()) {
    Convolution conv = Convolution::of(op);
    if (!canFold(pad, conv))
      return;
    for (auto [sliding, axis] : llvm::zip_equal(conv.window, conv.input.spatial)) {
      sliding.padLow += pad.getEdgePaddingLow()[axis];
      sliding.padHigh += pad.getEdgePaddingHigh()[axis];
    }
    op.setPaddingAttr(WindowAttributes::of(op.getContext(), conv.window).padding);
    op.getLhsMutable().assign(pad.getOperand());
  }
}

} // namespace

LogicalResult foldPadding(ModuleOp module) {
  module.walk(foldPadsInto);
  return success();
}

} // namespace faltung::graph
