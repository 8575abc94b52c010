#include "targets/cpu/kernels/WinogradGuard.h"

#include "targets/cpu/kernels/FilterSummary.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <bit>

using namespace mlir;

namespace faltung::cpu {
namespace {

using Predicate = arith::CmpIPredicate;

/// A tile's peak may be this many times a window's, over the tile's error growth. The window's sum
/// is then off by less than 1e-3 of its peak times the sum of the weights' magnitudes.
constexpr double contrastBudget = 256;
/// Rounding errors line up where products are equal, or tiny beside the sum so far. So the budget
/// of a longer sum than this shrinks in proportion. With a stride, one tap's products meet all
/// others.
constexpr double budgetedProducts = 192, budgetedStridedProducts = 48;
/// Below this contrast most sums of any input would be direct ones.
constexpr double leastContrast = 2;
/// Between these, no step of Winograd overflows, or loses precision to underflow.
constexpr float largestInput = 0x1p56F;
constexpr float smallestPeak = 0x1p-80F;

constexpr int32_t fromWinograd = -1;
constexpr int32_t fromZeros = -2;

double findAllowedContrast(const ConvLayout &layout) {
  int64_t terms = productOf(layout.collect(&AxisLayout::terms));
  double products = std::min(layout.plan.inputBlock, layout.inputChannels) * layout.taps * terms;
  double share = std::min((terms > 1 ? budgetedStridedProducts : budgetedProducts) / products, 1.0);
  return std::max(contrastBudget * share / layout.getErrorGrowth(), leastContrast);
}

/// Lane `i` of the result is the largest lane of `vectors[i]`.
Value findLargestOfEach(KernelBuilder &kernel, Values vectors) {
  auto lanes = static_cast<int64_t>(vectors.size());
  for (int64_t half = lanes / 2; half > 0; half /= 2) {
    SmallVector<int64_t> straight;
    SmallVector<int64_t> crossed;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      straight.push_back((lane & half) == 0 ? lane : lanes + lane);
      crossed.push_back(straight.back() ^ half);
    }
    for (int64_t i = 0; i < half; ++i) {
      Value kept = kernel.create<vector::ShuffleOp>(vectors[i], vectors[i + half], straight);
      Value moved = kernel.create<vector::ShuffleOp>(vectors[i], vectors[i + half], crossed);
      vectors[i] = kernel.create<arith::MaxSIOp>(kept, moved);
    }
  }
  return vectors.front();
}

} // namespace

WinogradGuard::WinogradGuard(const ConvTask &task, const Phase &phase, Value patch)
    : task(task), phase(phase), kernel(task.kernel), layout(task.layout), plan(layout.plan),
      one(kernel.allLanes(1)), patch(patch) {
  Type i32 = kernel.builder.getI32Type();
  int64_t outputs = task.room.rows * layout.tileOutputs;
  peaks = kernel.allocate(i32, task.room.patchPositions + plan.lanes);
  isMended = kernel.allocate(kernel.builder.getI8Type(), task.room.rows);
  sources = kernel.allocate(i32, outputs);
  direct.filter = phase.filter;
  direct.windows = kernel.allocate(i32, outputs);
  direct.sums = kernel.allocate(kernel.builder.getF32Type(),
                                roundUp(outputs, plan.directRows) * plan.outputBlock);
}

Value WinogradGuard::number(int32_t value) const {
  return kernel.create<arith::ConstantIntOp>(value, 32);
}

Index WinogradGuard::windowAt(ArrayRef<Index> place, ArrayRef<Index> element) const {
  SmallVector<Index> point;
  for (auto [axis, step, inTile] : llvm::zip(layout.axes, place, element))
    point.push_back(step * axis.patchPerStep + inTile * axis.axis.getStride());
  return kernel.linearize(point, task.collect(&TaskAxis::patch));
}

Index WinogradGuard::sourceAt(ArrayRef<Index> place, ArrayRef<Index> element) const {
  return task.rowOf(place) * layout.tileOutputs + kernel.space.linearize(element, plan.tile);
}

SmallVector<Index> WinogradGuard::countElements(ArrayRef<Index> place) const {
  SmallVector<Index> counts;
  for (auto [along, axis, first] :
       llvm::zip(layout.axes, task.axes, task.findFirstResults(phase, place)))
    counts.push_back(kernel.minimum((axis.output - first).ceilDiv(along.phases), along.tile));
  return counts;
}

