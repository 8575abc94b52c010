#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/ConvTask.h"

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
    int64_t lanes = task.chooseLanes(task.conv.getOutput(), task.outputs,
                                     fitLanes(layout.outputChannels, layout.plan.lanes));
    if (task.sumsAlong(counts.size() - 1))
      return writeAndSum(lanes);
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
  /// The terms of the inner axes that share their totals are combined in registers, for a cache
  /// line of channels at a time.
  void writeAndSum(int64_t lanes) {
    if (kernel.space.simplify(task.outputs % lineElements) == 0)
      lanes = lineElements;
    size_t outer = counts.size();
    while (outer > 0 && task.sumsAlong(outer - 1))
      --outer;
    kernel.nest(ArrayRef(counts).take_front(outer), [&](ArrayRef<Index> place) {
      auto pointOf = [&](ArrayRef<Index> inner) {
        return llvm::to_vector(llvm::concat<const Index>(place, inner));
      };
      kernel.loopOverLanes(task.outputs, lanes, [&](Index inBlock, const Lanes &used) {
        auto include = [&](ArrayRef<Index> inner, ValueRange known) {
          SmallVector<Index> point = pointOf(inner);
          Value sum = kernel.load(sums.buffer, sums.at(point) + inBlock, used);
          return combineTerms(task, known,
                              task.storeResult(task.findResult(first, point), inBlock, sum, used),
                              used);
        };
        Values terms;
        kernel.keepLoopsRolled([&] {
          terms =
              kernel.fold(ArrayRef(counts).drop_front(outer), getNeutralTerms(task, used), include);
        });
        SmallVector<Index> corner(counts.size() - outer, kernel.constant(0));
        addToTotals(task, task.findResult(first, pointOf(corner)), inBlock, terms, used);
      });
    });
  }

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
    task.writeResult(task.findResult(first, point), inBlock, sum, lanes);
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

} // namespace faltung::cpu
