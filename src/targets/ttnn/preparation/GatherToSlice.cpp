#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/RowLookup.h"
#include "targets/ttnn/preparation/IndexEvaluator.h"
#include "targets/ttnn/preparation/Preparation.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

Value sliceFor(TensorBuilder &b, GatherOp op, const RowLookup &lookup,
               IndexEvaluator::Numbers rows) {
  int64_t axis = lookup.tableOrder.front(), length = shapeOf(op.getOperand())[axis];
  for (int64_t &row : rows)
    row = std::clamp<int64_t>(row, 0, length - 1);
  int64_t step = rows.size() > 1 ? rows[1] - rows[0] : 1;
  for (auto [i, row] : llvm::enumerate(rows))
    if (step == 0 || row != rows.front() + int64_t(i) * step)
      return {};
  Value x = b.sliceAxis(op.getOperand(), axis, std::min(rows.front(), rows.back()),
                        std::ssize(rows), std::abs(step));
  if (step < 0)
    x = b.reverse(x, axis);
  return b.transpose(b.reshape(b.transpose(x, lookup.tableOrder), lookup.rowsShape),
                     lookup.resultOrder);
}

} // namespace

LogicalResult gatherToSlice(ModuleOp module) {
  IndexEvaluator evaluator;
  module.walk([&](GatherOp op) {
    std::optional<RowLookup> lookup = RowLookup::of(op);
    if (!lookup || lookup->indexedAxes != 1 || productOf(shapeOf(op)) == 0)
      return;
    IndexEvaluator::Numbers rows = evaluator.evaluate(op.getStartIndices());
    OpBuilder builder(op);
    TensorBuilder b(builder, op.getLoc());
    if (Value slice = rows.empty() ? Value() : sliceFor(b, op, *lookup, std::move(rows)))
      op.getResult().replaceAllUsesWith(slice);
  });
  return success();
}

} // namespace faltung::ttnn
