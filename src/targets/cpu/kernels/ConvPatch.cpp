#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/ConvTask.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// So much is copied while a line is on its way from main memory.
constexpr int64_t prefetchedElements = 1024;

/// Where the patch starts in the input, along each axis.
SmallVector<Index> findStarts(const ConvTask &task, const Phase &phase) {
  SmallVector<Index> starts;
  for (auto [along, axis, number] : llvm::zip_equal(task.layout.axes, task.axes, phase.numbers))
    starts.push_back(task.findPatchStart(along, axis.firstStep, number));
  return starts;
}

class PatchEmitter {
public:
  PatchEmitter(const ConvTask &task, const Phase &phase, Value patch, Index firstChannel,
               Index channels, function_ref<void(Index, Index)> afterRow)
      : task(task), kernel(task.kernel), layout(task.layout), firstChannel(firstChannel),
        channels(channels), afterRow(afterRow), starts(findStarts(task, phase)),
        extents(task.collect(&TaskAxis::patch)),
        view(StridedView::dense(kernel, patch, extents, layout.pitch)),
        zero(kernel.zero(task.getPatchType())) {}

  /// Vectors hold channels.
  void copy() {
    // Up to three channels are quicker one by one than gathered. Where the pitch is less than a
    // vector, a store runs into the next positions, which are written after it.
    int64_t lanes = layout.pitch <= 3 ? 1 : fitLanes(layout.pitch, layout.plan.lanes);
    if (layout.inputWidth > layout.plan.lanes)
      lanes = layout.inputWidth;
    lanes = task.chooseLanes(task.conv.getInput(), channels, lanes);
    bool needsZeros = layout.isWinograd() || layout.plan.algorithm == Algorithm::InnerProduct;
    Lanes all = kernel.allLanes(lanes);
    forEachPlace(extents.size(), [&](const Place &place) {
      auto read = [&] {
        kernel.loopOverLanes(channels, lanes, [&](Index inBlock, const Lanes &used) {
          Value value = task.readInput(place.positions, firstChannel + inBlock, used);
          kernel.store(needsZeros ? kernel.fillUnused(value, used, zero) : value, view.buffer,
                       place.offset + inBlock - used.index + all.index, all);
        });
      };
      auto pad = [&] {
        kernel.loop(channels.ceilDiv(lanes), [&](Index vector) {
          kernel.store(zero, view.buffer, place.offset + vector * lanes + all.index, all);
        });
      };
      if (layout.plan.streamsInput)
        prefetchAhead(place.positions);
      kernel.when(place.isInside, read, pad);
    });
  }

  /// Vectors hold positions along the last axis, and are transposed.
  void transpose() {
    int64_t lanes = layout.plan.lanes;
    ChannelStrip strip(kernel, zero.getType(), lanes, extents.back());
    forEachPlace(extents.size() - 1, [&](const Place &place) {
      kernel.loop(channels.ceilDiv(lanes), [&](Index vector) {
        strip.clear();
        kernel.loop(kernel.minimum(channels - vector * lanes, lanes), [&](Index channel) {
          readRow(place, vector * lanes + channel, [&](Value value, Index at, const Lanes &all) {
            strip.store(value, channel, at, all);
          });
        });
        strip.transposeInto(
            {&kernel, view.buffer, place.offset + vector * lanes, {view.strides.back()}});
      });
    });
  }

  /// Vectors hold positions along the last axis, as in the patch. A store can run into the next
  /// row, which is written after it. The rows are too short for the processor to see them coming,
  /// so each fetches its like in the next task's patch.
  void copyPlanes() {
    int64_t lanes = layout.plan.lanes;
    SmallVector<Index> ahead;
    for (auto [along, axis, step] : llvm::zip(layout.axes, task.axes, task.findNextSteps()))
      ahead.push_back(kernel.seal((step - axis.firstStep) * along.inputPerStep));
    forEachPlace(extents.size() - 1, [&](const Place &place) {
      kernel.loop(channels, [&](Index channel) {
        auto store = [&](Value value, Index at, const Lanes &all) {
          kernel.store(value, view.buffer, channel * task.room.channelPitch + place.offset + at,
                       all);
        };
        kernel.loopOverLanes(extents.back().ceilDiv(lanes) * lanes, lanes,
                             [&](Index at, const Lanes &all) { store(zero, at, all); });
        readRow(place, channel, [&](Value value, Index at, const Lanes &all) {
          store(value, at, all);
          SmallVector<Index> positions = place.positions;
          positions.push_back(starts.back() + at - all.index + lanes);
          for (auto [position, distance] : llvm::zip_equal(positions, ahead))
            position = position + distance;
          task.prefetchInput(positions, firstChannel + channel, 1);
        });
      });
    });
  }

private:
  /// A point of the patch, along its first few axes.
  struct Place {
    Index offset;
    /// In the input.
    SmallVector<Index> positions;
    Value isInside;
  };

