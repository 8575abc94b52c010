#include "targets/cpu/kernels/ConvTask.h"

#include "targets/cpu/kernels/EmitRegion.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// The indices of the input or the output region.
SmallVector<Index> regionIndices(const ConvTask &task, ArrayRef<Index> positions,
                                 ArrayRef<int64_t> extents, Index channel) {
  KernelBuilder &kernel = task.kernel;
  SmallVector<Index> indices;
  for (auto [position, extent] : llvm::zip(positions, extents))
    indices.push_back(kernel.variesByLane(position) ? position : kernel.assume(position, extent));
  if (task.layout.isDepthwise())
    indices.append({channel, kernel.constant(0)});
  else
    indices.append({task.group, channel});
  return indices;
}

Index findSliceOffset(KernelBuilder &kernel, ConvOp conv) {
  if (!conv.getDestination())
    return kernel.constant(0);
  ArrayRef<int64_t> shape = conv.getType().getShape();
  SmallVector<Value> wanted = emitRegion(kernel, conv.getStart(), {}, kernel.allLanes(1));
  SmallVector<Index> corner;
  for (auto [start, whole, size] : llvm::zip_equal(wanted, shape, conv.getSliceShape())) {
    Value natural = kernel.create<arith::MaxSIOp>(start, kernel.valueOf(kernel.constant(0)));
    corner.push_back(
        kernel.minimum(kernel.bind(natural, {0, Interval::unknown().most}), whole - size));
  }
  return kernel.name(kernel.space.linearize(corner, shape));
}

} // namespace

ConvTask::ConvTask(KernelBuilder &kernel, ConvOp conv, const ConvLayout &layout)
    : kernel(kernel), conv(conv), layout(layout), sliceOffset(findSliceOffset(kernel, conv)) {
  // Neighbouring tasks share the larger of the input and the filter.
  SmallVector<int64_t> extents = layout.collect(&AxisLayout::blocks);
  int64_t inputElements = productOf(conv.getGeometry().getInputExtents());
  size_t outputAxis = layout.packedElements > inputElements ? 0 : extents.size();
  extents.insert(extents.begin() + outputAxis, layout.outputBlocks);
  extents.insert(extents.begin(), layout.groups);

  SmallVector<Index> place = kernel.splitTask(extents);
  group = place.front();
  outputBlock = place[outputAxis + 1];
  place.erase(place.begin() + outputAxis + 1);
  for (auto [block, size] : llvm::zip(llvm::drop_begin(place), layout.plan.block))
    firstSteps.push_back(block * size);
  firstOutput = outputBlock * layout.plan.outputBlock;
  outputs = countInBlock(layout.outputChannels, layout.plan.outputBlock, outputBlock);
  clearTotals(*this);
}

Index ConvTask::countInBlock(int64_t total, int64_t size, Index block) const {
  int64_t lanes = layout.plan.lanes;
  int64_t unit = total % lanes == 0 && size % lanes == 0 ? lanes : 1;
  return kernel.minimum(total / unit - block * (size / unit), size / unit) * unit;
}

SmallVector<Index> ConvTask::countSteps() const {
  SmallVector<Index> counts;
  for (auto [axis, step] : llvm::zip(layout.axes, firstSteps))
    counts.push_back(kernel.minimum(axis.steps - step, axis.block));
  return counts;
}

SmallVector<Index> ConvTask::findFirstResults(ArrayRef<Index> place) const {
  SmallVector<Index> first;
  for (auto [axis, start, step] : llvm::zip(layout.axes, firstSteps, place))
    first.push_back(kernel.assume(start + step, axis.steps) * axis.tile);
  return first;
}

SmallVector<Index> ConvTask::findFirstOutput() const {
  SmallVector<Index> positions;
  for (auto [axis, step] : llvm::zip(layout.axes, firstSteps))
    positions.push_back(step * axis.tile * axis.phases);
  return regionIndices(*this, positions, conv.getGeometry().getOutputExtents(), firstOutput);
}

Value ConvTask::readInput(ArrayRef<Index> positions, Index channel, const Lanes &lanes) const {
  SmallVector<Index> indices =
      regionIndices(*this, positions, conv.getGeometry().getInputExtents(), channel);
  return kernel.convertFactor(emitRegion(kernel, conv.getInput(), indices, lanes).front(),
                              conv.getSumType(), conv.getUnsignedInput());
}

void ConvTask::writeResult(ArrayRef<Index> positions, Index inBlock, Value sum,
                           const Lanes &lanes) const {
  SmallVector<Index> indices =
      regionIndices(*this, positions, conv.getGeometry().getOutputExtents(), firstOutput + inBlock);
  SmallVector<Value> values = emitRegion(kernel, conv.getOutput(), indices, lanes, sum);
  kernel.store(values.front(), kernel.bufferOf(conv.getResult()),
               conv.getResultAddress().replaceDims(indices) + sliceOffset, lanes);
  addToTotals(*this, indices, ArrayRef(values).drop_front(), lanes);
}

} // namespace faltung::cpu
