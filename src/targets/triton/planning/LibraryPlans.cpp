#include "targets/triton/planning/LibraryPlans.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"
#include "support/Integers.h"
#include "targets/triton/planning/ConvPlan.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

int64_t spanOf(AxisAttr axis) { return (axis.getWindow() - 1) * axis.getWindowDilation() + 1; }

/// The library pads both ends alike. Any other padding is staged with the input.
void addPlainAxis(LibraryConv &call, AxisAttr axis, size_t index) {
  int64_t padding = axis.getPadding(), room = axis.getInput() + 2 * padding - spanOf(axis);
  if (padding < 0 || room < 0 || room / axis.getStride() + 1 != axis.getOutput()) {
    call.input.before[index] = std::exchange(padding, 0);
    call.input.extents[index] = (axis.getOutput() - 1) * axis.getStride() + spanOf(axis);
  }
  call.stride.push_back(axis.getStride());
  call.padding.push_back(padding);
}

bool addTransposedAxis(LibraryConv &call, SmallVector<int64_t> &extras, AxisAttr axis) {
  int64_t cropped = spanOf(axis) - 1 - axis.getPadding();
  int64_t extra = axis.getOutput() -
                  ((axis.getInput() - 1) * axis.getInputDilation() + spanOf(axis) - 2 * cropped);
  call.stride.push_back(axis.getInputDilation());
  call.padding.push_back(cropped);
  extras.push_back(extra);
  return axis.getStride() == 1 && cropped >= 0 && extra >= 0 && extra < axis.getInputDilation();
}

bool describeWindows(LibraryConv &call, ArrayRef<AxisAttr> axes) {
  size_t first = axes.front().isPointwise() ? 1 : 0;
  if (axes.size() - first > 3)
    return false;
  bool isTransposed = llvm::any_of(axes, [](AxisAttr x) { return x.getInputDilation() > 1; });
  SmallVector<int64_t> extras;
  for (size_t index = first; index < axes.size(); ++index) {
    call.window.push_back(axes[index].getWindow());
    call.dilation.push_back(axes[index].getWindowDilation());
    if (!isTransposed)
      addPlainAxis(call, axes[index], index);
    else if (!addTransposedAxis(call, extras, axes[index]))
      return false;
    call.size.push_back(call.input.extents[index]);
  }
  while (call.window.size() < 2) {
    for (SmallVector<int64_t> *ones : {&call.size, &call.window, &call.stride, &call.dilation})
      ones->push_back(1);
    call.padding.push_back(0);
    extras.push_back(0);
  }
  if (isTransposed)
    call.extra = extras;
  return true;
}

std::optional<LibraryConv::InPlace> findStrides(Region &input) {
  auto read = input.front().getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!read || !costOf(input).isFree())
    return std::nullopt;
  RegionIndices indices(input);
  IndexForm address = indices.getSpace().formOf(indices.addressOf(read));
  // Any stride will do for an axis of one element, but PyTorch tells the format by all of them.
  LibraryConv::InPlace view{rowMajorStrides(indices.getExtents()), address.offset};
  for (auto [stride, extent] : llvm::zip_equal(view.strides, indices.getExtents()))
    stride = extent == 1 ? stride : 0;
  for (const auto &[digit, scale] : address.terms) {
    auto dimension = dyn_cast<AffineDimExpr>(digit.source);
    if (!dimension || dimension.getPosition() >= view.strides.size() || !digit.isWhole() ||
        scale < 0)
      return std::nullopt;
    view.strides[dimension.getPosition()] = scale;
  }
  return view;
}

bool isMinusInfinity(Value value) {
  APFloat number(0.0F);
  return matchPattern(value, m_ConstantFloat(&number)) && number.isNegInfinity();
}

} // namespace

PaddedInput PaddedInput::unpadded(ConvOp conv) {
  GeometryAttr geometry = conv.getGeometry();
  return {geometry.getInputExtents(), SmallVector<int64_t>(geometry.getAxes().size(), 0)};
}

std::optional<LibraryConv> planLibraryCall(ConvOp conv) {
  Type type = conv.getInputType();
  // The libraries follow PyTorch's settings for TF32, whatever the model asks for.
  if (!isa<FloatType>(type) || !roundsItsSums(conv) || (type.isF32() && conv.getKeepsDigits()))
    return std::nullopt;
  ArrayRef<AxisAttr> axes = conv.getGeometry().getAxes();
  LibraryConv call{.input = PaddedInput::unpadded(conv)};
  call.isProduct =
      axes.size() == 1 && axes.front().isPointwise() && (conv.getIsProduct() || !type.isF32());
  if (!call.isProduct && !describeWindows(call, axes))
    return std::nullopt;
  PaddedInput unpadded = PaddedInput::unpadded(conv);
  if (call.input.extents == unpadded.extents && call.input.before == unpadded.before)
    call.inPlace = findStrides(conv.getInput());
  return call;
}

std::optional<LibraryAttention> planLibraryCall(AttentionOp attention) {
  Block &score = attention.getScore().front();
  Type type = attention.getType().getElementType();
  LibraryAttention call;
  Value value = score.getArguments().back();
  while (value.hasOneUse() && !isa<YieldOp>(*value.user_begin())) {
    Operation *op = *value.user_begin();
    auto select = dyn_cast<arith::SelectOp>(op);
    APFloat number(0.0F);
    if (isa<arith::MulFOp, arith::DivFOp>(op) &&
        matchPattern(op->getOperand(1), m_ConstantFloat(&number)))
      call.scale *= std::pow(number.convertToDouble(), isa<arith::MulFOp>(op) ? 1 : -1);
    else if (isa<arith::AddFOp>(op) || (select && llvm::any_of(op->getOperands(), isMinusInfinity)))
      call.hasMask = true;
    else
      return std::nullopt;
    value = op->getResult(0);
  }
  // The mask has the type of the queries, and a query that sees no key gives zeros.
  bool fitsType = readsOnly(attention.getScore(), [&](Value tensor) {
    Type element = getElementTypeOrSelf(tensor);
    return type.isF32() || element == type || !isa<FloatType>(element);
  });
  if (!value.hasOneUse() || !(call.scale > 0 && std::isfinite(call.scale)) ||
      (call.hasMask && !(attention.getZeroesMaskedRows() && fitsType)))
    return std::nullopt;
  return call;
}

} // namespace faltung::triton
