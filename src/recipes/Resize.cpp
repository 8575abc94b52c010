#include "recipes/Resize.h"

#include "recipes/Arguments.h"
#include "recipes/resizing/Interpolate.h"
#include "stablehlo/Limits.h"
#include "stablehlo/building/Arrays.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

void requireFittingModes(const Arguments &check, const Resizing &resizing, Type element) {
  using enum ResizeFilter;
  using enum ResizeCoordinates;
  if (resizing.filter != Nearest && !isa<FloatType>(element) && !element.isUnsignedInteger(8))
    check.fail("only the nearest filter takes " + describe(element) +
               "; the others take floats or ui8");
  if (resizing.antialiases && (resizing.filter == Nearest || resizing.filter == Area))
    check.fail("only the linear, cubic and lanczos filters antialias");
  bool isHalfPixel = resizing.coordinates == HalfPixel || resizing.coordinates == HalfPixelFused;
  if (resizing.filter == Area && !isHalfPixel)
    check.fail("the area filter needs half-pixel coordinates");
  if (widens(resizing) && !isHalfPixel && resizing.coordinates != HalfPixelCornerStep)
    check.fail("antialiasing needs half-pixel coordinates");
}

SmallVector<ResizedAxis> axesOf(const Arguments &check, Tensor x, const Resizing &resizing,
                                ArrayRef<int64_t> places) {
  size_t count = places.size();
  if (!resizing.scales.empty() && resizing.scales.size() != count)
    check.fail("scales has " + Twine(resizing.scales.size()) + " entries, but must have " +
               Twine(count));
  Type element = x.elementType();
  bool sumsBytes = resizing.filter != ResizeFilter::Nearest && element.isUnsignedInteger(8);
  bool isF32 = resizing.hasF32Positions || !(element.isF64() || sumsBytes);

  SmallVector<ResizedAxis> axes;
  for (auto [i, place, size] : llvm::enumerate(places, resizing.sizes)) {
    double scale = resizing.scales.empty() ? 0 : resizing.scales[i];
    if (scale != 0 && !(scale >= 1.0 / maxElements && scale <= maxElements))
      check.fail(llvm::formatv("the scale {0:e} is out of range", scale));
    if (x.size(place) == 0 && size > 0)
      check.fail("dimension " + Twine(place) + " has no elements to make " + Twine(size) + " from");
    axes.push_back({place, x.size(place), size, scale, isF32, /*anyGrows=*/false});
  }
  bool anyGrows = llvm::any_of(axes, [](const ResizedAxis &axis) {
    return axis.scale > 0 ? axis.scale > 1 : axis.size > axis.length;
  });
  for (ResizedAxis &axis : axes)
    axis.anyGrows = anyGrows;
  return axes;
}

/// Repeats and even steps become a broadcast and a slice, which need no table and which later
/// passes see through.
Tensor copyNearest(const Arguments &check, Tensor x, const Resizing &resizing,
                   ArrayRef<ResizedAxis> axes, ArrayRef<int64_t> resultShape) {
  TensorBuilder &b = x.builder();
  Shape repeats(x.rank(), 1);
  for (const ResizedAxis &axis : axes) {
    check.requireRoomFor({axis.size});
    auto results = llvm::seq(axis.size);
    auto sourceOf = [&](int64_t i) { return nearestSource(resizing, axis, i); };
    int64_t factor = axis.size / axis.length, first = sourceOf(0), step = sourceOf(1) - first;
    if (axis.size % axis.length == 0 &&
        llvm::all_of(results, [&](int64_t i) { return sourceOf(i) == i / factor; }))
      repeats[axis.axis] = factor;
    else if (axis.size > 1 && step > 0 &&
             llvm::all_of(results, [&](int64_t i) { return sourceOf(i) == first + i * step; }))
      x = b.sliceAxis(x, axis.axis, first, axis.size, step);
    else
      x = take(x, axis.axis, llvm::map_to_vector(results, sourceOf), {axis.size});
  }

  Shape repeated, kept;
  for (auto [length, factor] : llvm::zip_equal(x.shape(), repeats)) {
    kept.push_back(std::ssize(repeated));
    repeated.push_back(length);
    if (factor > 1)
      repeated.push_back(factor);
  }
  return b.reshape(b.broadcast(x, repeated, kept), resultShape);
}

} // namespace

Tensor resize(Tensor x, const Resizing &resizing) {
  Arguments check("resize", x);
  requireFittingModes(check, resizing, x.elementType());
  Shape places = check.axes(resizing.axes, resizing.sizes.size());
  Shape shape = check.resultShape(places, resizing.sizes);
  SmallVector<ResizedAxis> axes = axesOf(check, x, resizing, places);
  if (llvm::is_contained(resizing.sizes, 0))
    return x.builder().full(0, shape, x.elementType());
  return resizing.filter == ResizeFilter::Nearest ? copyNearest(check, x, resizing, axes, shape)
                                                  : interpolate(check, x, resizing, axes);
}

} // namespace faltung::recipes
