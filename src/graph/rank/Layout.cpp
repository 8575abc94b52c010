#include "graph/rank/Layout.h"

#include "support/Integers.h"

namespace faltung::graph::rank {

static Shape rowMajorStrides(Sizes shape) {
  Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(productOf(shape.drop_front(axis + 1)));
  return strides;
}

Layout rowMajor(Sizes shape, bool isSpread) { return joined({{productOf(shape), 1, isSpread}}); }

Layout joined(const Layout &layout) {
  Layout result;
  for (const Factor &factor : layout) {
    if (factor.size <= 1)
      continue;
    if (!result.empty() && result.back().isSpread == factor.isSpread &&
        result.back().stride == factor.size * factor.stride)
      result.back() = {result.back().size * factor.size, factor.stride, factor.isSpread};
    else
      result.push_back(factor);
  }
  return result;
}

Layout orderOf(Layout layout) {
  for (Factor &factor : layout)
    factor.isSpread = false;
  return joined(layout);
}

bool hasSpread(const Layout &layout) {
  return llvm::any_of(layout, [](const Factor &factor) { return factor.isSpread; });
}

std::optional<Layout> cutAt(Layout layout, Sizes strides) {
  for (int64_t stride : strides) {
    Factor *cut = llvm::find_if(layout, [&](const Factor &factor) {
      return factor.stride < stride && stride < factor.stride * factor.size;
    });
    if (cut == layout.end())
      continue;
    int64_t end = cut->stride * cut->size;
    if (stride % cut->stride != 0 || end % stride != 0)
      return std::nullopt;
    cut->size = stride / cut->stride;
    layout.insert(cut, {end / stride, stride, cut->isSpread});
  }
  return layout;
}

Shape stridesOf(const Layout &layout) {
  return llvm::map_to_vector<6>(layout, [](const Factor &factor) { return factor.stride; });
}

std::optional<Layout> tailOf(const Layout &layout, int64_t count) {
  Layout tail;
  for (Factor factor : llvm::reverse(layout)) {
    if (count % factor.size != 0 && factor.size % count != 0)
      return std::nullopt;
    factor.size = std::min(factor.size, count);
    count /= factor.size;
    tail.insert(tail.begin(), factor);
  }
  return joined(tail);
}

std::optional<Parts> partsOf(const Layout &layout, Sizes shape) {
  Shape strides = rowMajorStrides(shape);
  std::optional<Layout> cut = cutAt(layout, strides);
  if (!cut)
    return std::nullopt;
  Parts parts;
  for (const Factor &factor : *cut) {
    int64_t axis = llvm::count_if(strides, [&](int64_t stride) { return stride > factor.stride; });
    parts.push_back({axis, factor.size, factor.stride / strides[axis], factor.isSpread});
  }
  return parts;
}

Layout layoutOf(const Parts &parts, Sizes shape) {
  Shape strides = rowMajorStrides(shape);
  Layout layout;
  for (const Part &part : parts)
    layout.push_back({part.size, part.stride * strides[part.axis], part.isSpread});
  return joined(layout);
}

int64_t countBefore(const Parts &parts, size_t place) {
  int64_t count = 1;
  for (const Part &part : llvm::ArrayRef(parts).take_front(place))
    count *= part.size;
  return count;
}

size_t placeOf(const Parts &parts, int64_t axis) {
  return llvm::find_if(parts, [&](const Part &part) { return part.axis == axis; }) - parts.begin();
}

int64_t countParts(const Parts &parts, int64_t axis) {
  return llvm::count_if(parts, [&](const Part &part) { return part.axis == axis; });
}

Shape boundariesOf(Sizes shape) {
  Shape boundaries{1};
  for (int64_t size : shape)
    boundaries.push_back(boundaries.back() * size);
  return boundaries;
}

Shape mergeLeading(Sizes shape, int64_t maxRank) {
  if (std::ssize(shape) <= maxRank)
    return Shape(shape);
  Shape merged{productOf(shape.drop_back(maxRank - 1))};
  llvm::append_range(merged, shape.take_back(maxRank - 1));
  return merged;
}

Shape shapeAround(Sizes runs, Sizes home, int64_t maxRank) {
  if (productOf(home) != productOf(runs))
    return Shape(runs);
  if (std::ssize(home) <= maxRank && runOfEachAxis(runs, home))
    return Shape(home);
  Shape shape(runs), wanted = boundariesOf(home);
  for (int64_t boundary : llvm::reverse(wanted)) {
    Shape present = boundariesOf(shape);
    int64_t axis = llvm::upper_bound(present, boundary) - present.begin() - 1;
    if (std::ssize(shape) >= maxRank || present[axis] == boundary ||
        boundary % present[axis] != 0 || present[axis + 1] % boundary != 0)
      continue;
    shape[axis] = present[axis + 1] / boundary;
    shape.insert(shape.begin() + axis, boundary / present[axis]);
  }
  return shape;
}

std::optional<Shape> resizeRun(Sizes shape, int64_t outer, int64_t size, int64_t newSize) {
  Shape boundaries = boundariesOf(shape), resized(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (outer % boundaries[axis] == 0 && boundaries[axis + 1] % (outer * size) == 0) {
      resized[axis] = shape[axis] / size * newSize;
      return resized;
    }
  return std::nullopt;
}

void Runs::add(int64_t size, bool mark) {
  if (size == 1)
    return;
  if (sizes.empty() || isMarked.back() != mark) {
    sizes.push_back(1);
    isMarked.push_back(mark);
  }
  sizes.back() *= size;
}

std::optional<Shape> runOfEachAxis(Sizes runs, Sizes shape) {
  Shape places;
  int64_t run = -1, left = 1;
  for (int64_t size : shape) {
    while (size > 1 && left == 1 && run + 1 < std::ssize(runs))
      left = runs[++run];
    if (left % size != 0)
      return std::nullopt;
    left /= size;
    places.push_back(size == 1 ? -1 : run);
  }
  return productOf(runs) == productOf(shape) ? std::optional(places) : std::nullopt;
}

} // namespace faltung::graph::rank