  /// Runs over the first `rank` axes, in the order of memory.
  void forEachPlace(size_t rank, function_ref<void(const Place &)> body) {
    auto enter = [&](auto &self, const Place &outer) -> void {
      size_t number = outer.positions.size();
      if (number == rank)
        return body(outer);
      const AxisLayout &along = layout.axes[number];
      const TaskAxis &axis = task.axes[number];
      auto visit = [&](Index inPatch, Index distance) {
        Place place = outer;
        place.offset = kernel.name(outer.offset + kernel.multiply(inPatch, view.strides[number]));
        place.positions.push_back(kernel.name(starts[number] + distance));
        if (!axis.staysInside)
          place.isInside = kernel.isWithin(place.positions.back(), axis.input, outer.isInside);
        self(self, place);
        if (afterRow && number + 2 == extents.size()) {
          Index first = kernel.name(place.offset.floorDiv(layout.pitch));
          afterRow(first, first + extents.back());
        }
      };
      if (!along.isPatchPerTap)
        return kernel.loop(axis.patch,
                           [&](Index position) { visit(position, position * along.spacing); });
      kernel.nest({kernel.constant(along.axis.getWindow()), axis.steps}, [&](ArrayRef<Index> at) {
        visit(kernel.multiply(at[0], axis.steps) + at[1],
              at[0] * along.inputPerTap + at[1] * along.inputPerStep);
      });
    };
    enter(enter, {.offset = view.offset});
    if (afterRow && extents.size() == 1)
      afterRow(kernel.constant(0), extents.back());
  }

  /// The rows of a patch are too short for the processor to see them coming. So each place fetches
  /// its neighbour in the next row, or one further on if there is only one row.
  void prefetchAhead(SmallVector<Index> positions) {
    auto hasRows = [&](size_t back) {
      return back <= positions.size() && layout.axes[positions.size() - back].patch > 1;
    };
    auto stepOf = [](const AxisLayout &along) {
      return along.isPatchPerTap ? along.inputPerStep : along.spacing;
    };
    if (!hasRows(2)) {
      positions.back() = positions.back() +
                         stepOf(layout.axes.back()) * divideUp(prefetchedElements, layout.pitch);
    } else {
      size_t row = positions.size() - 2;
      int64_t step = stepOf(layout.axes[row]);
      positions[row] = positions[row] + step;
      if (hasRows(3) && !layout.axes[row].isPatchPerTap) {
        // This is 1 after a plane's last row, and otherwise 0.
        Index wraps = -kernel.minimum(starts[row] + extents[row] * step - positions[row] - 1, 0);
        positions[row] = positions[row] - kernel.multiply(wraps, extents[row]) * step;
        positions[row - 1] = positions[row - 1] + wraps * stepOf(layout.axes[row - 1]);
      }
    }
    kernel.loop(channels.ceilDiv(lineElements), [&](Index line) {
      task.prefetchInput(positions, firstChannel + line * lineElements, 1);
    });
  }

  /// Reads the part of one channel's row that is inside the input. `store` is given whole vectors,
  /// ending in zeros, and their positions in the row.
  void readRow(const Place &place, Index channel,
               function_ref<void(Value, Index, const Lanes &)> store) {
    int64_t lanes = layout.plan.lanes;
    const TaskAxis &last = task.axes.back();
    Lanes all = kernel.allLanes(lanes);
    Index start = starts.back();
    Index skipped = -kernel.minimum(start, 0);
    Index length = kernel.name(kernel.minimum(last.input - start, last.patch) - skipped);
    kernel.when(place.isInside, [&] {
      kernel.loopOverLanes(length, lanes, [&](Index element, const Lanes &used) {
        SmallVector<Index> positions = place.positions;
        positions.push_back(kernel.assume(start + skipped, last.input) + element);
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
  function_ref<void(Index, Index)> afterRow;
  SmallVector<Index> starts;
  SmallVector<Index> extents;
  StridedView view;
  Value zero;
};

} // namespace

void emitPatch(const ConvTask &task, const Phase &phase, Value patch, Index firstChannel,
               Index channels, function_ref<void(Index, Index)> afterRow) {
  PatchEmitter emitter(task, phase, patch, firstChannel, channels, afterRow);
  if (task.layout.plan.hasPlanarPatch)
    emitter.copyPlanes();
  else if (task.layout.transposesInput(task.conv.getInputIsPositionsLast()))
    emitter.transpose();
  else
    emitter.copy();
}

} // namespace faltung::cpu
