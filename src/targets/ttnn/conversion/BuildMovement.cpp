#include "targets/ttnn/conversion/AxisGroups.h"
#include "targets/ttnn/conversion/Builder.h"
#include "targets/ttnn/ir/Functions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

int64_t firstAxis(function_ref<bool(int64_t)> isTouched) {
  int64_t axis = 0;
  while (!isTouched(axis))
    ++axis;
  return axis;
}

bool isPredicate(Value x) {
  auto op = x.getDefiningOp<ElementwiseOp>();
  return op && findFunction(op.getFunction())->has(Function::Predicate);
}

Value padByJoining(Builder &b, Value x, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                   double fill) {
  for (int64_t axis : llvm::seq(std::ssize(low))) {
    auto border = [&](int64_t size) {
      Shape shape(shapeOf(x));
      shape[axis] = size;
      return b.full(shape, fill, getElementTypeOrSelf(x));
    };
    SmallVector<Value> parts{x};
    if (low[axis] > 0)
      parts.insert(parts.begin(), border(low[axis]));
    if (high[axis] > 0)
      parts.push_back(border(high[axis]));
    x = b.concat(parts, axis);
  }
  return x;
}

} // namespace

std::optional<double> fillOf(Value x) {
  auto op = x.getDefiningOp<FullOp>();
  return op ? std::optional(op.getFillValue().convertToDouble()) : std::nullopt;
}

Value Builder::full(ArrayRef<int64_t> shape, double value, Type element) {
  return create<FullOp>(shape, element, builder.getF64FloatAttr(value));
}

Value Builder::typecast(Value x, Type element) {
  if (getElementTypeOrSelf(x) == element)
    return x;
  if (getElementTypeOrSelf(x).isInteger() && element.isInteger())
    return bitcast(x, element);
  // Small whole numbers are the same in every type.
  if (auto fill = fillOf(x); fill && *fill >= 0 && *fill <= 256 && *fill == std::floor(*fill))
    return full(shapeOf(x), *fill, element);
  if (auto inner = x.getDefiningOp<ReshapeOp>())
    return reshape(typecast(inner.getInput(), element), shapeOf(x));
  if (auto inner = x.getDefiningOp<TypecastOp>()) {
    bool wasWidened =
        getElementTypeOrSelf(inner.getInput()).isBF16() && getElementTypeOrSelf(x).isF32();
    if (wasWidened || isPredicate(inner.getInput()))
      return typecast(inner.getInput(), element);
  }
  return create<TypecastOp>(shapeOf(x), element, x);
}

Value Builder::reshape(Value x, ArrayRef<int64_t> shape) {
  if (auto inner = x.getDefiningOp<ReshapeOp>(); inner && shapeOf(x) != shape)
    x = inner.getInput();
  if (shapeOf(x) == shape)
    return x;
  if (std::optional<double> fill = fillOf(x))
    return full(shape, *fill, getElementTypeOrSelf(x));
  return create<ReshapeOp>(shape, getElementTypeOrSelf(x), x);
}

Value Builder::permute(Value x, ArrayRef<int64_t> order) {
  ArrayRef<int64_t> shape = shapeOf(x);
  // Axes that are neighbours before and after move as one: they are displaced by the same amount.
  Shape kept, keys(shape.size(), AxisGroups::dropped);
  llvm::copy_if(order, std::back_inserter(kept), [&](int64_t axis) { return shape[axis] != 1; });
  for (auto [place, axis] : llvm::enumerate(kept))
    keys[axis] = std::ssize(kept) + int64_t(place) -
                 llvm::count_if(kept, [a = axis](int64_t other) { return other < a; });
  AxisGroups groups(keys);
  Shape dims = llvm::map_to_vector<6>(kept, [&](int64_t axis) { return groups.groupOf(axis); });
  dims.erase(llvm::unique(dims), dims.end());

  if (dims.size() > 1 && !fillOf(x)) {
    Shape merged = groups.products(shape);
    x = create<PermuteOp>(applyPermutation(ArrayRef(merged), dims), getElementTypeOrSelf(x),
                          reshape(x, merged), ArrayRef(dims));
  }
  return reshape(x, applyPermutation(shape, order));
}

Value Builder::slice(Value x, ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                     ArrayRef<int64_t> steps) {
  ArrayRef<int64_t> shape = shapeOf(x);
  if (shape == sizes)
    return x;
  if (std::optional<double> fill = fillOf(x))
    return full(sizes, *fill, getElementTypeOrSelf(x));
  auto isTouched = [&](int64_t axis) { return sizes[axis] != shape[axis]; };
  AxisGroups groups = groupsAround(shape, isTouched);
  if (groups.size() > maxMovementRank) {
    int64_t axis = firstAxis(isTouched);
    return slice(sliceAxis(x, axis, starts[axis], sizes[axis], steps[axis]), starts, sizes, steps);
  }

  Shape from(shape.size(), 0), by(shape.size(), 1);
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(shape)))
    if (isTouched(axis))
      std::tie(from[axis], by[axis]) = std::pair(starts[axis], sizes[axis] == 1 ? 1 : steps[axis]);
  Shape result = raisedTo(maxMovementRank, groups.products(sizes)), end;
  from = raisedTo(maxMovementRank, groups.firsts(from), 0);
  by = raisedTo(maxMovementRank, groups.firsts(by));
  for (auto [start, size, step] : llvm::zip_equal(from, result, by))
    end.push_back(start + (size - 1) * step + 1);
  Value merged = reshape(x, raisedTo(maxMovementRank, groups.products(shape)));
  return reshape(create<SliceOp>(result, getElementTypeOrSelf(x), merged, ArrayRef(from),
                                 ArrayRef(end), ArrayRef(by)),
                 sizes);
}