void WinogradGuard::measure(Index begin, Index end, Index channels, Value continues) {
  Lanes all = kernel.allLanes(plan.lanes);
  Value zeros = kernel.spread(number(0), plan.lanes);
  // A vector's worth of positions waits for its last one, unless the patch ends first.
  Index isLast = 1 - kernel.minimum(task.patchPositions - end, 1);
  Index skipped = kernel.name(begin.floorDiv(plan.lanes));
  kernel.loop((end + isLast * (plan.lanes - 1)).floorDiv(plan.lanes) - skipped, [&](Index run) {
    Index first = (skipped + run) * plan.lanes;
    auto include = [&](ArrayRef<Index> vector, ValueRange known) {
      Values largest(known);
      for (int64_t position = 0; position < plan.lanes; ++position) {
        Index start = (first + position) * layout.pitch + vector.front() * plan.lanes;
        largest[position] = kernel.create<arith::MaxSIOp>(
            known[position], magnitudeBits(kernel, kernel.load(patch, start + all.index, all)));
      }
      return largest;
    };
    Value peak = findLargestOfEach(
        kernel, kernel.fold(channels.ceilDiv(plan.lanes), Values(plan.lanes, zeros), include));
    if (continues) {
      Value earlier = kernel.load(peaks, first + all.index, all);
      peak = kernel.create<arith::MaxSIOp>(
          peak, kernel.create<arith::SelectOp>(continues, earlier, zeros));
    }
    kernel.store(peak, peaks, first + all.index, all);
  });
}

/// Along each axis in turn, over the patch as one flat run. Where no window starts, the result
/// means nothing.
void WinogradGuard::widenPeaksToWindows() {
  Lanes all = kernel.allLanes(plan.lanes);
  SmallVector<Index> strides = kernel.stridesOf(task.collect(&TaskAxis::patch), 1);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    int64_t window = layout.axes[axis].window;
    if (window == 1)
      continue;
    Index perTap = kernel.multiply(strides[axis], task.axes[axis].gridPerTap);
    Index starts =
        kernel.assume(task.patchPositions - perTap * (window - 1), task.room.patchPositions + 1);
    kernel.loop(starts.ceilDiv(plan.lanes), [&](Index run) {
      Index at = run * plan.lanes + all.index;
      auto include = [&](ArrayRef<Index> tap, ValueRange peak) -> Values {
        Value next = kernel.load(peaks, at + kernel.multiply(tap.front() + 1, perTap), all);
        return {kernel.create<arith::MaxSIOp>(peak.front(), next)};
      };
      Values peak = kernel.fold(kernel.constant(window - 1), kernel.load(peaks, at, all), include);
      kernel.store(peak.front(), peaks, at, all);
    });
  }
}

Value WinogradGuard::findFloor(Value tilePeak) {
  Value share = kernel.create<arith::ConstantOp>(
      kernel.builder.getF32FloatAttr(static_cast<float>(1 / findAllowedContrast(layout))));
  Value floor = kernel.create<arith::MulFOp>(
      kernel.create<arith::BitcastOp>(share.getType(), tilePeak), share);
  floor = kernel.create<arith::MaxSIOp>(kernel.create<arith::BitcastOp>(tilePeak.getType(), floor),
                                        number(std::bit_cast<int32_t>(smallestPeak)));
  Value couldOverflow = kernel.create<arith::CmpIOp>(Predicate::sgt, tilePeak,
                                                     number(std::bit_cast<int32_t>(largestInput)));
  // Floors are compared without a sign, so this one is above every peak.
  floor = kernel.create<arith::SelectOp>(couldOverflow, number(-1), floor);
  Value isEmpty = kernel.create<arith::CmpIOp>(Predicate::eq, tilePeak, number(0));
  return kernel.create<arith::SelectOp>(isEmpty, number(0), floor);
}

