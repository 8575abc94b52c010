#include "targets/ttnn/conversion/AxisGroups.h"
#include "targets/ttnn/conversion/Builder.h"
#include "targets/ttnn/ir/Functions.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// Results keep this rank, that of a convolution's, so that chains need no reshape.
constexpr int64_t usualRank = 4;

/// The inflation that is not worth a reshape.
constexpr double tolerated = 1.3;

Shape withLastAxisSplit(Shape shape, int64_t columns) {
  shape.back() /= columns;
  shape.push_back(columns);
  return shape;
}

/// The length of the rows into which to split the last axis of `merged`, if that wastes less in
/// tiles. The tensor's own last axis is preferred, since its neighbours use that one too.
std::optional<int64_t> chooseColumns(const Shape &merged, int64_t ownColumns) {
  constexpr int64_t negligible = 16 * tileSize * tileSize, maxColumns = 4096;
  auto isGood = [](const Shape &shape) {
    return inflationOf(shape) <= tolerated || tiledElements(shape) <= negligible;
  };
  if (merged.size() > 1 && isGood(merged))
    return std::nullopt;
  if (merged.back() % ownColumns == 0 && isGood(withLastAxisSplit(merged, ownColumns)))
    return ownColumns;

  std::optional<int64_t> best;
  int64_t least = tiledElements(merged);
  for (int64_t columns = std::min(merged.back(), maxColumns); columns > 1; --columns) {
    if (merged.back() % columns != 0)
      continue;
    if (int64_t size = tiledElements(withLastAxisSplit(merged, columns)); size < least)
      std::tie(best, least) = std::pair(columns, size);
  }
  return best;
}

/// The shape that a whole operand already has, if every other operand is whole too, or one row of
/// it, or one element. Reshaping a tiled tensor copies it.
std::optional<Shape> findSharedShape(ArrayRef<Value> operands, ArrayRef<int64_t> shape) {
  for (Value whole : operands) {
    auto reshape = whole.getDefiningOp<ReshapeOp>();
    ArrayRef<int64_t> present = shapeOf(reshape ? reshape.getInput() : whole);
    if (shapeOf(whole) != shape || present.size() != usualRank || inflationOf(present) > tolerated)
      continue;
    auto fits = [&](Value x) {
      int64_t elements = productOf(shapeOf(x));
      bool isRow = elements == present.back() && shapeOf(x).back() == elements;
      return shapeOf(x) == shape || elements == 1 || isRow;
    };
    if (llvm::all_of(operands, fits))
      return Shape(present);
  }
  return std::nullopt;
}

int64_t lastWideAxis(ArrayRef<int64_t> shape) {
  for (int64_t size : llvm::reverse(shape))
    if (size != 1)
      return size;
  return 1;
}

} // namespace

Value Builder::apply(StringRef name, ArrayRef<Value> given) {
  const Function &function = *findFunction(name);
  SmallVector<Value> operands(given);
  Shape shape(shapeOf(operands.front()));
  for (Value operand : operands)
    for (auto [size, own] : llvm::zip_equal(shape, shapeOf(operand)))
      size = std::max(size, own);

  if (function.has(Function::Commutes) && fillOf(operands.front()))
    std::swap(operands.front(), operands.back());
  FloatAttr scalar;
  if (function.has(Function::TakesScalar) && fillOf(operands.back()) &&
      shapeOf(operands.front()).equals(shape) &&
      isExactScalar(*fillOf(operands.back()), getElementTypeOrSelf(operands.back())))
    scalar = builder.getF64FloatAttr(*fillOf(operands.pop_back_val()));

  // An axis's key tells which operands are broadcast along it.
  Shape keys;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    int64_t key = 0;
    for (Value operand : operands)
      key = 2 * key + int64_t(shapeOf(operand)[axis] == 1);
    keys.push_back(size == 1 ? AxisGroups::dropped : key);
  }
  AxisGroups groups(keys);
  if (groups.size() >= maxBroadcastRank)
    return apply(name, llvm::map_to_vector(given, [&](Value x) { return broadcast(x, shape); }));

  std::optional<int64_t> columns =
      chooseColumns(raisedTo(1, groups.products(shape)), lastWideAxis(shape));
  std::optional<Shape> shared = findSharedShape(operands, shape);
  auto tiledShape = [&](ArrayRef<int64_t> own) {
    if (shared)
      return own.equals(shape) ? *shared : raisedTo(usualRank, {productOf(own)});
    Shape merged = raisedTo(1, groups.products(own));
    if (columns)
      merged = withLastAxisSplit(merged, merged.back() == 1 ? 1 : *columns);
    return raisedTo(usualRank, merged);
  };
  for (Value &operand : operands)
    operand = reshape(operand, tiledShape(shapeOf(operand)));
  Type element = getElementTypeOrSelf(operands.front());
  return reshape(create<ElementwiseOp>(tiledShape(shape), element, name, operands, scalar), shape);
}

Value Builder::apply(StringRef function, Value x, double scalar) {
  return apply(function, {x, full(Shape(shapeOf(x).size(), 1), scalar, getElementTypeOrSelf(x))});
}

Value Builder::bitcast(Value x, Type element) {
  Type from = getElementTypeOrSelf(x), ui32 = builder.getIntegerType(32, /*isSigned=*/false);
  if (from == element)
    return x;
  if (auto fill = fillOf(x); fill && from.isInteger() && element.isInteger()) {
    auto bits = uint32_t(int64_t(*fill));
    return full(shapeOf(x), element == ui32 ? double(bits) : double(int32_t(bits)), element);
  }
  if (from != ui32 && element != ui32)
    return bitcast(bitcast(x, ui32), element);

  ArrayRef<int64_t> shape = shapeOf(x);
  Shape tiled{productOf(shape)};
  if (std::optional<int64_t> columns = chooseColumns(tiled, lastWideAxis(shape)))
    tiled = withLastAxisSplit(tiled, *columns);
  x = reshape(x, findSharedShape(x, shape).value_or(raisedTo(usualRank, tiled)));
  auto earlier = x.getDefiningOp<BitcastOp>();
  if (earlier && getElementTypeOrSelf(earlier.getInput()) == element)
    return reshape(earlier.getInput(), shape);
  return reshape(create<BitcastOp>(shapeOf(x), element, x), shape);
}

Value Builder::reduce(StringRef function, Value x, ArrayRef<int64_t> axes) {
  Shape keys, result(shapeOf(x));
  for (int64_t size : result)
    keys.push_back(size == 1 ? AxisGroups::dropped : 0);
  for (int64_t axis : axes)
    if (std::exchange(result[axis], 1) != 1)
      keys[axis] = 1;
  if (shapeOf(x).equals(result))
    return x;

  AxisGroups groups(keys);
  Shape merged = groups.products(shapeOf(x)), kept = groups.products(result), dims;
  if (std::optional<int64_t> columns = chooseColumns(merged, lastWideAxis(shapeOf(x)))) {
    merged = withLastAxisSplit(merged, *columns);
    kept = withLastAxisSplit(kept, kept.back() == 1 ? 1 : *columns);
  }
  merged = raisedTo(usualRank, merged);
  kept = raisedTo(usualRank, kept);
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(merged)))
    if (merged[axis] != kept[axis])
      dims.push_back(axis);
  return reshape(
      create<ReduceOp>(kept, getElementTypeOrSelf(x), function, reshape(x, merged), ArrayRef(dims)),
      result);
}

} // namespace faltung::ttnn
