#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/ParallelLoops.h"
#include "targets/cpu/planning/ConvOperands.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

Index inputPosition(const AxisLayout &axis, Index firstStep, Index inPatch) {
  Index start = firstStep * axis.inputPerStep + axis.firstInput;
  if (!axis.isPatchPerTap)
    return start + inPatch;
  return start + inPatch % axis.block * axis.inputPerStep +
         inPatch.floorDiv(axis.block) * axis.inputPerTap;
}

class PatchEmitter {
public:
  PatchEmitter(const ConvTask &task, Value patch, Index firstChannel, Index channels)
      : task(task), kernel(task.kernel), layout(task.layout), firstChannel(firstChannel),
        channels(channels), extents(layout.collect(&AxisLayout::patch)),
        view(StridedView::dense(patch, kernel.constant(0), extents, layout.pitch)),
        zero(kernel.zero(task.conv.getSumType())) {}

  /// Vectors hold channels.
  void copy() {
    // Up to three channels are quicker one by one than gathered. Where the pitch is less than a
    // vector, a store runs into the next positions, which are written after it.
    int64_t lanes = layout.pitch <= 3 ? 1 : fitLanes(layout.pitch, layout.plan.lanes);
    bool needsZeros = layout.isWinograd() || layout.plan.algorithm == Algorithm::InnerProduct;
    Lanes all = kernel.allLanes(lanes);
    kernel.nest(extents, [&](ArrayRef<Index> point) {
      Place place = locate(point);
      auto read = [&] {
        kernel.loopOverLanes(channels, lanes, [&](Index inBlock, const Lanes &used) {
          Value value = task.readInput(place.positions, firstChannel + inBlock, used);
          kernel.store(needsZeros ? kernel.fillUnused(value, used, zero) : value, view.buffer,
                       view.at(point) + inBlock - used.index + all.index, all);
        });
      };
      auto pad = [&] {
        kernel.loop(channels.ceilDiv(lanes), [&](Index vector) {
          kernel.store(zero, view.buffer, view.at(point) + vector * lanes + all.index, all);
        });
      };
      kernel.when(place.isInside, read, pad);
    });
  }

  /// Vectors hold positions along the last axis, and are transposed.
  void transpose() {
    int64_t lanes = layout.plan.lanes;
    ChannelStrip strip(kernel, zero.getType(), lanes, extents.back());
    forEachRow([&](const Place &place, Index row) {
      kernel.loop(channels.ceilDiv(lanes), [&](Index vector) {
        strip.clear();
        kernel.loop(kernel.minimum(channels - vector * lanes, lanes), [&](Index channel) {
          readRow(place, vector * lanes + channel, [&](Value value, Index at, const Lanes &all) {
            strip.store(value, channel, at, all);
          });
        });
        strip.transposeInto({view.buffer, row + vector * lanes, {layout.pitch}});
      });
    });
  }

  /// Vectors hold positions along the last axis, as in the patch. A store can run into the next
  /// row, which is written after it.
  void copyPlanes() {
    int64_t lanes = layout.plan.lanes;
    forEachRow([&](const Place &place, Index row) {
      kernel.loop(channels, [&](Index channel) {
        auto store = [&](Value value, Index at, const Lanes &all) {
          kernel.store(value, view.buffer, channel * layout.channelPitch + row + at, all);
        };
        kernel.loopOverLanes(kernel.constant(roundUp(extents.back(), lanes)), lanes,
                             [&](Index at, const Lanes &all) { store(zero, at, all); });
        readRow(place, channel, store);
      });
    });
  }

private:
  struct Place {
    SmallVector<Index> positions;
    Value isInside;
  };

  /// Where a point of the patch is in the input, along as many axes as it has.
  Place locate(ArrayRef<Index> point) {
    Place place;
    for (auto [axis, firstStep, inPatch] : llvm::zip(layout.axes, task.firstSteps, point)) {
      place.positions.push_back(kernel.name(inputPosition(axis, firstStep, inPatch)));
      place.isInside =
          kernel.isWithin(place.positions.back(), axis.axis.getInput(), place.isInside);
    }
    return place;
  }

  /// Runs over all axes but the last. The body is given the row's offset in the patch.
  void forEachRow(function_ref<void(const Place &, Index)> body) {
    kernel.nest(ArrayRef(extents).drop_back(), [&](ArrayRef<Index> outer) {
      SmallVector<Index> point(outer);
      point.push_back(kernel.constant(0));
      body(locate(outer), view.at(point));
    });
  }

  /// Reads the part of one channel's row that is inside the input. `store` is given whole vectors,
  /// ending in zeros, and their positions in the row.
  void readRow(const Place &place, Index channel,
               function_ref<void(Value, Index, const Lanes &)> store) {
    int64_t lanes = layout.plan.lanes;
    const AxisLayout &last = layout.axes.back();
    Lanes all = kernel.allLanes(lanes);
    Index start = inputPosition(last, task.firstSteps.back(), kernel.constant(0));
    Index skipped = -kernel.minimum(start, 0);
    Index length = kernel.name(kernel.minimum(last.axis.getInput() - start, last.patch) - skipped);
    kernel.when(place.isInside, [&] {
      kernel.loopOverLanes(length, lanes, [&](Index element, const Lanes &used) {
        SmallVector<Index> positions = place.positions;
        positions.push_back(kernel.assume(start + skipped, last.axis.getInput()) + element);
        Value value = task.readInput(positions, firstChannel + channel, used);
        store(kernel.fillUnused(value, used, zero), skipped + element - used.index + all.index,
              all);
      });
    });
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  Index firstChannel;
  Index channels;
  SmallVector<int64_t> extents;
  StridedView view;
  Value zero;
};

} // namespace

void emitPatch(const ConvTask &task, Value patch, Index firstChannel, Index channels) {
  PatchEmitter emitter(task, patch, firstChannel, channels);
  if (task.layout.plan.hasPlanarPatch)
    emitter.copyPlanes();
  else if (task.layout.transposesInput(findInputOrder(task.conv)))
    emitter.transpose();
  else
    emitter.copy();
}

} // namespace faltung::cpu