Value Builder::sliceAxis(Value x, int64_t axis, int64_t start, int64_t size, int64_t step) {
  Shape sizes(shapeOf(x)), starts(sizes.size(), 0), steps(sizes.size(), 1);
  std::tie(starts[axis], sizes[axis], steps[axis]) = std::tuple(start, size, step);
  return slice(x, starts, sizes, steps);
}

Value Builder::pad(Value x, ArrayRef<int64_t> low, ArrayRef<int64_t> high, double fill) {
  Shape result, starts, kept, before, after;
  for (auto [size, front, back] : llvm::zip_equal(shapeOf(x), low, high)) {
    result.push_back(size + front + back);
    starts.push_back(std::max<int64_t>(-front, 0));
    before.push_back(std::max<int64_t>(front, 0));
    after.push_back(std::max<int64_t>(back, 0));
    kept.push_back(result.back() - before.back() - after.back());
  }
  Type element = getElementTypeOrSelf(x);
  if (llvm::any_of(kept, [](int64_t size) { return size <= 0; }))
    return full(result, fill, element);
  x = slice(x, starts, kept, Shape(kept.size(), 1));
  if (kept == result)
    return x;

  if (!isExactFill(fill, element))
    return padByJoining(*this, x, before, after, fill);
  auto isTouched = [&](int64_t axis) { return kept[axis] != result[axis]; };
  AxisGroups groups = groupsAround(kept, isTouched);
  if (groups.size() > maxMovementRank) {
    int64_t axis = firstAxis(isTouched);
    Shape front(kept.size(), 0), back = front;
    std::swap(front[axis], before[axis]);
    std::swap(back[axis], after[axis]);
    return pad(pad(x, front, back, fill), before, after, fill);
  }
  before = raisedTo(maxMovementRank, groups.firsts(before), 0);
  after = raisedTo(maxMovementRank, groups.firsts(after), 0);
  Value merged = reshape(x, raisedTo(maxMovementRank, groups.products(kept)));
  return reshape(create<PadOp>(raisedTo(maxMovementRank, groups.products(result)), element, merged,
                               ArrayRef(before), ArrayRef(after), APFloat(fill)),
                 result);
}

Value Builder::spread(Value x, int64_t axis, int64_t gap, double fill) {
  Shape shape(shapeOf(x)), split = shape;
  if (gap == 0 || shape[axis] <= 1)
    return x;
  split.insert(split.begin() + axis + 1, 1);
  Shape low(split.size(), 0), high = low;
  high[axis + 1] = gap;
  shape[axis] *= gap + 1;
  return sliceAxis(reshape(pad(reshape(x, split), low, high, fill), shape), axis, 0,
                   shape[axis] - gap);
}

Value Builder::concat(ArrayRef<Value> parts, int64_t axis) {
  if (parts.size() == 1)
    return parts.front();
  Shape shape(shapeOf(parts.front()));
  AxisGroups groups = groupsAround(shape, [&](int64_t other) { return other == axis; });
  SmallVector<Value> merged;
  shape[axis] = 0;
  for (Value part : parts) {
    shape[axis] += shapeOf(part)[axis];
    merged.push_back(reshape(part, raisedTo(maxMovementRank, groups.products(shapeOf(part)))));
  }
  int64_t dim = maxMovementRank - groups.size() + groups.groupOf(axis);
  return reshape(create<ConcatOp>(raisedTo(maxMovementRank, groups.products(shape)),
                                  getElementTypeOrSelf(parts.front()), merged, dim),
                 shape);
}

Value Builder::broadcast(Value x, ArrayRef<int64_t> shape) {
  if (shapeOf(x) == shape)
    return x;
  if (std::optional<double> fill = fillOf(x))
    return full(shape, *fill, getElementTypeOrSelf(x));
  Shape times;
  for (auto [own, size] : llvm::zip_equal(shapeOf(x), shape))
    times.push_back(size / own);
  AxisGroups groups = groupsAround(shape, [&](int64_t axis) { return times[axis] != 1; });
  // A second axis lets a long row be turned (NarrowRows.h).
  auto merged = [&](ArrayRef<int64_t> sizes) { return raisedTo(2, groups.products(sizes)); };
  return reshape(create<RepeatOp>(merged(shape), getElementTypeOrSelf(x),
                                  reshape(x, merged(shapeOf(x))), merged(times)),
                 shape);
}

} // namespace faltung::ttnn
