#include "targets/ttnn/RowLookup.h"

#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::ttnn {

std::optional<RowLookup> RowLookup::of(stablehlo::GatherOp op) {
  auto axes = op.getDimensionNumbers();
  if (!stablehlo::hasStaticShapes(op) || !axes.getOperandBatchingDims().empty() ||
      axes.getStartIndexMap().empty())
    return std::nullopt;
  ArrayRef<int64_t> table = stablehlo::shapeOf(op.getOperand()), result = stablehlo::shapeOf(op);
  RowLookup lookup{.tableOrder = stablehlo::Shape(axes.getStartIndexMap()),
                   .indexedAxes = std::ssize(axes.getStartIndexMap())};
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(table))) {
    bool isIndexed = llvm::is_contained(axes.getStartIndexMap(), axis);
    if (op.getSliceSizes()[axis] != (isIndexed ? 1 : table[axis]))
      return std::nullopt;
    if (!isIndexed)
      lookup.tableOrder.push_back(axis);
  }

  stablehlo::Shape batchFirst = stablehlo::otherAxes(op, axes.getOffsetDims());
  llvm::append_range(batchFirst, axes.getOffsetDims());
  lookup.rowsShape = stablehlo::Shape(applyPermutation(result, batchFirst));
  lookup.resultOrder = stablehlo::Shape(invertPermutationVector(batchFirst));
  return lookup;
}

} // namespace faltung::ttnn
