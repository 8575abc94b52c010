#include "kernel/lowering/SliceAddressing.h"

using namespace mlir;

namespace faltung::kernel {

SmallVector<SliceAddressing::OperandAxis> SliceAddressing::describe(size_t operandRank,
                                                                    size_t slicesRank) const {
  SmallVector<OperandAxis> axes(operandRank);
  const int64_t *window = windowAxes.begin();
  for (auto [position, axis] : llvm::enumerate(axes))
    if (!llvm::is_contained(collapsedAxes, position) &&
        !llvm::is_contained(operandBatchAxes, position))
      axis.sliceAxis = *window++;

  SmallVector<int64_t> pickingAxes;
  for (size_t axis = 0; axis < slicesRank; ++axis)
    if (!llvm::is_contained(windowAxes, axis))
      pickingAxes.push_back(static_cast<int64_t>(axis));
  for (auto [operandAxis, startsAxis] : llvm::zip_equal(operandBatchAxes, startsBatchAxes))
    axes[operandAxis].sliceAxis = pickingAxes[startsAxis - (startsAxis > componentAxis ? 1 : 0)];

  for (auto [component, axis] : llvm::enumerate(startedAxes))
    axes[axis].component = component;
  return axes;
}

Values SliceAddressing::locateStart(ScalarBuilder &b, ValueRange indices, int64_t component,
                                    size_t startsRank) const {
  Values place;
  for (auto [axis, index] : llvm::enumerate(indices))
    if (!llvm::is_contained(windowAxes, axis))
      place.push_back(index);
  if (place.size() < startsRank)
    place.insert(place.begin() + componentAxis, b.index(component));
  return place;
}

} // namespace faltung::kernel
