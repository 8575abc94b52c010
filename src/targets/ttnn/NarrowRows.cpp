#include "targets/ttnn/NarrowRows.h"

#include "graph/InlineCalls.h"
#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/ir/Chip.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Shape;
using stablehlo::shapeOf;

/// Gives `op` the operands and the result that `enter` makes, and its users what `leave` makes.
void enclose(Operation *op, Type type, function_ref<Value(OpBuilder &, Value)> enter,
             function_ref<Value(OpBuilder &, Value)> leave) {
  OpBuilder builder(op);
  for (OpOperand &operand : storedOperands(op))
    operand.set(enter(builder, operand.get()));
  Value result = op->getResult(0);
  result.setType(type);
  builder.setInsertionPointAfter(op);
  Value restored = leave(builder, result);
  result.replaceAllUsesExcept(restored, restored.getDefiningOp());
}

void moveToTiles(Operation *op) {
  auto storeAs = [&](Storage storage) {
    return [=](OpBuilder &builder, Value x) -> Value {
      return ToLayoutOp::create(builder, op->getLoc(), withStorage(x.getType(), storage), x);
    };
  };
  enclose(op, withStorage(op->getResult(0).getType(), Storage::Tile), storeAs(Storage::Tile),
          storeAs(Storage::RowMajor));
}

/// A matrix that `x` can be reshaped to in rows, and that wastes little in tiles.
Shape matrixFor(Value x, int64_t longestRow) {
  constexpr int64_t mostColumns = 4096;
  int64_t elements = productOf(shapeOf(x)), own = rowLengthOf(x);
  Shape best{elements / own, own};
  if (own * widthOf(x) > longestRow)
    return best;
  for (int64_t columns : llvm::seq_inclusive<int64_t>(1, mostColumns))
    if (Shape other{elements / columns, columns};
        elements % columns == 0 && tiledElements(other) < tiledElements(best))
      best = other;
  return best;
}

/// Leaves `op` only the step between two such matrices.
void reshapeBetweenMatrices(ReshapeOp op, int64_t longestRow) {
  RankedTensorType type = op.getType();
  auto reshape = [&](OpBuilder &builder, Value x, RankedTensorType to) -> Value {
    return ReshapeOp::create(builder, op.getLoc(), to, x);
  };
  enclose(
      op, type.clone(matrixFor(op, longestRow)),
      [&](OpBuilder &builder, Value x) {
        return reshape(builder, x, type.clone(matrixFor(x, longestRow)));
      },
      [&](OpBuilder &builder, Value x) { return reshape(builder, x, type); });
}

/// The longest axis that makes short enough rows in the operands and the result.
std::optional<int64_t> chooseLastAxis(Operation *op, int64_t longestRow) {
  Value result = op->getResult(0);
  std::optional<int64_t> best;
  for (auto [axis, size] : llvm::enumerate(shapeOf(result))) {
    int64_t longest = std::max(size, shapeOf(op->getOperand(0))[axis]);
    if (longest * widthOf(result) <= longestRow && (!best || size > shapeOf(result)[*best]))
      best = axis;
  }
  return best;
}

void swapWithLast(Operation *op, int64_t axis) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(shapeOf(op->getResult(0)).size()));
  std::swap(order[axis], order.back());
  auto swapped = [&](Value x) {
    return cast<RankedTensorType>(x.getType()).clone(applyPermutation(shapeOf(x), order));
  };
  auto swap = [&](OpBuilder &builder, Value x) -> Value {
    return PermuteOp::create(builder, op->getLoc(), swapped(x), x, order);
  };
  enclose(op, swapped(op->getResult(0)), swap, swap);
  mlir::Builder builder(op->getContext());
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    if (auto list = dyn_cast<DenseI64ArrayAttr>(attribute.getValue()))
      op->setAttr(attribute.getName(),
                  builder.getDenseI64ArrayAttr(applyPermutation(list.asArrayRef(), order)));
    else if (attribute.getName() == "dim")
      op->setAttr("dim", builder.getI64IntegerAttr(
                             order[cast<IntegerAttr>(attribute.getValue()).getInt()]));
  }
}

/// Neighbours that were rewritten alike need no way there and back between them.
void cancelDetour(Operation *op) {
  if (isa<ReshapeOp>(op) && op->getOperand(0).getType() == op->getResult(0).getType())
    return op->replaceAllUsesWith(op->getOperands());
  Operation *earlier = isa<ToLayoutOp, PermuteOp>(op) ? op->getOperand(0).getDefiningOp() : nullptr;
  if (!earlier || earlier->getName() != op->getName() ||
      earlier->getOperand(0).getType() != op->getResult(0).getType())
    return;
  auto permute = dyn_cast<PermuteOp>(op);
  if (!permute || isIdentityPermutation(
                      applyPermutation(cast<PermuteOp>(earlier).getDims(), permute.getDims())))
    op->getResult(0).replaceAllUsesWith(earlier->getOperand(0));
}

} // namespace

LogicalResult narrowRows(ModuleOp module) {
  Chip chip = smallestOf(chipsOf(module));
  SmallVector<Operation *> wide;
  module.walk([&](Operation *op) {
    if (isa_and_nonnull<TtnnDialect>(op->getDialect()) && longestHeldRow(op) > chip.longestRow())
      wide.push_back(op);
  });
  for (Operation *op : wide) {
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      reshapeBetweenMatrices(reshape, chip.longestRow());
    if (isa<ReshapeOp, PermuteOp>(op))
      moveToTiles(op);
    else if (std::optional<int64_t> axis = chooseLastAxis(op, chip.longestRow()))
      swapWithLast(op, *axis);
    else
      return emitError(op->getLoc())
             << op->getName() << " cannot run on " << chip.name << ": each axis of ["
             << shapeOf(op->getResult(0)) << "] makes rows of more than " << chip.longestRow()
             << " bytes";
  }
  module.walk(cancelDetour);
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::ttnn
