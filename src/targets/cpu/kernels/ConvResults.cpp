#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/RowPlaces.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class ResultEmitter {
public:
  ResultEmitter(const ConvTask &task, const StridedView &sums, ArrayRef<Index> first,
                ArrayRef<Index> extents)
      : task(task), kernel(task.kernel), layout(task.layout), sums(sums), first(first),
        run(extents.back()) {
    for (auto [along, axis, start, extent] : llvm::zip(layout.axes, task.axes, first, extents))
      counts.push_back(kernel.minimum((axis.output - start).ceilDiv(along.phases), extent));
  }

  void writeAlongChannels() {
    int64_t lanes = fitLanes(layout.outputChannels, layout.plan.lanes);
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      kernel.loopOverLanes(task.outputs, lanes, [&](Index inBlock, const Lanes &used) {
        write(point, inBlock, kernel.load(sums.buffer, sums.at(point) + inBlock, used), used);
      });
    });
  }

  void gatherAlongLastAxis() {
    kernel.nest(ArrayRef(counts).drop_back(), [&](ArrayRef<Index> outer) {
      kernel.loop(task.outputs, [&](Index inBlock) {
        forEachVectorOfRun(outer, [&](ArrayRef<Index> point, const Lanes &used) {
          write(point, inBlock, kernel.load(sums.buffer, sums.at(point) + inBlock, used), used);
        });
      });
    });
  }

  void transposeAlongLastAxis() {
    int64_t lanes = layout.plan.lanes;
    ChannelStrip strip(kernel, task.conv.getSumType(), lanes, run);
    kernel.nest(ArrayRef(counts).drop_back(), [&](ArrayRef<Index> outer) {
      SmallVector<Index> start(outer);
      start.push_back(kernel.constant(0));
      kernel.loop(task.outputs.ceilDiv(lanes), [&](Index vector) {
        strip.transposeFrom(
            {&kernel, sums.buffer, sums.at(start) + vector * lanes, {sums.strides.back()}});
        kernel.loop(kernel.minimum(task.outputs - vector * lanes, lanes), [&](Index channel) {
          forEachVectorOfRun(outer, [&](ArrayRef<Index> point, const Lanes &used) {
            write(point, vector * lanes + channel, strip.load(channel, point.back(), used), used);
          });
        });
      });
    });
  }

private:
  void forEachVectorOfRun(ArrayRef<Index> outer,
                          function_ref<void(ArrayRef<Index>, const Lanes &)> body) {
    kernel.loopOverLanes(counts.back(), fitLanes(layout.resultRun(), layout.plan.lanes),
                         [&](Index element, const Lanes &used) {
                           SmallVector<Index> point(outer);
                           point.push_back(element);
                           body(point, used);
                         });
  }

  void write(ArrayRef<Index> point, Index inBlock, Value sum, const Lanes &lanes) {
    SmallVector<Index> positions;
    for (auto [axis, start, element] : llvm::zip(layout.axes, first, point))
      positions.push_back(kernel.space.simplify(start + element * axis.phases));
    task.writeResult(positions, inBlock, sum, lanes);
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const StridedView &sums;
  ArrayRef<Index> first;
  /// The extent of the box along the last axis.
  Index run;
  SmallVector<Index> counts;
};

} // namespace

void emitResults(const ConvTask &task, const StridedView &sums, ArrayRef<Index> first,
                 ArrayRef<Index> extents) {
  ResultEmitter emitter(task, sums, first, extents);
  switch (task.layout.chooseResultWalk(task.conv.getResultIsPositionsLast())) {
  case ResultWalk::AlongChannels:
    return emitter.writeAlongChannels();
  case ResultWalk::Gathered:
    return emitter.gatherAlongLastAxis();
  case ResultWalk::Transposed:
    return emitter.transposeAlongLastAxis();
  }
}

void emitRegisterResults(const ConvTask &task, const Products &products, Index firstRow,
                         Value sums) {
  KernelBuilder &kernel = task.kernel;
  const ConvLayout &layout = task.layout;
  const ConvPlan &plan = layout.plan;
  for (int64_t row = 0; row < cast<VectorType>(sums.getType()).getDimSize(0); ++row) {
    Index number = firstRow + row;
    Value exists = kernel.isWithin(number, task.rows);
    SmallVector<Index> positions = products.rows->stepsOf(number);
    for (auto [position, along, axis, phase] :
         llvm::zip(positions, layout.axes, task.axes, products.phases)) {
      position = (axis.firstStep + position) * along.phases + phase;
      if (along.phases > 1)
        exists = kernel.isWithin(position, axis.output, exists);
    }
    kernel.when(exists, [&] {
      Value channels = kernel.create<vector::ExtractOp>(sums, row);
      for (int64_t column = 0; column < plan.columns; column += plan.lanes) {
        Index inBlock = products.panel * plan.columns + column;
        Index remaining = layout.outputChannels - task.firstOutput - inBlock;
        // Only the last panel can end early, and only one of its vectors can be ragged.
        int64_t inLastPanel = (layout.outputChannels - 1) % plan.columns + 1 - column;
        bool isRagged = inLastPanel > 0 && inLastPanel < plan.lanes;
        auto write = [&](const Lanes &used) {
          Value sum = kernel.create<vector::ExtractStridedSliceOp>(
              channels, ArrayRef(column), ArrayRef(plan.lanes), ArrayRef<int64_t>{1});
          task.writeResult(positions, inBlock + used.index, sum, used);
          return Values();
        };
        kernel.when(
            inLastPanel > 0 ? Value() : kernel.isWithin(remaining - 1, layout.outputChannels), [&] {
              kernel.withLanes(plan.lanes, isRagged ? remaining : kernel.constant(plan.lanes),
                               write);
            });
      }
    });
  }
}

} // namespace faltung::cpu
