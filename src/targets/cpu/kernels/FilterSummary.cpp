#include "targets/cpu/kernels/FilterSummary.h"

#include "targets/cpu/kernels/Generators.h"

#include "mlir/IR/TypeUtilities.h"

#include <bit>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// With inputs below `largestInput` of WinogradGuard.cpp, this leaves a factor of 2^48 for the
/// transforms and the length of the sum.
constexpr float largestWeight = 0x1p24F;

Value asIntegers(KernelBuilder &kernel, Value floats) {
  auto type = cast<VectorType>(floats.getType());
  return kernel.create<arith::BitcastOp>(type.clone(kernel.builder.getI32Type()), floats);
}

Value splat(KernelBuilder &kernel, int32_t bits, int64_t lanes) {
  return kernel.spread(kernel.create<arith::ConstantIntOp>(bits, 32), lanes);
}

/// Makes the `magnitudeBits` of a subnormal number those of infinity.
Value raiseSubnormals(KernelBuilder &kernel, Value bits) {
  int64_t lanes = cast<VectorType>(bits.getType()).getNumElements();
  // Zero wraps around.
  Value isSubnormal = kernel.create<arith::CmpIOp>(
      arith::CmpIPredicate::ult, kernel.create<arith::SubIOp>(bits, splat(kernel, 1, lanes)),
      splat(kernel, std::bit_cast<int32_t>(std::numeric_limits<float>::min()) - 1, lanes));
  return kernel.create<arith::SelectOp>(
      isSubnormal, splat(kernel, std::bit_cast<int32_t>(INFINITY), lanes), bits);
}

/// A panel's summary is a row of largest magnitudes, then a row that is zero for whole numbers.
Index summaryAt(const ConvLayout &layout, Index filter, Index panel, Index block, int64_t row) {
  return (((filter * layout.allPanels + panel) * layout.summaryBlocks + block) * 2 + row) *
             layout.plan.columns +
         layout.summaryOffset;
}

} // namespace

Value magnitudeBits(KernelBuilder &kernel, Value value) {
  int64_t lanes = cast<VectorType>(value.getType()).getNumElements();
  return kernel.create<arith::AndIOp>(asIntegers(kernel, value), splat(kernel, INT32_MAX, lanes));
}

Value fractionBitsOf(KernelBuilder &kernel, Value value) {
  // Adding this rounds a small number to a whole one.
  Value rounder =
      kernel.spread(kernel.create<arith::ConstantOp>(kernel.builder.getF32FloatAttr(0x1.8p23F)),
                    cast<VectorType>(value.getType()).getNumElements());
  Value whole = kernel.create<arith::SubFOp>(kernel.create<arith::AddFOp>(value, rounder), rounder);
  return magnitudeBits(kernel, kernel.create<arith::SubFOp>(value, whole));
}

void emitFilterSummary(KernelBuilder &kernel, const ConvLayout &layout, Value packed,
                       const StridedView &plain, Index filter, Index panel, Index block) {
  const ConvPlan &plan = layout.plan;
  Lanes all = kernel.allLanes(plan.lanes);
  Type floats = VectorType::get({plan.lanes}, kernel.builder.getF32Type());
  Index first = block * layout.summaryBlock;
  Index channels = kernel.minimum(layout.inputChannels - first, layout.summaryBlock);
  kernel.loop(plan.columns / plan.lanes, [&](Index vector) {
    Index column = vector * plan.lanes + all.index;
    auto include = [&](ArrayRef<Index> row, ValueRange largest) -> Values {
      Value weight =
          kernel.load(plain.buffer, plain.offset + row.front() * plan.columns + column, all);
      return {kernel.create<arith::MaxSIOp>(largest[0], magnitudeBits(kernel, weight)),
              kernel.create<arith::MaxSIOp>(largest[1], fractionBitsOf(kernel, weight))};
    };
    Values rows = kernel.fold(channels * (layout.plainRow / plan.columns),
                              Values(2, splat(kernel, 0, plan.lanes)), include);
    for (int64_t row : {0, 1})
      kernel.store(kernel.create<arith::BitcastOp>(floats, rows[row]), packed,
                   summaryAt(layout, filter, panel, block, row) + column, all);
  });
}

