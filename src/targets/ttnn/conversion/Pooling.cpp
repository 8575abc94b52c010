#include "conv/Pooling.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using conv::Combiner;
using stablehlo::WindowAxis;

Refusal checkPooling(stablehlo::ReduceWindowOp op) {
  std::optional<conv::Pooling> pooling = conv::Pooling::of(op);
  if (!pooling)
    return "TTNN pools one tensor, by maximum, minimum, or a sum that starts at zero";
  if (!isa<FloatType>(getElementTypeOrSelf(op.getResult(0))))
    return "TTNN pools in bf16, which would round integers";
  if (pooling->window.size() != 4 || !pooling->skips(0) || !pooling->skips(3))
    return "it is not 2D and channels last; legalize for the ttnn profile first";
  return {};
}

/// Puts into the input what the library's pooling lacks: its dilation, negative padding, and
/// padding of more than half the window. `inLibrary` tells whether any may stay in the window.
Value padInput(Converter &c, Value x, MutableArrayRef<WindowAxis> window, double identity,
               bool inLibrary) {
  Shape low, high;
  for (auto [index, axis] : llvm::enumerate(window)) {
    x = c.spread(x, int64_t(index), std::exchange(axis.inputDilation, 1) - 1, identity);
    auto excess = [&, limit = inLibrary ? axis.size / 2 : 0](int64_t &amount) {
      return amount < 0 || amount > limit ? std::exchange(amount, 0) : 0;
    };
    low.push_back(excess(axis.padLow));
    high.push_back(excess(axis.padHigh));
  }
  return c.pad(x, low, high, identity);
}

/// The library's average pooling has no dilation.
Value sumOfSlices(Converter &c, Value x, ArrayRef<WindowAxis> window) {
  for (auto [index, axis] : llvm::enumerate(window)) {
    Value sum;
    for (int64_t tap : llvm::seq(axis.size)) {
      Value part = c.sliceAxis(x, int64_t(index), tap * axis.windowDilation,
                               axis.outputSize(shapeOf(x)[index]), axis.stride);
      sum = sum ? c.apply("add", {sum, part}) : part;
    }
    x = sum;
  }
  return x;
}

Value callPool(Converter &c, Value x, ArrayRef<WindowAxis> window, bool isSum,
               ArrayRef<int64_t> result) {
  ArrayRef<int64_t> shape = shapeOf(x);
  const WindowAxis &rows = window[1], &columns = window[2];
  Type element = getElementTypeOrSelf(x), bf16 = c.builder.getBF16Type();
  x = c.reshape(x, {1, 1, productOf(shape.drop_back()), shape.back()});
  x = c.typecast(x, bf16, isSum ? "avg_pool2d" : "max_pool2d");
  Shape flat{1, 1, productOf(result.drop_back()), shape.back()}, size{rows.size, columns.size},
      stride{rows.stride, columns.stride}, dilation{rows.windowDilation, columns.windowDilation},
      padding{rows.padLow, rows.padHigh, columns.padLow, columns.padHigh};
  Value pooled = isSum ? c.create<AvgPool2dOp>(flat, bf16, x, shape[0], shape[1], shape[2], size,
                                               stride, padding, 1)
                       : c.create<MaxPool2dOp>(flat, bf16, x, shape[0], shape[1], shape[2], size,
                                               stride, padding, dilation);
  return c.reshape(c.typecast(pooled, element), result);
}

Value lowerPooling(Converter &c, stablehlo::ReduceWindowOp op) {
  conv::Pooling pooling = *conv::Pooling::of(op);
  Type element = storedTypeOf(op.getResult(0));
  ArrayRef<int64_t> result = shapeOf(op.getResult(0));
  Value start = c.reshape(c.typecast(c[pooling.init], element), {1, 1, 1, 1});
  if (productOf(shapeOf(pooling.input)) == 0)
    return start;
  Value x = c.typecast(c[pooling.input], element);

  if (pooling.combiner == Combiner::Sum) {
    bool isDense =
        llvm::all_of(pooling.window, [](const WindowAxis &a) { return a.windowDilation == 1; });
    x = padInput(c, x, pooling.window, 0, isDense);
    return isDense ? callPool(c, x, pooling.window, /*isSum=*/true, result)
                   : sumOfSlices(c, x, pooling.window);
  }

  // The start takes part in every window, so the padding, which holds it too, may hold -inf.
  bool isMin = pooling.combiner == Combiner::Min;
  x = padInput(c, isMin ? c.apply("neg", x) : x, pooling.window, -INFINITY, /*inLibrary=*/true);
  x = callPool(c, x, pooling.window, /*isSum=*/false, result);
  x = isMin ? c.apply("neg", x) : x;
  if (scalarOf(pooling.init) == (isMin ? INFINITY : -INFINITY))
    return x;
  return c.apply(isMin ? "minimum" : "maximum", {x, start});
}

} // namespace

void addPoolingLowerings(Lowerings &lowerings) { lowerings.add(lowerPooling, checkPooling); }

} // namespace faltung::ttnn
