#include "targets/ttnn/preparation/LibraryCalls.h"

#include "stablehlo/building/Arrays.h"
#include "targets/ttnn/Plans.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Shape;
using stablehlo::TensorBuilder;

template <typename Op, typename... Arguments>
Tensor call(Tensor x, ArrayRef<int64_t> shape, Type element, const Arguments &...arguments) {
  TensorBuilder &b = x.builder();
  return {b, Op::create(b.builder, b.loc, b.tensorType(shape, element), x, arguments...)};
}

Tensor asRows(Tensor x) { return x.builder().reshape(x, flattened(x.shape())); }

Type positionType(Tensor x) { return x.builder().builder.getIntegerType(32, /*isSigned=*/false); }

Chips chipsAround(Tensor x) { return chipsOf(x.getParentBlock()->getParentOp()); }

} // namespace

Tensor callArgmax(Tensor x) {
  TensorBuilder &b = x.builder();
  Tensor rows = asRows(x), places = call<ArgmaxOp>(rows, {1, 1, rows.size(2), 1}, positionType(x));
  return convert(b.reshape(places, x.shape().drop_back()), b.builder.getI32Type());
}

Tensor callArgsort(Tensor keys) {
  Tensor rows = asRows(keys);
  return keys.builder().reshape(call<ArgsortOp>(rows, rows.shape(), positionType(keys)),
                                keys.shape());
}

Tensor callTakeAlong(Tensor x, Tensor positions) {
  Tensor stored = convert(x, storedTypeOf(x)), index = asRows(positions);
  Tensor taken = call<TakeAlongOp>(asRows(stored), index.shape(), stored.elementType(), index);
  return convert(x.builder().reshape(taken, positions.shape()), x.elementType());
}

Tensor callLayerNorm(Tensor x, float epsilon, bool isCentred) {
  Tensor rows = asRows(x);
  auto create =
      isCentred ? call<LayerNormOp, ValueRange, APFloat> : call<RmsNormOp, ValueRange, APFloat>;
  return x.builder().reshape(create(rows, rows.shape(), x.elementType(), {}, APFloat(epsilon)),
                             x.shape());
}

Tensor callGroupNorm(Tensor x, int64_t images, int64_t groups, float epsilon) {
  TensorBuilder &b = x.builder();
  Shape shape{images, 1, productOf(x.shape().drop_back()) / images, x.shape().back()};
  std::optional<GroupNormPlan> plan = planGroupNorm(shape, groups, widthOf(x), chipsAround(x));
  if (!plan)
    return {};
  return b.reshape(call<GroupNormOp>(b.reshape(x, shape), shape, x.elementType(), ValueRange(),
                                     APFloat(epsilon), groups, Shape{plan->columns, plan->rows},
                                     plan->blocks),
                   x.shape());
}

/// Zeros fill the features to whole tiles, and change no score.
Tensor callAttention(Tensor query, Tensor key, Tensor value, Tensor isVisible, float scale,
                     bool isCausal) {
  TensorBuilder &b = query.builder();
  int64_t features = roundUp(std::max(key.size(3), value.size(3)), tileSize);
  std::optional<int64_t> chunk =
      chooseAttentionChunk(std::min(query.size(2), key.size(2)), features, chipsAround(query));
  if (!chunk)
    return {};
  auto filled = [&](Tensor x) { return b.padAxis(x, 3, 0, features - x.size(3)); };
  query = filled(query);
  key = filled(key);
  // A chunk of scores that are all -inf would give NaNs.
  constexpr double hidden = -1e30;
  Value mask = isVisible ? select(isVisible, 0, b.full(hidden, {}, query.elementType())) : Tensor();
  Tensor y = call<AttentionOp>(query, query.shape(), query.elementType(), key, filled(value), mask,
                               APFloat(scale), isCausal, *chunk);
  y = b.sliceAxis(y, 3, 0, value.size(3));
  if (!isVisible)
    return y;
  return select(b.reshapeAxes(reduce(isVisible, "maximum", 3), 3, 0, {1}), y, 0);
}

/// Each call takes two neighbouring axes, from the back. The axes behind them count as columns.
Tensor callUpsample(Tensor x, ArrayRef<int64_t> factors) {
  TensorBuilder &b = x.builder();
  Shape shape(x.shape());
  if (shape.back() * widthOf(x) > smallestOf(chipsAround(x)).longestRow())
    return {};
  for (int64_t axis = std::max<int64_t>(x.rank() - 3, 0); axis >= 0; --axis) {
    ArrayRef<int64_t> sizes = shape;
    bool takesNext = axis + 3 == x.rank();
    Shape scale{factors[axis], takesNext ? factors[axis + 1] : 1};
    if (productOf(scale) == 1)
      continue;
    Shape image{productOf(sizes.take_front(axis)), sizes[axis],
                productOf(sizes.drop_front(axis + 1).drop_back()), sizes.back()};
    x = call<UpsampleOp>(b.reshape(x, image),
                         {image[0], image[1] * scale[0], image[2] * scale[1], image[3]},
                         x.elementType(), scale);
    shape[axis] *= scale[0];
    shape[axis + 1] *= scale[1];
    x = b.reshape(x, shape);
  }
  return x;
}

Tensor callGuard(Tensor x, Tensor hasWrapped, StringRef subject) {
  Tensor any = reduce(convert(hasWrapped, x.builder().builder.getF32Type()), "maximum",
                      stablehlo::axesBetween(0, x.rank()));
  Tensor stored = convert(x, storedTypeOf(x));
  return convert(call<GuardOp>(stored, x.shape(), stored.elementType(), any, subject),
                 x.elementType());
}

std::optional<int64_t> boundOfPositions(Operation *op) {
  if (!isa<ArgmaxOp, ArgsortOp>(op))
    return std::nullopt;
  return stablehlo::shapeOf(op->getOperand(0)).back();
}

} // namespace faltung::ttnn
