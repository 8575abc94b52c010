#include "conv/Pooling.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/conversion/Windows.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using conv::Combiner;

Refusal checkPooling(stablehlo::ReduceWindowOp op) {
  std::optional<conv::Pooling> pooling = conv::Pooling::of(op);
  if (!pooling)
    return "TTNN pools one tensor, by maximum, minimum, or a sum that starts at zero";
  bool isDilated = llvm::any_of(pooling->window, [](auto axis) { return axis.windowDilation > 1; });
  if (!getElementTypeOrSelf(op.getResult(0)).isBF16() ||
      (isDilated && pooling->combiner == Combiner::Sum))
    return "TTNN pools only bf16, and sums only dense windows; expand it for TTNN first";
  if (pooling->window.size() != 4 || !pooling->skips(0) || !pooling->skips(3))
    return "it is not 2D and channels last; legalize for the ttnn profile first";
  return {};
}

/// What the library's pooling lacks goes into the input: its dilation, negative padding, and
/// padding of more than half the window.
Value callPool(Converter &c, WindowCall::Kind kind, Value x, stablehlo::Window window) {
  double identity = kind == WindowCall::Sum ? 0 : -INFINITY;
  Shape low, high;
  for (auto [index, axis] : llvm::enumerate(window)) {
    x = c.spread(x, int64_t(index), std::exchange(axis.inputDilation, 1) - 1, identity);
    auto excess = [limit = axis.size / 2](int64_t &amount) {
      return amount < 0 || amount > limit ? std::exchange(amount, 0) : 0;
    };
    low.push_back(excess(axis.padLow));
    high.push_back(excess(axis.padHigh));
  }
  return emitWindow(c,
                    {.kind = kind,
                     .x = c.pad(x, low, high, identity),
                     .window = {window[1], window[2]},
                     .element = getElementTypeOrSelf(x)},
                    c.chips);
}

Value lowerPooling(Converter &c, stablehlo::ReduceWindowOp op) {
  conv::Pooling pooling = *conv::Pooling::of(op);
  Type element = storedTypeOf(op.getResult(0));
  Value start = c.reshape(c.typecast(c[pooling.init], element), {1, 1, 1, 1});
  if (productOf(shapeOf(pooling.input)) == 0)
    return start;
  Value x = c.typecast(c[pooling.input], element);

  if (pooling.combiner == Combiner::Sum)
    return callPool(c, WindowCall::Sum, x, pooling.window);

  // The start takes part in every window, so the padding, which holds it too, may hold -inf.
  bool isMin = pooling.combiner == Combiner::Min;
  x = callPool(c, WindowCall::Maximum, isMin ? c.apply("neg", x) : x, pooling.window);
  x = isMin ? c.apply("neg", x) : x;
  if (scalarOf(pooling.init) == (isMin ? INFINITY : -INFINITY))
    return x;
  return c.apply(isMin ? "minimum" : "maximum", {x, start});
}

} // namespace

void addPoolingLowerings(Lowerings &lowerings) { lowerings.add(lowerPooling, checkPooling); }

} // namespace faltung::ttnn
