#include "kernel/ir/OpParts.h"
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/Generators.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The box that holds the task's output at `indices`.
Index findBox(const ConvTask &task, ArrayRef<Index> indices) {
  SmallVector<Index> place;
  for (auto [index, first, size] :
       llvm::zip_equal(indices, task.findFirstOutput(), *task.conv.getBox()))
    place.push_back(size == 1 ? index : first.floorDiv(size));
  return task.kernel.space.linearize(place, *task.conv.getBoxes());
}

Value identityOf(KernelBuilder &kernel, arith::AtomicRMWKind kind, Value term) {
  return arith::getIdentityValue(kind, getElementTypeOrSelf(term), kernel.builder, kernel.loc);
}

} // namespace

void clearTotals(const ConvTask &task) {
  if (task.conv.getTotals().empty())
    return;
  KernelBuilder &kernel = task.kernel;
  SmallVector<Index> first = task.findFirstOutput();
  SmallVector<Index> counts;
  for (auto [along, axis, start] : llvm::zip(task.layout.axes, task.axes, first))
    counts.push_back(kernel.minimum(axis.output - start, axis.steps * along.tile * along.phases));
  counts.append(2, kernel.constant(1));
  counts.end()[task.layout.isDepthwise() ? -2 : -1] = task.outputs;
  for (auto [count, size] : llvm::zip_equal(counts, *task.conv.getBox()))
    count = size == 1 ? count : kernel.constant(1);

  Lanes one = kernel.allLanes(1);
  kernel.nest(counts, [&](ArrayRef<Index> point) {
    SmallVector<Index> indices;
    for (auto [start, step] : llvm::zip_equal(first, point))
      indices.push_back(start + step);
    for (auto [total, kind, term] :
         llvm::zip_equal(task.conv.getTotals(), kernel::parseKinds(*task.conv.getKinds()),
                         task.conv.getOutput().front().back().getOperands()))
      kernel.store(identityOf(kernel, kind, term), total, findBox(task, indices), one);
  });
}

void addToTotals(const ConvTask &task, ArrayRef<Index> indices, ValueRange values,
                 const Lanes &lanes) {
  if (values.empty())
    return;
  KernelBuilder &kernel = task.kernel;
  // The lanes go along one index, so they have a box each or all the same one.
  Index box = findBox(task, indices);
  bool isShared = !kernel.variesByLane(box);
  Lanes boxes = isShared ? kernel.allLanes(1) : lanes;
  for (auto [total, kind, value] :
       llvm::zip_equal(task.conv.getTotals(), kernel::parseKinds(*task.conv.getKinds()), values)) {
    Value term = kernel.spread(value, lanes.count);
    if (isShared)
      term = combineLanes(kernel, kind,
                          kernel.fillUnused(term, lanes, identityOf(kernel, kind, term)));
    Value known = kernel.load(total, box, boxes);
    if (known.getType() != term.getType()) // An i1 is stored as a byte.
      known = kernel.create<arith::TruncIOp>(term.getType(), known);
    kernel.store(arith::getReductionOp(kind, kernel.builder, kernel.loc, known, term), total, box,
                 boxes);
  }
}

} // namespace faltung::cpu