Value WinogradGuard::listTile(ArrayRef<Index> place, Value floor, Value usesWinograd, Value count) {
  auto list = [&](ArrayRef<Index> element, ValueRange listed) -> Values {
    Index window = windowAt(place, element);
    Value peak = kernel.load(peaks, window, one);
    Value isZero = kernel.create<arith::CmpIOp>(Predicate::eq, peak, number(0));
    Value stands = kernel.create<arith::CmpIOp>(Predicate::uge, peak, floor);
    Value source = kernel.create<arith::SelectOp>(stands, number(fromWinograd), listed.front());
    source = kernel.create<arith::SelectOp>(isZero, number(fromZeros), source);
    source = kernel.create<arith::SelectOp>(usesWinograd, source, listed.front());
    kernel.store(source, sources, sourceAt(place, element), one);

    // The next place on the list is always written, and taken only if the sum needs it.
    kernel.store(kernel.create<arith::IndexCastOp>(peak.getType(), kernel.valueOf(window)),
                 direct.windows,
                 kernel.bindNumber(listed.front(), task.room.rows * layout.tileOutputs), one);
    Value isListed = kernel.create<arith::CmpIOp>(Predicate::sge, source, number(0));
    return {kernel.create<arith::AddIOp>(listed.front(),
                                         kernel.create<arith::ExtUIOp>(peak.getType(), isListed))};
  };
  return kernel.fold(countElements(place), count, list).front();
}

Index WinogradGuard::listDirectSums(Value usesWinograd) {
  widenPeaksToWindows();
  // Elements past the end count too, and so do those whose windows only spare taps meet: what they
  // hold is part of the tile.
  auto countWindows = [](const AxisLayout &along) { return along.tile + along.countSpareTaps(); };
  SmallVector<Index> tile = kernel.constants(llvm::map_to_vector(layout.axes, countWindows));
  tile.back() = kernel.constant(1);
  const AxisLayout &last = layout.axes.back();
  auto judgeTile = [&](ArrayRef<Index> place, ValueRange count) {
    auto include = [&](ArrayRef<Index> row, ValueRange known) {
      Values range(known);
      Index first = windowAt(place, row);
      for (int64_t element = 0; element < countWindows(last); ++element) {
        Value peak = kernel.load(peaks, first + element * last.axis.getStride(), one);
        range = {kernel.create<arith::MinSIOp>(range[0], peak),
                 kernel.create<arith::MaxSIOp>(range[1], peak)};
      }
      return range;
    };
    Values range = kernel.fold(tile, {number(INT32_MAX), number(0)}, include);
    Value floor = findFloor(range[1]);
    Value needsMending = kernel.create<arith::SelectOp>(
        usesWinograd, kernel.create<arith::CmpIOp>(Predicate::ult, range[0], floor),
        kernel.create<arith::ConstantIntOp>(1, 1));
    kernel.store(needsMending, isMended, task.rowOf(place), one);
    return kernel.branch(
        needsMending, [&] { return Values{listTile(place, floor, usesWinograd, count.front())}; },
        [&] { return Values(count); });
  };
  return kernel.bindNumber(
      kernel.fold(task.collect(&TaskAxis::steps), number(0), judgeTile).front(),
      task.room.rows * layout.tileOutputs + 1);
}

void WinogradGuard::addDirectProducts(Index count, Index firstChannel, Index channels,
                                      Value continues) {
  direct.count = count;
  emitScatteredProducts(task, direct, patch, firstChannel, channels, continues);
}

void WinogradGuard::mendTile(ArrayRef<Index> place, const StridedView &tileSums) {
  Lanes all = kernel.allLanes(plan.lanes);
  auto mend = [&](ArrayRef<Index> element) {
    auto fill = [&](function_ref<Value(Index)> sumAt) {
      kernel.loop(task.outputs.ceilDiv(plan.lanes), [&](Index vector) {
        Index channel = vector * plan.lanes + all.index;
        kernel.store(sumAt(channel), tileSums.buffer, tileSums.at(element) + channel, all);
      });
    };
    Value source = kernel.load(sources, sourceAt(place, element), one);
    kernel.when(kernel.create<arith::CmpIOp>(Predicate::eq, source, number(fromZeros)),
                [&] { fill([&](Index) { return kernel.zero(kernel.builder.getF32Type()); }); });
    kernel.when(kernel.create<arith::CmpIOp>(Predicate::sge, source, number(0)), [&] {
      Index row = kernel.bindNumber(source, task.room.rows * layout.tileOutputs) * plan.outputBlock;
      fill([&](Index channel) { return kernel.load(direct.sums, row + channel, all); });
    });
  };
  Value flag = kernel.load(isMended, task.rowOf(place), one);
  kernel.when(kernel.create<arith::CmpIOp>(Predicate::ne, flag, kernel.zero(flag.getType())),
              [&] { kernel.nest(countElements(place), mend); });
}

} // namespace faltung::cpu
