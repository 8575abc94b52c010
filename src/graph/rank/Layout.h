// The order in which one tensor holds the elements of another, whatever the shapes of both.
//
// A [2, 3, 4] tensor that is held as [3, 2, 4] has the layout 3 by 4, 2 by 12, 4 by 1: the sizes in
// the holder's order, each with the row-major stride that it has in the tensor itself. So a reshape
// of either changes nothing.
#pragma once

#include "stablehlo/Types.h"

namespace faltung::graph::rank {

using stablehlo::Shape;
using Sizes = llvm::ArrayRef<int64_t>;

struct Factor {
  int64_t size, stride;
  /// Whether all elements along it are equal, and the holder has only one.
  bool isSpread = false;

  bool operator==(const Factor &) const = default;
};

/// Outermost first. No size is 1.
using Layout = llvm::SmallVector<Factor, 6>;

Layout rowMajor(Sizes shape, bool isSpread = false);

/// With neighbours merged wherever they can be, so that equal layouts compare equal.
Layout joined(const Layout &layout);

/// The layout in which nothing is spread.
Layout orderOf(Layout layout);
bool hasSpread(const Layout &layout);

/// Splits factors so that each of `strides` is that of one. Fails if a size does not divide.
std::optional<Layout> cutAt(Layout layout, Sizes strides);
Shape stridesOf(const Layout &layout);

/// The innermost factors that have `count` elements together, if there are such.
std::optional<Layout> tailOf(const Layout &layout, int64_t count);

/// A factor within one axis of a shape. Its stride counts positions of that axis.
struct Part {
  int64_t axis, size, stride = 1;
  bool isSpread = false;
};
using Parts = llvm::SmallVector<Part, 8>;

/// Fails if a factor straddles two axes and does not divide there.
std::optional<Parts> partsOf(const Layout &layout, Sizes shape);
Layout layoutOf(const Parts &parts, Sizes shape);

/// The number of elements before the part at `place`, in the holder's order.
int64_t countBefore(const Parts &parts, size_t place);
/// The place of the first part of `axis`, or the number of parts.
size_t placeOf(const Parts &parts, int64_t axis);
int64_t countParts(const Parts &parts, int64_t axis);

/// The products of a shape's leading sizes, from none of them to all.
Shape boundariesOf(Sizes shape);

/// `shape` with its leading axes merged until it has at most `maxRank`.
Shape mergeLeading(Sizes shape, int64_t maxRank);

/// A shape that keeps the sizes `runs` apart, of which there are at most `maxRank`. It is `home` if
/// that will do, and otherwise has as many of its boundaries as fit.
Shape shapeAround(Sizes runs, Sizes home, int64_t maxRank);

/// `shape` after a run of `size` elements, which lies within one of its axes and after `outer`
/// others, has become `newSize` long. Nothing if it lies within none.
std::optional<Shape> resizeRun(Sizes shape, int64_t outer, int64_t size, int64_t newSize);

/// Sizes with a mark each, such as whether they are reduced. Neighbours of one mark are merged, so
/// two shapes have equal runs if they mark the same elements alike.
struct Runs {
  Shape sizes;
  llvm::SmallVector<bool> isMarked;

  void add(int64_t size, bool mark);
  bool operator==(const Runs &) const = default;
};

/// For each axis of `shape`, the one of `runs` that it lies in. An axis of size 1 gets -1.
std::optional<Shape> runOfEachAxis(Sizes runs, Sizes shape);

} // namespace faltung::graph::rank
