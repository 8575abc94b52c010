#include "targets/cpu/kernels/Taps.h"

#include <numeric>

using namespace mlir;

namespace faltung::cpu {
namespace {

int64_t modularInverse(int64_t value, int64_t modulus) {
  int64_t inverse = 1;
  for (int64_t other = 0, rest = modulus; rest != 0;) {
    int64_t quotient = value / rest;
    value = std::exchange(rest, value - quotient * rest);
    inverse = std::exchange(other, inverse - quotient * other);
  }
  return llvm::mod(inverse, modulus);
}

} // namespace

Taps::Taps(const ConvTask &task, ArrayRef<Index> phases) : task(task), kernel(task.kernel) {
  for (auto [axis, phase] : llvm::zip(task.layout.axes, phases))
    ranges.push_back(findRange(axis, phase));
}

/// Solves `phase * stride + tap * dilation - padding = 0 (mod gap)` for the tap.
Taps::Range Taps::findRange(const AxisLayout &layout, Index phase) const {
  kernel::AxisAttr axis = layout.axis;
  int64_t gap = axis.getInputDilation();
  if (gap == 1 || layout.isTransformed())
    return {kernel.constant(layout.taps), kernel.constant(0), 1, kernel.constant(0)};
  int64_t shared = std::gcd(axis.getWindowDilation(), gap);
  int64_t step = gap / shared;
  Index position = phase * axis.getStride() - axis.getPadding();
  Index needed = kernel.name(-position % gap);
  Index first = kernel.name(needed.floorDiv(shared) *
                            modularInverse(axis.getWindowDilation() / shared, step) % step);
  // Without a solution, the count is below one.
  Index count = (axis.getWindow() - first).ceilDiv(step) - needed % shared * axis.getWindow();
  Index input = (position + first * axis.getWindowDilation()).floorDiv(gap);
  return {kernel.name(count), first, step, kernel.name(input - layout.firstInput)};
}

SmallVector<Index> Taps::getCounts() const {
  return llvm::map_to_vector(ranges, [](const Range &range) { return range.count; });
}

Index Taps::distanceOf(ArrayRef<Index> point, const StridedView &grid) const {
  SmallVector<Index> inGrid;
  for (auto [range, axis, step] : llvm::zip(ranges, task.axes, point))
    inGrid.push_back(range.firstInGrid + kernel.multiply(step, axis.gridPerTap));
  return grid.at(inGrid) - grid.offset;
}

Index Taps::numberOf(ArrayRef<Index> point) const {
  SmallVector<Index> inFilter;
  for (auto [range, step] : llvm::zip(ranges, point))
    inFilter.push_back(range.firstTap + step * range.tapStep);
  return kernel.space.linearize(inFilter, task.layout.collect(&AxisLayout::taps));
}

} // namespace faltung::cpu
