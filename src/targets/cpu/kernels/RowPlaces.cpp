#include "targets/cpu/kernels/RowPlaces.h"

using namespace mlir;

namespace faltung::cpu {

RowPlaces::RowPlaces(const ConvTask &task, ArrayRef<Index> strides)
    : task(task), kernel(task.kernel), strides(strides) {
  for (auto [position, axis] : llvm::enumerate(task.axes))
    if (kernel.constantOf(axis.steps) != 1)
      longAxes.push_back(position);
  Type i64 = kernel.builder.getI64Type();
  // Even along one axis, since LLVM would move the arithmetic into the loop of the products.
  if (!task.room.rowStride)
    offsets = kernel.allocate(i64, task.room.rows);
  if (longAxes.size() > 1 && (task.layout.plan.writesFromRegisters || task.layout.isStrassen()))
    steps = kernel.allocate(i64, task.room.rows * std::ssize(longAxes));
  if (!offsets && !steps)
    return;

  kernel.nest(task.collect(&TaskAxis::steps), [&](ArrayRef<Index> point) {
    Index row = task.rowOf(point);
    auto store = [&](Index value, Value table, Index at) {
      kernel.store(kernel.create<arith::IndexCastOp>(i64, kernel.valueOf(value)), table, at,
                   kernel.allLanes(1));
    };
    if (offsets)
      store(offsetAt(point), offsets, row);
    for (auto [column, axis] : llvm::enumerate(longAxes))
      if (steps)
        store(point[axis], steps, row * longAxes.size() + column);
  });
}

Index RowPlaces::offsetAt(ArrayRef<Index> point) const {
  Index offset = kernel.constant(0);
  for (auto [axis, step, stride] : llvm::zip_equal(task.layout.axes, point, strides))
    offset = offset + kernel.multiply(step * axis.gridPerStep, stride);
  return offset;
}

Index RowPlaces::offsetOf(Index row) const {
  if (task.room.rowStride)
    return row * *task.room.rowStride;
  Value offset = kernel.load(offsets, kernel.minimum(row, task.rows - 1), kernel.allLanes(1));
  return kernel.bind(kernel.create<arith::IndexCastOp>(kernel.builder.getIndexType(), offset),
                     kernel::Interval::unknown());
}

SmallVector<Index> RowPlaces::stepsOf(Index row) const {
  SmallVector<Index> point(task.axes.size(), kernel.constant(0));
  for (auto [column, axis] : llvm::enumerate(longAxes))
    point[axis] = longAxes.size() == 1
                      ? row
                      : kernel.bindNumber(
                            kernel.load(steps, row * longAxes.size() + column, kernel.allLanes(1)),
                            task.room.rows);
  return point;
}

} // namespace faltung::cpu
