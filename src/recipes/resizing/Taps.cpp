// A position that is off by its last bit can choose another element, or move a byte by one. So each
// rounding here is deliberate: it is that of PyTorch's kernels on a CPU with fused multiply-adds.
// The build fuses nothing by itself, so the tables are the same on every machine.
#include "recipes/resizing/Taps.h"

#include <cmath>
#include <numbers>

namespace faltung::recipes {
namespace {

template <typename Real>
Real multiplyAdd(Real x, Real y, Real z, bool isFused) {
  return isFused ? std::fma(x, y, z) : x * y + z;
}

template <typename Real>
Real stepOf(const Resizing &resizing, const ResizedAxis &axis) {
  if (resizing.coordinates == ResizeCoordinates::AlignCorners ||
      resizing.coordinates == ResizeCoordinates::HalfPixelCornerStep)
    return axis.size > 1 ? Real(axis.length - 1) / Real(axis.size - 1) : 0;
  return axis.scale > 0 ? Real(1 / axis.scale) : Real(axis.length) / Real(axis.size);
}

template <typename Real>
Real positionOf(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  Real step = stepOf<Real>(resizing, axis);
  if (resizing.coordinates == ResizeCoordinates::AlignCorners ||
      resizing.coordinates == ResizeCoordinates::Asymmetric)
    return step * Real(result);
  if (resizing.coordinates == ResizeCoordinates::HalfPixelForNearest)
    return Real(step * (double(result) + 0.5));
  bool isFused = resizing.filter != ResizeFilter::Linear || !axis.isF32 ||
                 resizing.coordinates == ResizeCoordinates::HalfPixelFused;
  return multiplyAdd(step, Real(result) + Real(0.5), Real(-0.5), isFused);
}

/// The last element that is not after `position`, once that is rounded to f32. Before the first
/// element, that is -1.
int64_t elementAt(double position, const ResizedAxis &axis) {
  return int64_t(std::min<double>(std::floor(float(position)), double(axis.length - 1)));
}

/// Gives a weight to the next element. Those beyond an edge pass theirs to the one at the edge.
template <typename Real>
void addTap(Taps &taps, const ResizedAxis &axis, int64_t element, Real weight) {
  element = std::clamp<int64_t>(element, 0, axis.length - 1);
  if (taps.weights.empty())
    taps.first = element;
  taps.weights.resize(element - taps.first + 1);
  taps.weights.back() = Real(taps.weights.back()) + weight;
  taps.peak = std::max(taps.peak, taps.weights.back());
}

/// Keys' filter at a distance of up to 2.
template <typename Real>
Real cubic(Real x, Real a, bool isFused) {
  if (x < 1)
    return multiplyAdd(std::fma(a + 2, x, -(a + 3)) * x, x, Real(1), isFused);
  return multiplyAdd(std::fma(std::fma(a, x, -5 * a), x, 8 * a), x, -4 * a, isFused);
}

template <typename Real>
Real sinc(Real x) {
  Real angle = x * std::numbers::pi_v<Real>;
  return x == 0 ? 1 : std::sin(angle) / angle;
}

/// Two or four taps, however far apart the results are.
template <typename Real>
Taps interpolatingTaps(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  bool isLinear = resizing.filter == ResizeFilter::Linear;
  Real position = positionOf<Real>(resizing, axis, result);
  if (isLinear)
    position = std::max<Real>(position, 0);
  int64_t left = elementAt(position, axis);
  Real after = std::clamp<Real>(position - Real(left), 0, 1), before = 1 - after;
  Taps taps;
  if (isLinear) {
    addTap(taps, axis, left, before);
    addTap(taps, axis, left + 1, after);
  } else {
    for (int64_t element = left - 1; Real distance : {after + 1, after, before, before + 1})
      addTap(taps, axis, element++, cubic<Real>(distance, -0.75, /*isFused=*/false));
  }
  return taps;
}

int radiusOf(ResizeFilter filter) {
  return filter == ResizeFilter::Linear ? 1 : filter == ResizeFilter::Cubic ? 2 : 3;
}

template <typename Real>
Real antialiasingWeight(ResizeFilter filter, Real distance) {
  if (distance >= Real(radiusOf(filter)))
    return 0;
  if (filter == ResizeFilter::Linear)
    return 1 - distance;
  if (filter == ResizeFilter::Lanczos)
    return Real(sinc(distance) * sinc(distance / 3.0));
  return cubic<Real>(distance, -0.5, /*isFused=*/true);
}

template <typename Real>
Taps antialiasingTaps(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  Real step = stepOf<Real>(resizing, axis), stretch = std::max<Real>(step, 1);
  Real centre = Real(step * (double(result) + 0.5));
  Real reach = Real(radiusOf(resizing.filter)) * stretch, shrink = Real(1.0 / stretch);
  auto edgeAt = [&](Real position) {
    return int64_t(std::clamp(position + 0.5, 0.0, double(axis.length)));
  };
  int64_t first = edgeAt(centre - reach);
  int64_t end = std::min(edgeAt(centre + reach), first + 2 * int64_t(std::ceil(reach)) + 1);

  llvm::SmallVector<Real, 16> weights;
  Real total = 0;
  for (int64_t element = first; element < end; ++element) {
    Real distance = Real((Real(element) - centre + 0.5) * shrink);
    total += weights.emplace_back(antialiasingWeight(resizing.filter, std::abs(distance)));
  }
  Taps taps;
  for (int64_t element = first; Real weight : weights)
    addTap(taps, axis, element++, total == 0 ? weight : weight / total);
  return taps;
}

Taps areaTaps(const ResizedAxis &axis, int64_t result) {
  double scale = axis.scale > 0 ? axis.scale : double(axis.size) / double(axis.length);
  double step = 1 / scale, start = std::min(double(result) * step, double(axis.length));
  auto first = int64_t(start);
  Taps taps;
  if (axis.anyGrows) {
    auto beyond = float(std::max(std::fma(-double(first + 1), scale, double(result + 1)), 0.0));
    beyond -= std::floor(beyond);
    addTap(taps, axis, first, 1 - beyond);
    addTap(taps, axis, first + 1, beyond);
    return taps;
  }
  constexpr double leastOverlap = 1e-3;
  double width = std::min(step, double(axis.length) - start), end = start + width;
  for (int64_t element = first; double(element) < end; ++element) {
    double overlap = std::min(end, double(element + 1)) - std::max(start, double(element));
    if (overlap > leastOverlap)
      addTap(taps, axis, element, float(overlap / width));
  }
  return taps;
}

/// Far enough beyond an edge, one position is as good as another.
double givenPosition(const GivenPositions &given, const ResizedAxis &axis, int64_t result,
                     double reach) {
  double position = given.positionOf(axis.axis, result);
  return std::fmin(std::fmax(position, -reach), double(axis.length - 1) + reach);
}

Taps givenTaps(const Resizing &resizing, const GivenPositions &given, const ResizedAxis &axis,
               int64_t result) {
  double stretch = resizing.antialiases ? std::max(stepOf<double>(resizing, axis), 1.0) : 1;
  double reach = radiusOf(resizing.filter) * stretch, total = 0;
  double position = givenPosition(given, axis, result, reach);
  Taps taps;
  for (auto element = int64_t(std::floor(position - reach)) + 1;
       double(element) <= position + reach; ++element) {
    if (given.excludesOutside && (element < 0 || element >= axis.length))
      continue;
    double distance = std::abs(double(element) - position) / stretch;
    double weight = resizing.filter == ResizeFilter::Linear
                        ? 1 - distance
                        : cubic(distance, given.cubicCoefficient, /*isFused=*/true);
    addTap(taps, axis, element, weight);
    total += weight;
  }
  if (total != 0 && (resizing.antialiases || given.excludesOutside))
    for (double &weight : taps.weights)
      weight /= total;
  return taps;
}

template <typename Real>
Taps tapsIn(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  if (resizing.given)
    return givenTaps(resizing, *resizing.given, axis, result);
  if (resizing.filter == ResizeFilter::Area)
    return areaTaps(axis, result);
  return widens(resizing) ? antialiasingTaps<Real>(resizing, axis, result)
                          : interpolatingTaps<Real>(resizing, axis, result);
}

} // namespace

int64_t nearestSource(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  if (resizing.given)
    return int64_t(givenPosition(*resizing.given, axis, result, /*reach=*/0));
  double position = axis.isF32 ? positionOf<float>(resizing, axis, result)
                               : positionOf<double>(resizing, axis, result);
  double shift = resizing.rounding == ResizeRounding::HalfUp ? 0.5 : 0;
  return elementAt(std::max(position, 0.0) + shift, axis);
}

Taps tapsOf(const Resizing &resizing, const ResizedAxis &axis, int64_t result) {
  Taps taps =
      axis.isF32 ? tapsIn<float>(resizing, axis, result) : tapsIn<double>(resizing, axis, result);
  // A scale that is too small for the size puts results beyond the end.
  return taps.weights.empty() ? Taps{.first = axis.length - 1, .weights = {0}} : taps;
}

} // namespace faltung::recipes