Value emitFilterCheck(KernelBuilder &kernel, const ConvLayout &layout, Value packed, Index filter,
                      Index firstPanel, Index panels) {
  const ConvPlan &plan = layout.plan;
  Lanes all = kernel.allLanes(plan.lanes);
  Value zeros = splat(kernel, 0, plan.lanes);
  // A channel of whole numbers must be all zero.
  auto findExcess = [&](ArrayRef<Index> at, ValueRange excess) -> Values {
    auto include = [&](ArrayRef<Index> block, ValueRange known) {
      Values rows(known);
      for (int64_t row : {0, 1}) {
        Index start = summaryAt(layout, filter, firstPanel + at[0], block.front(), row);
        Value floats = kernel.load(packed, start + at[1] * plan.lanes + all.index, all);
        rows[row] = kernel.create<arith::MaxSIOp>(rows[row], asIntegers(kernel, floats));
      }
      return rows;
    };
    Values rows = kernel.fold(kernel.constant(layout.summaryBlocks), Values(2, zeros), include);
    Value allowed = kernel.create<arith::SelectOp>(
        kernel.create<arith::CmpIOp>(arith::CmpIPredicate::eq, rows[1], zeros), zeros,
        splat(kernel, std::bit_cast<int32_t>(largestWeight), plan.lanes));
    return {kernel.create<arith::MaxSIOp>(excess.front(),
                                          kernel.create<arith::SubIOp>(rows[0], allowed))};
  };
  Values excess =
      kernel.fold({panels, kernel.constant(plan.columns / plan.lanes)}, zeros, findExcess);
  return kernel.create<arith::CmpIOp>(
      arith::CmpIPredicate::eq, combineLanes(kernel, arith::AtomicRMWKind::maxs, excess.front()),
      splat(kernel, 0, 1));
}

void emitPanelSummary(KernelBuilder &kernel, const ConvLayout &layout, Value packed, Index panel) {
  Lanes all = kernel.allLanes(layout.plan.lanes);
  Type f32 = kernel.builder.getF32Type(), type = getElementTypeOrSelf(packed);
  auto include = [&](ArrayRef<Index> vector, ValueRange largest) -> Values {
    Index at = panel * layout.panelElements + vector.front() * all.count + all.index;
    Value weights = kernel.convertFactor(kernel.load(packed, at, all), f32, /*isUnsigned=*/false);
    Value bits = magnitudeBits(kernel, weights);
    return {kernel.create<arith::MaxSIOp>(
        largest.front(), layout.plan.pairsChannels ? raiseSubnormals(kernel, bits) : bits)};
  };
  Values largest = kernel.fold(kernel.constant(layout.panelElements / all.count),
                               splat(kernel, 0, all.count), include);
  Value bits = combineLanes(kernel, arith::AtomicRMWKind::maxs, largest.front());
  Value weight = kernel.create<arith::BitcastOp>(f32, bits);
  kernel.store(type == f32 ? weight : kernel.create<arith::TruncFOp>(type, weight), packed,
               panel + layout.packedElements, kernel.allLanes(1));
}

Value emitSlabCheck(KernelBuilder &kernel, const ConvLayout &layout, Value packed, Index slab) {
  Value infinity = kernel.create<arith::ConstantOp>(
      kernel.builder.getFloatAttr(getElementTypeOrSelf(packed), INFINITY));
  auto include = [&](ArrayRef<Index> panel, ValueRange known) -> Values {
    Value largest = kernel.load(
        packed, slab * layout.panels + panel.front() + layout.packedElements, kernel.allLanes(1));
    return {kernel.create<arith::AndIOp>(
        known.front(), kernel.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, largest, infinity))};
  };
  return kernel
      .fold(kernel.constant(layout.panels), {kernel.create<arith::ConstantIntOp>(1, 1)}, include)
      .front();
}

} // namespace faltung::cpu
