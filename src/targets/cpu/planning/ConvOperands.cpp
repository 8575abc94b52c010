#include "targets/cpu/planning/ConvOperands.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/LoopOrder.h"
#include "kernel/indexing/RegionIndices.h"
#include "targets/cpu/ir/ConvPlan.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// The index along which the kernel's vectors go.
unsigned channelIndexOf(GeometryAttr geometry) {
  return geometry.getAxes().size() + (geometry.isDepthwise() ? 0 : 1);
}

MemoryOrder orderOf(GeometryAttr geometry, function_ref<bool(unsigned index)> isContiguous) {
  if (isContiguous(channelIndexOf(geometry)))
    return MemoryOrder::ChannelsLast;
  return isContiguous(geometry.getAxes().size() - 1) ? MemoryOrder::PositionsLast
                                                     : MemoryOrder::Other;
}

bool staysInside(AxisAttr axis) {
  return axis.getInputDilation() == 1 && axis.getPadding() <= 0 && findOverhang(axis) == 0;
}

/// Whether the region sees no difference between an even index and the next.
bool givesPairs(Region &region, unsigned index) {
  RegionIndices indices(region);
  IndexSpace &space = indices.getSpace();
  auto isAlike = [&](Value operand) {
    if (!operand.getType().isIndex())
      return true;
    AffineExpr expr = indices.exprOf(operand), position = space.dimension(index);
    AffineExpr even = position.floorDiv(2) * 2;
    return space.simplify(expr.replace(position, even)) ==
           space.simplify(expr.replace(position, even + 1));
  };
  auto visit = [&](Operation *op) {
    return isa<affine::AffineApplyOp>(op) || llvm::all_of(op->getOperands(), isAlike)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !region.walk(visit).wasInterrupted();
}

} // namespace

MemoryOrder findInputOrder(ConvOp conv) {
  SmallVector<IndexLoop> loops = findLoops(conv.getInput());
  return orderOf(conv.getGeometry(), [&](unsigned index) {
    return llvm::any_of(loops, [&](const IndexLoop &loop) {
      return loop.index == index && loop.scale == 1 && loop.readStride == 1;
    });
  });
}

MemoryOrder findResultOrder(ConvOp conv) {
  IndexSpace space(conv.getContext(), conv.getGeometry().getOutputExtents());
  IndexForm address = space.formOf(conv.getResultAddress());
  return orderOf(conv.getGeometry(), [&](unsigned index) {
    return llvm::any_of(address.terms, [&](const IndexForm::Term &term) {
      return term.digit.source == space.dimension(index) && term.digit.divisor == 1 &&
             term.scale == 1;
    });
  });
}

bool isPointwise(GeometryAttr geometry) {
  return llvm::all_of(geometry.getAxes(),
                      [](AxisAttr axis) { return axis.getWindow() == 1 && staysInside(axis); });
}

Type findHalfType(ConvOp conv) {
  Type type = conv.getFilter().empty() ? getElementTypeOrSelf(conv.getPacked())
                                       : conv.getFilter().front().back().getOperand(0).getType();
  return isHalfFloat(type) && conv.getSumType().isF32() ? type : nullptr;
}

bool canPairChannels(ConvOp conv) {
  return isa_and_present<BFloat16Type>(findHalfType(conv)) && conv.getInputType().isBF16() &&
         conv.getGeometry().getInputChannels() % 2 == 0;
}

bool hasPlainInput(ConvOp conv) {
  ArrayRef<AxisAttr> axes = conv.getGeometry().getAxes();
  Value element = conv.getInput().front().getTerminator()->getOperand(0);
  auto read = element.getDefiningOp<tensor::ExtractOp>();
  if (!read || (read.getType() != conv.getSumType() && !canPairChannels(conv)) ||
      !llvm::all_of(axes, staysInside))
    return false;

  RegionIndices indices(conv.getInput());
  IndexForm address = indices.getSpace().formOf(indices.addressOf(read));
  SmallVector<int64_t> strides(indices.getExtents().size());
  for (const auto &[digit, scale] : address.terms) {
    if (isFixed(indices, digit))
      continue;
    auto index = dyn_cast<AffineDimExpr>(digit.source);
    if (!index || !digit.isWhole() || index.getPosition() >= strides.size())
      return false;
    strides[index.getPosition()] = scale;
  }
  return strides.back() == 1;
}

bool hasPlainFilter(Region &region, GeometryAttr geometry) {
  auto read = region.front().getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!read || !isa<Float32Type, Float16Type, BFloat16Type>(read.getType()))
    return false;
  RegionIndices indices(region);
  SmallVector<int64_t> strides(indices.getExtents().size());
  for (const auto &[digit, scale] : indices.getSpace().formOf(indices.addressOf(read)).terms) {
    auto index = dyn_cast<AffineDimExpr>(digit.source);
    if (!index || !digit.isWhole() || index.getPosition() >= strides.size())
      return false;
    strides[index.getPosition()] = scale;
  }
  int64_t window = 1;
  for (size_t axis = geometry.getAxes().size(); axis-- > 0;) {
    int64_t taps = geometry.getAxes()[axis].getWindow();
    if (taps > 1 && strides[axis] != window)
      return false;
    window *= taps;
  }
  return strides.end()[-2] == window;
}

SmallVector<int64_t, 4> findPatterns(ConvOp conv) {
  SmallVector<int64_t, 4> patterns;
  for (AxisAttr axis : conv.getGeometry().getAxes()) {
    bool isPlain = axis.getWindow() > 1 && axis.getStride() == 1 && axis.getInputDilation() == 1 &&
                   axis.getWindowDilation() == 1;
    if (isPlain && axis.getInput() == 2 && axis.getOutput() == 2 && axis.getWindow() == 3 &&
        axis.getPadding() == 1)
      patterns.push_back(PaddedPair);
    else if (isPlain && axis.getInput() % 2 == 0 && axis.getPadding() % 2 != 0 &&
             givesPairs(conv.getInput(), patterns.size()))
      patterns.push_back(EqualPairs);
    else
      patterns.push_back(NoPattern);
  }
  if (llvm::all_of(patterns, [](int64_t pattern) { return pattern == NoPattern; }))
    patterns.clear();
  return patterns;
}

int64_t findOverhang(AxisAttr axis) {
  int64_t last = (axis.getOutput() - 1) * axis.getStride() +
                 (axis.getWindow() - 1) * axis.getWindowDilation() - axis.getPadding();
  return std::max<int64_t>(last - (axis.getInput() - 1) * axis.getInputDilation(), 0);
}

} // namespace faltung::cpu
