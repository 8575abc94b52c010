#include "targets/cpu/planning/SizeClass.h"

#include "support/Integers.h"

#include <cmath>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// From here on a layer has so many tasks that more would not change them.
constexpr int64_t manyPositions = 1 << 13, usualManyPositions = 1 << 15;
constexpr int64_t nearlyManyPositions = 1 << 9;
constexpr int64_t veryShort = 2, shortExtent = 16;
constexpr int64_t leastBits = 2;
/// Extents tend to be a small odd number times a power of two.
constexpr std::array sampleFactors = {3.0 / 4, 7.0 / 8, 1.0, 3.0 / 2};

/// The extent that an axis has in its class, unless it is one of those that share the rest.
std::optional<int64_t> findOwnExtent(AxisAttr axis, int64_t longest) {
  if (axis.getOutput() <= veryShort)
    return axis.getOutput();
  if (axis.getOutput() > shortExtent || 2 * axis.getOutput() >= longest)
    return std::nullopt;
  return axis.getWindow() > 1 ? axis.getOutput() : 4;
}

GeometryAttr withOutputs(GeometryAttr geometry, ArrayRef<int64_t> outputs) {
  SmallVector<AxisAttr> axes;
  for (auto [axis, output] : llvm::zip_equal(geometry.getAxes(), outputs))
    axes.push_back(AxisAttr::get(geometry.getContext(), output, output, axis.getWindow(),
                                 axis.getStride(), axis.getPadding(), axis.getInputDilation(),
                                 axis.getWindowDilation()));
  return GeometryAttr::get(geometry.getContext(), geometry.getGroups(), geometry.getInputChannels(),
                           geometry.getOutputChannels(), axes);
}

} // namespace

int64_t countPositions(GeometryAttr geometry) {
  return productOf(ArrayRef<int64_t>(geometry.getOutputExtents()).drop_back(2));
}

bool hasManyPositions(GeometryAttr geometry) { return countPositions(geometry) >= manyPositions; }

SizeClass::SizeClass(GeometryAttr geometry) : geometry(geometry) {
  int64_t positions = countPositions(geometry);
  int64_t rest = hasManyPositions(geometry) ? usualManyPositions
                                            : int64_t{1} << (llvm::Log2_64(2 * positions) / 2 * 2);
  int64_t longest = 0;
  for (AxisAttr axis : geometry.getAxes())
    longest = std::max(longest, axis.getOutput());
  for (auto [number, axis] : llvm::enumerate(geometry.getAxes())) {
    std::optional<int64_t> own = findOwnExtent(axis, longest);
    extents.push_back(own.value_or(1));
    rest /= extents.back();
    if (!own)
      freeAxes.push_back(number);
  }
  // The others get powers of two, the inner ones the larger.
  int64_t bits = llvm::Log2_64(std::max<int64_t>(rest * 3 / 2, 1));
  for (auto [done, number] : llvm::enumerate(freeAxes)) {
    int64_t share =
        std::max<int64_t>(bits / static_cast<int64_t>(freeAxes.size() - done), leastBits);
    extents[number] = int64_t{1} << share;
    bits -= share;
  }
}

GeometryAttr SizeClass::scaledBy(double factor) const {
  SmallVector<int64_t> outputs = extents;
  for (size_t number : freeAxes)
    outputs[number] = std::lround(static_cast<double>(outputs[number]) * factor);
  return withOutputs(geometry, outputs);
}

GeometryAttr SizeClass::usualWithOwnLastAxis() const {
  SmallVector<int64_t> outputs = extents;
  outputs.back() = geometry.getAxes().back().getOutput();
  return withOutputs(geometry, outputs);
}

SmallVector<GeometryAttr> SizeClass::samples() const {
  // A lone axis is often several that were merged.
  double power = freeAxes.size() == 1 ? 2 : 1;
  return llvm::map_to_vector(sampleFactors,
                             [&](double factor) { return scaledBy(std::pow(factor, power)); });
}

std::optional<GeometryAttr> SizeClass::findLarge() const {
  int64_t positions = countPositions(geometry);
  if (freeAxes.empty() || positions < nearlyManyPositions || positions >= manyPositions)
    return std::nullopt;
  return scaledBy(static_cast<double>(manyPositions) / nearlyManyPositions);
}

SmallVector<int64_t, 4> SizeClass::sortAlongLikeAxes(SmallVector<int64_t, 4> tile,
                                                     ArrayRef<int64_t> patterns) const {
  auto kindOf = [&](size_t number) {
    AxisAttr axis = geometry.getAxes()[number];
    return std::tuple(axis.getWindow(), axis.getStride(), axis.getInputDilation(),
                      axis.getWindowDilation(), patterns.empty() ? 1 : patterns[number]);
  };
  for (size_t outer : freeAxes)
    for (size_t inner : freeAxes)
      if (outer < inner && tile[outer] > tile[inner] && tile[inner] > 1 &&
          kindOf(outer) == kindOf(inner))
        std::swap(tile[outer], tile[inner]);
  return tile;
}

GeometryAttr withoutExtents(GeometryAttr geometry) {
  return withOutputs(geometry, SmallVector<int64_t>(geometry.getAxes().size(), 1));
}

} // namespace faltung::cpu
