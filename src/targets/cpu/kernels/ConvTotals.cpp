#include "kernel/ir/OpParts.h"
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/Generators.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

bool sumsChannels(const ConvTask &task) {
  return task.sumsAlong(task.axes.size() + (task.layout.isDepthwise() ? 0 : 1));
}

/// The box that holds one of the task's outputs.
Index findBox(const ConvTask &task, ArrayRef<Index> positions, Index inBlock) {
  const ConvLayout &layout = task.layout;
  SmallVector<Index> counts;
  SmallVector<Index> place;
  for (auto [number, axis, position] : llvm::enumerate(task.axes, positions)) {
    counts.push_back(task.sumsAlong(number) ? axis.blocks : axis.output);
    place.push_back(task.sumsAlong(number) ? axis.block : position);
  }
  counts.append(task.kernel.constants(
      {layout.groups, sumsChannels(task) ? layout.outputBlocks : layout.outputChannels}));
  place.append({task.group, sumsChannels(task) ? task.outputBlock : task.firstOutput + inBlock});
  return task.kernel.linearize(place, counts);
}

SmallVector<arith::AtomicRMWKind> getKinds(const ConvTask &task) {
  return kernel::parseKinds(*task.conv.getKinds());
}

} // namespace

Values getNeutralTerms(const ConvTask &task, const Lanes &lanes) {
  KernelBuilder &kernel = task.kernel;
  Values terms;
  for (auto [kind, type] :
       llvm::zip_equal(getKinds(task), task.conv.getOutput().front().back().getOperandTypes()))
    terms.push_back(kernel.spread(arith::getIdentityValue(kind, type, kernel.builder, kernel.loc),
                                  lanes.count));
  return terms;
}

Values combineTerms(const ConvTask &task, ValueRange some, ValueRange others, const Lanes &lanes) {
  KernelBuilder &kernel = task.kernel;
  Values terms;
  for (auto [kind, one, other] : llvm::zip_equal(getKinds(task), some, others)) {
    terms.push_back(arith::getReductionOp(kind, kernel.builder, kernel.loc,
                                          kernel.spread(one, lanes.count),
                                          kernel.spread(other, lanes.count)));
    if (auto sum = terms.back().getDefiningOp<arith::AddFOp>())
      sum.setFastmath(arith::FastMathFlags::contract);
  }
  return terms;
}

void clearTotals(const ConvTask &task) {
  if (task.conv.getTotals().empty())
    return;
  KernelBuilder &kernel = task.kernel;
  SmallVector<Index> first;
  SmallVector<Index> counts;
  for (size_t axis : llvm::seq(task.axes.size())) {
    auto [start, count] = task.findOutputs(axis);
    first.push_back(start);
    counts.push_back(task.sumsAlong(axis) ? kernel.constant(1) : count);
  }
  kernel.nest(counts, [&](ArrayRef<Index> point) {
    SmallVector<Index> positions;
    for (auto [start, step] : llvm::zip_equal(first, point))
      positions.push_back(start + step);
    auto clear = [&](Index inBlock, const Lanes &used) {
      for (auto [total, term] : llvm::zip_equal(task.conv.getTotals(), getNeutralTerms(task, used)))
        kernel.store(term, total, findBox(task, positions, inBlock), used);
    };
    if (sumsChannels(task))
      return clear(kernel.constant(0), kernel.allLanes(1));
    kernel.loopOverLanes(task.outputs, task.layout.plan.lanes, clear);
  });
}

void addToTotals(const ConvTask &task, ArrayRef<Index> positions, Index inBlock, ValueRange terms,
                 const Lanes &lanes) {
  if (terms.empty())
    return;
  KernelBuilder &kernel = task.kernel;
  // The lanes go along one index, so they have a box each or all the same one.
  Index box = findBox(task, positions, inBlock);
  bool isShared = !kernel.variesByLane(box);
  Lanes boxes = isShared ? kernel.allLanes(1) : lanes;
  for (auto [total, kind, value, neutral] : llvm::zip_equal(task.conv.getTotals(), getKinds(task),
                                                            terms, getNeutralTerms(task, lanes))) {
    Value term = kernel.spread(value, lanes.count);
    if (isShared)
      term = combineLanes(kernel, kind, kernel.fillUnused(term, lanes, neutral));
    Value known = kernel.load(total, box, boxes);
    if (known.getType() != term.getType()) // An i1 is stored as a byte.
      known = kernel.create<arith::TruncIOp>(term.getType(), known);
    kernel.store(arith::getReductionOp(kind, kernel.builder, kernel.loc, known, term), total, box,
                 boxes);
  }
}

} // namespace faltung::cpu
