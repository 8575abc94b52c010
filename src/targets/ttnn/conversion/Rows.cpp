// Data movement by indices that Python knows (ir/Indices.h).
#include "stablehlo/ops/SlicingOps.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/ir/Indices.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// A start as Python knows it. One that is data is fetched from where it is.
Value indexOf(Converter &c, Value start) {
  if (isIndex(start))
    return start;
  Type i32 = c.builder.getI32Type();
  Value x = c.reshape(c[start], {1});
  if (storedTypeOf(start).isUnsignedInteger())
    x = c.typecast(c.apply("minimum", x, INT32_MAX), i32);
  return c.create<ToIndexOp>({}, i32, x);
}

int64_t clamped(double start, int64_t length, int64_t size) {
  return int64_t(std::clamp(start, 0.0, double(length - size)));
}

Value lowerDynamicSlice(Converter &c, stablehlo::DynamicSliceOp op) {
  Value x = c[op.getOperand()];
  Shape starts;
  for (auto [axis, start, length, size] :
       llvm::enumerate(op.getStartIndices(), shapeOf(op.getOperand()), shapeOf(op))) {
    std::optional<double> known = scalarOf(start);
    starts.push_back(clamped(known.value_or(0), length, size));
    if (!known && size != length)
      x = c.sliceRows(x, int64_t(axis), indexOf(c, start), size);
  }
  return c.slice(x, starts, shapeOf(op), Shape(starts.size(), 1));
}

/// `x` with `update` written into it. Their sizes are equal along the axes before `axis`.
Value updated(Converter &c, Value x, Value update, ValueRange starts, int64_t axis) {
  if (shapeOf(x) == shapeOf(update))
    return update;
  int64_t length = shapeOf(x)[axis], size = shapeOf(update)[axis];
  if (size == length)
    return updated(c, x, update, starts, axis + 1);
  std::optional<double> known = scalarOf(starts[axis]);
  if (!known) {
    Value start = indexOf(c, starts[axis]);
    update = updated(c, c.sliceRows(x, axis, start, size), update, starts, axis + 1);
    return c.updateRows(x, update, axis, start);
  }
  int64_t start = clamped(*known, length, size), end = start + size;
  SmallVector<Value> parts;
  if (start > 0)
    parts.push_back(c.sliceAxis(x, axis, 0, start));
  parts.push_back(updated(c, c.sliceAxis(x, axis, start, size), update, starts, axis + 1));
  if (end < length)
    parts.push_back(c.sliceAxis(x, axis, end, length - end));
  return c.concat(parts, axis);
}

Value lowerDynamicUpdate(Converter &c, stablehlo::DynamicUpdateSliceOp op) {
  if (productOf(shapeOf(op.getUpdate())) == 0)
    return c[op.getOperand()];
  return updated(c, c[op.getOperand()], c[op.getUpdate()], op.getStartIndices(), 0);
}

} // namespace

Value emitRowSelection(Converter &c, Operation *select) {
  Value mask = c.compact(select->getOperand(0));
  auto reshape = mask.getDefiningOp<ReshapeOp>();
  auto source = (reshape ? reshape.getInput() : mask).getDefiningOp<FromIndexOp>();
  ArrayRef<int64_t> shape = shapeOf(mask);
  int64_t rows = productOf(shape);
  if (!source || shapeOf(select->getResult(0)).empty() ||
      !getElementTypeOrSelf(source.getIndex()).isInteger(1) ||
      (rows > 1 && !llvm::is_contained(shape, rows)))
    return {};
  return c.selectRows(source.getIndex(), c[select->getOperand(1)], c[select->getOperand(2)],
                      llvm::find(shape, rows) - shape.begin());
}

void addRowLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDynamicSlice);
  lowerings.add(lowerDynamicUpdate);
}

} // namespace faltung::ttnn
