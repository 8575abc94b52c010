// Pooling and its gradient. As in XLA, padding and the holes of a dilated input are skipped.
#include "kernel/lowering/PaddedAxis.h"
#include "kernel/lowering/Reducer.h"
#include "stablehlo/ops/ReductionOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

using Step = function_ref<Values(ValueRange inputIndices, ValueRange state)>;

/// Steps through those elements of `input` that the window covers at `place`, in row-major order.
Values foldWindow(ScalarBuilder &b, Value input, ArrayRef<stablehlo::WindowAxis> window,
                  ValueRange place, ValueRange initial, Step step) {
  if (isEmpty(input))
    return initial;
  SmallVector<int64_t> extents;
  SmallVector<PaddedAxis> axes;
  SmallVector<AffineExpr> positions;
  for (auto [position, axis] : llvm::enumerate(window)) {
    extents.push_back(axis.size);
    axes.push_back({shapeOf(input)[position], axis.padLow, axis.padHigh, axis.inputDilation});
    int64_t tapStep = axis.size == 1 ? 0 : axis.windowDilation;
    positions.push_back(b.dim(position) * axis.stride + b.dim(window.size() + position) * tapStep);
  }
  return b.loops(extents, initial, [&](ValueRange taps, ValueRange state) {
    Values dimensions(place);
    llvm::append_range(dimensions, taps);
    auto inside = [&](ValueRange indices) { return step(indices, state); };
    return branchOnPadding(b, axes, positions, dimensions, inside, state);
  });
}

/// A window that covers everything up to each element along one axis, or everything from it on.
/// That is how JAX writes `cumsum` and its relatives.
struct Scan {
  size_t axis;
  bool isBackwards;
};

std::optional<Scan> findScan(ArrayRef<stablehlo::WindowAxis> window, ArrayRef<int64_t> shape,
                             int64_t longestWindow) {
  auto slides = [](const stablehlo::WindowAxis &axis) { return axis != stablehlo::WindowAxis(); };
  size_t axis = llvm::find_if(window, slides) - window.begin();
  if (llvm::count_if(window, slides) != 1 || shape[axis] <= longestWindow)
    return std::nullopt;
  for (bool isBackwards : {false, true}) {
    stablehlo::WindowAxis wanted = {shape[axis]};
    (isBackwards ? wanted.padHigh : wanted.padLow) = shape[axis] - 1;
    if (window[axis] == wanted)
      return Scan{axis, isBackwards};
  }
  return std::nullopt;
}

/// Takes linear time, where folding each window would take quadratic time.
Value lowerScan(Lowering &lowering, Reducer &reducer, RankedTensorType type, Scan scan) {
  ScalarBuilder &b = lowering.builder;
  Value elements = lowering.map(type.clone(reducer.getAccumulatorType()),
                                [&](ValueRange indices) { return reducer.read(indices).front(); });
  SmallVector<int64_t> steps(type.getShape());
  const int64_t last = --steps[scan.axis];
  SmallVector<bool> isParallel(steps.size(), true);
  isParallel[scan.axis] = false;

  auto advance = [&](ValueRange point, ValueRange buffers) {
    auto placeAt = [&](AffineExpr step) {
      Values place(point);
      place[scan.axis] = b.apply(scan.isBackwards ? last - step : step, point);
      return place;
    };
    Values place = placeAt(b.dim(scan.axis) + 1);
    Value total = b.make<memref::LoadOp>(buffers.front(), placeAt(b.dim(scan.axis)));
    total = reducer.combine(total, b.make<memref::LoadOp>(buffers.front(), place)).front();
    memref::StoreOp::create(b, total, buffers.front(), place);
  };
  Value totals =
      lowering.updateEach(elements, steps, isParallel, advance, /*hasRows=*/true).front();
  return lowering.map(type, [&](ValueRange indices) {
    Value total = b.make<tensor::ExtractOp>(totals, indices);
    return reducer.finish(reducer.combine(reducer.start(), total));
  });
}

/// The axes along which the window has several taps, if it takes clearly fewer steps to fold one
/// after the other. Otherwise none.
SmallVector<size_t> findSeparateAxes(ArrayRef<stablehlo::WindowAxis> window) {
  // What it costs to store an element and read it again, in taps.
  constexpr double pass = 5;
  SmallVector<size_t> axes;
  double together = 1, apart = 0;
  for (auto [position, axis] : llvm::enumerate(window)) {
    if (axis.inputDilation > 1)
      return {};
    apart *= static_cast<double>(axis.stride);
    if (axis.size == 1)
      continue;
    axes.push_back(position);
    together *= static_cast<double>(axis.size);
    apart += static_cast<double>(axis.size) + pass;
  }
  return apart < together ? axes : SmallVector<size_t>();
}

