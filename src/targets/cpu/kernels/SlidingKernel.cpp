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
        last(layout.axes.back().axis), packed(task.conv.getPacked()),
        rowType(VectorType::get({1, plan.columns}, task.conv.getSumType())) {}

  void generate() {
    SmallVector<Index> counts = task.collect(&TaskAxis::steps);
    counts.back() = kernel.name(counts.back().ceilDiv(plan.rows));
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      SmallVector<Index> first;
      for (auto [axis, step] : llvm::zip(task.axes, point))
        first.push_back(
            kernel.name(axis.firstStep + step * (&axis == &task.axes.back() ? plan.rows : 1)));
      // Most of a whole run's inputs are known to be inside.
      auto emitRun = [&](bool whole) {
        isWhole = whole;
        kernel.loopOverLanes(task.outputs, plan.columns, [&](Index inBlock, const Lanes &used) {
          if (!plan.ownsResults)
            prefetchRun(first, inBlock - used.index);
          write(first, inBlock, sumRun(first, inBlock, used), used);
        });
      };
      kernel.when(
          kernel.isWithin(first.back() + plan.rows - 1, task.axes.back().output),
          [&] { emitRun(true); }, [&] { emitRun(false); });
    });
  }

private:
  /// The results' lines may be in another core's cache, and a store cannot start to get them early.
  void prefetchRun(ArrayRef<Index> first, Index inBlock) {
    SmallVector<Index> positions(first);
    kernel.when(kernel.isWithin(inBlock % lineElements, plan.columns), [&] {
      for (int64_t row = 0; row < plan.rows; ++row) {
        task.prefetchResult(positions, inBlock + 2 * lineElements, 1);
        positions.back() = positions.back() + 1;
      }
    });
  }

  Values sumRun(ArrayRef<Index> first, Index inBlock, const Lanes &used) {
    SmallVector<int64_t> windows = layout.collect(&AxisLayout::taps);
    auto outerTaps = llvm::map_to_vector(ArrayRef(windows).drop_back(),
                                         [&](int64_t taps) { return kernel.constant(taps); });
    Index panel = (task.firstOutput + inBlock - used.index).floorDiv(plan.columns);
    Values zeros(plan.rows, kernel.zero(rowType));
    return kernel.fold(outerTaps, zeros, [&](ArrayRef<Index> taps, ValueRange sums) {
      SmallVector<Index> positions;
      Value isInside;
      for (auto [along, axis, output, tap] : llvm::zip(layout.axes, task.axes, first, taps)) {
        positions.push_back(inputPosition(along.axis, output, tap));
        if (!axis.staysInside)
          isInside = kernel.isWithin(positions.back(), axis.input, isInside);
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
      weights.push_back(
          kernel.convertFactor(kernel.create<tile::LoadOp>(kernel.tileAt(
                                   packed, offset + tap * plan.columns, 1, plan.columns)),
                               rowType.getElementType(), /*isUnsigned=*/false));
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
    int64_t furthest =
        (plan.rows - 1) * last.getStride() + (last.getWindow() - 1) * last.getWindowDilation();
    bool isInside = isWhole && distance >= last.getPadding() &&
                    distance <= furthest - task.axes.back().overhang;
    Values value = kernel.branch(
        isInside ? Value() : kernel.isWithin(positions.back(), task.axes.back().input),
        [&]() -> Values { return {task.readInput(positions, channel, used)}; },
        [&]() -> Values { return {kernel.zero(rowType.getElementType())}; });
    return kernel.create<vector::BroadcastOp>(rowType, value.front());
  }

  void write(ArrayRef<Index> first, Index inBlock, ValueRange sums, const Lanes &used) {
    for (int64_t row = 0; row < plan.rows; ++row) {
      SmallVector<Index> positions(first);
      positions.back() = positions.back() + row;
      kernel.when(isWhole ? Value() : kernel.isWithin(positions.back(), task.axes.back().output),
                  [&] {
                    task.writeResult(positions, inBlock,
                                     kernel.create<vector::ExtractOp>(sums[row], 0), used);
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
  /// Whether all outputs of the run that is being emitted exist.
  bool isWhole = false;
};

} // namespace

void emitSlidingConv(const ConvTask &task) { SlidingGenerator(task).generate(); }

} // namespace faltung::cpu
