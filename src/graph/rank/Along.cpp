#include "graph/rank/Along.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {

Along::Along(Limiter &limiter, View view, int64_t axis, bool mayShare, Value result)
    : limiter(limiter), own(limiter.densify(std::move(view))), axis(axis) {
  placeAxis(result);
  own = limiter.align(own, layoutFor(own.shape));
  chooseShape(mayShare);
}

void Along::placeAxis(Value result) {
  parts = limiter.partsOf(own);
  place = placeOf(parts, axis);
  if (place == parts.size()) {
    auto before = llvm::to_vector<6>(llvm::seq(axis));
    const Wish *wish = result ? limiter.wishFor(result) : nullptr;
    std::optional<Parts> wished = wish ? partsOf(wish->order, shapeOf(result)) : std::nullopt;
    if (wished && countParts(*wished, axis) > 0)
      before = llvm::map_to_vector<6>(ArrayRef(*wished).take_front(placeOf(*wished, axis)),
                                      [](const Part &part) { return part.axis; });
    place = 0;
    for (int64_t other : before)
      for (auto [index, part] : llvm::enumerate(parts))
        if (part.axis == other)
          place = index + 1;
  }
  llvm::erase_if(parts, [&](const Part &part) { return part.axis == axis; });
  parts.insert(parts.begin() + place, {axis, own.shape[axis]});
}

void Along::chooseShape(bool mayShare) {
  int64_t maxRank = limiter.limit.maxRank;
  int64_t outer = countBefore(parts, place), size = own.shape[axis];
  shape = mergeLeading(own.home(), maxRank);
  Shape boundaries = boundariesOf(shape);
  for (heldAxis = 0; heldAxis < std::ssize(shape); ++heldAxis) {
    scale = shape[heldAxis] / size;
    if (boundaries[heldAxis] == outer && shape[heldAxis] % size == 0 && (mayShare || scale == 1))
      return;
  }

  Shape before, after;
  int64_t last = 1;
  for (int64_t boundary : llvm::concat<const int64_t>(Sizes(boundaries), Sizes(outer)))
    if (boundary > last && boundary % last == 0 && outer % boundary == 0)
      before.push_back(boundary / std::exchange(last, boundary));
  last = outer * size;
  for (int64_t boundary : boundaries)
    if (boundary > last && boundary % last == 0)
      after.push_back(boundary / std::exchange(last, boundary));
  // The axes of a frame are merged last.
  while (std::ssize(before) + 1 + std::ssize(after) > maxRank) {
    Shape &side = after.size() < 3 && before.size() > 1 ? before : after;
    side = mergeLeading(side, std::ssize(side) - 1);
  }
  heldAxis = std::ssize(before);
  scale = 1;
  shape = before;
  shape.push_back(size);
  shape.append(after);
}

Layout Along::layoutFor(Sizes sizes) const {
  Parts resized = parts;
  resized[place].size = sizes[axis];
  return layoutOf(resized, sizes);
}

Value Along::read(const View &view) {
  Shape held = shape;
  held[heldAxis] = view.shape[axis] * scale;
  return limiter.hold(view, layoutFor(view.shape), held);
}

View Along::finish(Value holder) const {
  View view = own;
  view.shape[axis] = shapeOf(holder)[heldAxis] / scale;
  view.layout = layoutFor(view.shape);
  Shape home = mergeLeading(own.home(), limiter.limit.maxRank);
  std::optional<Shape> resized =
      resizeRun(home, countBefore(parts, place), own.shape[axis], view.shape[axis]);
  view.holder = resized && home != shape ? limiter.b.reshape(holder, *resized) : holder;
  return view;
}

} // namespace faltung::graph::rank
