// A depthwise convolution that needs no scratch memory. A run of outputs along the last axis stays
// in registers from the first product to the result, and each input that it meets is read once for
// all taps of that axis.
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

class SlidingGenerator {
public:
  explicit SlidingGenerator(const ConvTask &task)
      : task(task), kernel(task.kernel), layout(task.layout), plan(layout.plan),
        last(layout.axes.back().axis), packed(kernel.bufferOf(task.conv.getPacked())),
        rowType(VectorType::get({1, plan.columns}, task.conv.getSumType())) {}

  void generate() {
    SmallVector<Index> counts = task.countSteps();
    counts.back() = kernel.name(counts.back().ceilDiv(plan.rows));
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      SmallVector<Index> first;
      for (auto [axis, start, step] : llvm::zip(layout.axes, task.firstSteps, point)) {
        // Counting in runs shows which of a run's inputs can be outside.
        int64_t run = &axis == &layout.axes.back() ? plan.rows : 1;
        first.push_back(kernel.assume(start.floorDiv(run) + step, divideUp(axis.steps, run)) * run);
      }
      kernel.loopOverLanes(task.outputs, plan.columns, [&](Index inBlock, const Lanes &used) {
        write(first, inBlock, sumRun(first, inBlock, used), used);
      });
    });
  }

private:
  Values sumRun(ArrayRef<Index> first, Index inBlock, const Lanes &used) {
    SmallVector<int64_t> windows = layout.collect(&AxisLayout::taps);
    auto outerTaps = llvm::map_to_vector(ArrayRef(windows).drop_back(),
                                         [&](int64_t taps) { return kernel.constant(taps); });
    Index panel = (task.firstOutput + inBlock - used.index).floorDiv(plan.columns);
    Values zeros(plan.rows, kernel.zero(rowType));
    return kernel.fold(outerTaps, zeros, [&](ArrayRef<Index> taps, ValueRange sums) {
      SmallVector<Index> positions;
      Value isInside;
      for (auto [along, output, tap] : llvm::zip(layout.axes, first, taps)) {
        positions.push_back(inputPosition(along.axis, output, tap));
        isInside = kernel.isWithin(positions.back(), along.axis.getInput(), isInside);
      }
      positions.push_back(inputPosition(last, first.back(), kernel.constant(0)));
      Index firstTap = kernel.space.linearize(taps, ArrayRef(windows).drop_back()) * windows.back();
      Values weights = loadWeights(panel * layout.panelElements + firstTap * plan.columns);
      return addProducts(positions, isInside, task.firstOutput + inBlock, used, weights, sums);
    });
  }

  static Index inputPosition(AxisAttr axis, Index output, Index tap) {
    return output * axis.getStride() + tap * axis.getWindowDilation() - axis.getPadding();
  }

  Values loadWeights(Index offset) {
    Values weights;
    for (int64_t tap = 0; tap < last.getWindow(); ++tap)
      weights.push_back(kernel.create<tile::LoadOp>(
          kernel.tileAt(packed, offset + tap * plan.columns, 1, plan.columns)));
    return weights;
  }

  /// Padding is multiplied like any zero, since a weight may be infinite.
  Values addProducts(ArrayRef<Index> start, Value isInside, Index channel, const Lanes &used,
                     ValueRange weights, ValueRange carried) {
    std::map<int64_t, SmallVector<std::pair<int64_t, int64_t>>> usesAtDistance;
    for (int64_t row = 0; row < plan.rows; ++row)
      for (int64_t tap = 0; tap < last.getWindow(); ++tap)
        usesAtDistance[row * last.getStride() + tap * last.getWindowDilation()].emplace_back(row,
                                                                                             tap);
    auto accumulate = [&](function_ref<Value(int64_t)> inputAt) {
      Values sums(carried);
      for (const auto &[distance, uses] : usesAtDistance) {
        Value input = inputAt(distance);
        for (auto [row, tap] : uses)
          sums[row] = multiplyAdd(kernel, input, weights[tap], sums[row]);
      }
      return sums;
    };
    auto inside = [&] {
      return accumulate([&](int64_t distance) { return read(start, distance, channel, used); });
    };
    auto outside = [&] { return accumulate([&](int64_t) { return kernel.zero(rowType); }); };
    return kernel.branch(isInside, inside, outside);
  }

  Value read(ArrayRef<Index> start, int64_t distance, Index channel, const Lanes &used) {
    SmallVector<Index> positions(start);
    positions.back() = positions.back() + distance;
    Values value = kernel.branch(
        kernel.isWithin(positions.back(), last.getInput()),
        [&]() -> Values { return {task.readInput(positions, channel, used)}; },
        [&]() -> Values { return {kernel.zero(rowType.getElementType())}; });
    return kernel.create<vector::BroadcastOp>(rowType, value.front());
  }

  void write(ArrayRef<Index> first, Index inBlock, ValueRange sums, const Lanes &used) {
    for (int64_t row = 0; row < plan.rows; ++row) {
      SmallVector<Index> positions(first);
      positions.back() = positions.back() + row;
      kernel.when(kernel.isWithin(positions.back(), last.getOutput()), [&] {
        task.writeResult(positions, inBlock, kernel.create<vector::ExtractOp>(sums[row], 0), used);
      });
    }
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  AxisAttr last;
  Value packed;
  VectorType rowType;
};

} // namespace

void emitSlidingConv(const ConvTask &task) { SlidingGenerator(task).generate(); }

} // namespace faltung::cpu