/// Folds one axis of the window in each map. The last takes the axes without taps too.
Value lowerSeparately(Lowering &lowering, Reducer &reducer, Value input, RankedTensorType type,
                      stablehlo::Window window, ArrayRef<size_t> axes) {
  ScalarBuilder &b = lowering.builder;
  SmallVector<int64_t> shape(shapeOf(input));
  Value partial;
  auto fold = [&](ArrayRef<stablehlo::WindowAxis> part, ValueRange place, ValueRange initial) {
    auto step = [&](ValueRange indices, ValueRange state) {
      return reducer.combine(state, partial ? Values{b.make<tensor::ExtractOp>(partial, indices)}
                                            : reducer.read(indices));
    };
    return foldWindow(b, partial ? partial : input, part, place, initial, step);
  };
  for (size_t axis : axes.drop_back()) {
    stablehlo::Window part(window.size());
    std::swap(part[axis], window[axis]);
    shape[axis] = type.getDimSize(axis);
    Type element = toSignless(reducer.getAccumulatorType());
    partial = lowering.map(RankedTensorType::get(shape, element), [&](ValueRange place) {
      return fold(part, place, arith::getIdentityValue(*reducer.getKind(), element, b, b.getLoc()))
          .front();
    });
  }
  return lowering.map(
      type, [&](ValueRange place) { return reducer.finish(fold(window, place, reducer.start())); });
}

Values lowerReduceWindow(Lowering &lowering, stablehlo::ReduceWindowOp op) {
  stablehlo::Window window = op.getWindow();
  std::optional<Scan> scan =
      findScan(window, shapeOf(op.getInputs().front()), lowering.policy.maxWindowedScan);
  return llvm::map_to_vector(op->getResults(), [&](OpResult result) {
    if (result.use_empty())
      return Value();
    Reducer reducer(lowering, result);
    if (scan && reducer.getKind())
      return lowerScan(lowering, reducer, cast<RankedTensorType>(result.getType()), *scan);
    if (SmallVector<size_t> axes = findSeparateAxes(window); !axes.empty() && reducer.getKind())
      return lowerSeparately(lowering, reducer, op.getInputs().front(),
                             cast<RankedTensorType>(result.getType()), window, axes);
    auto step = [&](ValueRange indices, ValueRange state) {
      return reducer.combine(state, reducer.read(indices));
    };
    return lowering.map(result.getType(), [&](ValueRange place) {
      return reducer.finish(foldWindow(lowering.builder, op.getInputs().front(), window, place,
                                       reducer.start(), step));
    });
  });
}

/// Gives whether the window at `place` covers any element, and then the indices of the chosen one.
Values selectInWindow(Lowering &lowering, stablehlo::SelectAndScatterOp op,
                      ArrayRef<stablehlo::WindowAxis> window, ValueRange place) {
  ScalarBuilder &b = lowering.builder;
  Value operand = op.getOperand();
  Values none = {b.zero(toSignless(getElementTypeOrSelf(operand))), b.zero(b.getI1Type())};
  none.append(window.size(), b.index(0));
  auto step = [&](ValueRange indices, ValueRange best) {
    Values candidate = {lowering.read(operand, indices), b.constant(b.getBoolAttr(true))};
    llvm::append_range(candidate, indices);
    Value keeps =
        b.both(best[1], lowering.evaluate(op.getSelect(), {best[0], candidate[0]}).front());
    for (auto [next, kept] : llvm::zip_equal(candidate, best))
      next = b.select(keeps, kept, next);
    return candidate;
  };
  return ValueRange(foldWindow(b, operand, window, place, none, step)).drop_front();
}

Values lowerSelectAndScatter(Lowering &lowering, stablehlo::SelectAndScatterOp op) {
  ScalarBuilder &b = lowering.builder;
  Type type = op.getType().getElementType();
  Value source = op.getSource();
  Value init = lowering.map(op.getType(),
                            [&](ValueRange) { return lowering.readAs(type, op.getInitValue()); });
  if (isEmpty(source))
    return {init};

  stablehlo::Window window = op.getWindow();
  auto areApart = llvm::map_to_vector(
      window, [](const stablehlo::WindowAxis &axis) { return axis.stride >= axis.size; });
  return lowering.updateEach(
      init, shapeOf(source), areApart, [&](ValueRange place, ValueRange buffers) {
        Values chosen = selectInWindow(lowering, op, window, place);
        ValueRange to = ValueRange(chosen).drop_front();
        b.runIf(chosen.front(), [&] {
          Values arguments = {b.make<memref::LoadOp>(buffers.front(), to),
                              lowering.readAs(type, source, place)};
          Value combined = lowering.evaluate(op.getScatter(), arguments).front();
          memref::StoreOp::create(b, combined, buffers.front(), to);
        });
      });
}

} // namespace

void addWindowRules(Rules &rules) {
  rules.add(lowerReduceWindow);
  rules.add(lowerSelectAndScatter);
}

} // namespace faltung::kernel
