// Gathers and scatters.
#include "onnx/import/ops/Indexing.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// Each element's own place, but with `indices` along `axis`.
Tensor coordinatesOf(Tensor indices, int64_t axis) {
  SmallVector<Tensor> parts;
  for (int64_t other : llvm::seq(indices.rank()))
    parts.push_back(other == axis
                        ? indices
                        : indices.builder().iota(indices.shape(), indices.elementType(), other));
  return stack(parts, indices.rank());
}

Tensor gather(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  Tensor indices = checkedIndices(node, node.input(1), x.size(axis));
  std::shared_ptr<const Numbers> known = node.ifKnown(indices);
  if (!known)
    return take(x, axis, indices);
  // Later passes see through a slice.
  Shape places(known->begin(), known->end());
  int64_t first = places.empty() ? 0 : places[0], step = places.size() > 1 ? places[1] - first : 1;
  if (step <= 0 || llvm::any_of(llvm::seq<int64_t>(1, std::max<int64_t>(std::ssize(places), 1)),
                                [&](int64_t i) { return places[i] - places[i - 1] != step; }))
    return take(x, axis, places, indices.shape());
  return b.reshapeAxes(b.sliceAxis(x, axis, first, std::ssize(places), step), axis, 1,
                       indices.shape());
}

/// The indices of GatherElements and ScatterElements.
Tensor elementIndices(Node &node, Tensor x, int64_t axis) {
  Tensor indices = node.input(1);
  requireRank(node, indices, x.rank());
  for (int64_t other : otherAxes(x, axis))
    if (indices.size(other) > x.size(other))
      node.fail("the indices " + describe(indices.getType()) + " reach beyond " +
                describe(x.getType()));
  return checkedIndices(node, indices, x.size(axis));
}

Tensor gatherElements(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  return takeAlong(x, axis, elementIndices(node, x, axis));
}

/// The indices of GatherND and ScatterND, after those of the `batch` first axes.
Tensor tupleIndices(Node &node, Tensor x, int64_t batch) {
  Tensor indices = node.input(1);
  int64_t last = indices.rank() - 1, count = indices.size(last);
  if (batch < 0 || batch > last || count > x.rank() - batch ||
      indices.shape().take_front(batch) != x.shape().take_front(batch))
    node.fail("the indices " + describe(indices.getType()) + " do not fit " +
              describe(x.getType()));
  SmallVector<Tensor> parts;
  for (int64_t axis : llvm::seq(batch))
    parts.push_back(node.b.iota(indices.shape().drop_back(), node.b.builder.getI64Type(), axis));
  for (int64_t part : llvm::seq(count))
    parts.push_back(checkedIndices(node, elementAlong(indices, last, part), x.size(batch + part)));
  return parts.empty() ? indices : stack(parts, last);
}

Tensor gatherTuples(Node &node) {
  Tensor x = node.input(0), indices = tupleIndices(node, x, node.integer("batch_dims", 0));
  return node.b.gather(x, indices, axesBetween(0, indices.shape().back()));
}

Tensor scatter(Node &node, Tensor x, Tensor indices) {
  TensorBuilder &b = node.b;
  Tensor updates = node.input(2);
  Shape axes = axesBetween(0, indices.shape().back());
  StringRef reduction = node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction != "mean")
    return b.scatter(x, indices, updates, axes,
                     llvm::StringSwitch<StringRef>(reduction)
                         .Case("add", "add")
                         .Case("mul", "multiply")
                         .Case("max", "maximum")
                         .Case("min", "minimum")
                         .Default(""));
  Tensor sums = b.scatter(widenForMean(x), indices, widenForMean(updates), axes, "add");
  Tensor counts =
      b.scatter(fullLike(sums, 1), indices, fullLike(widenForMean(updates), 1), axes, "add");
  Tensor mean = sums / counts;
  if (isa<IntegerType>(x.elementType()))
    mean = select(mean * counts > sums, mean - 1, mean);
  return convert(mean, x.elementType());
}

Tensor scatterElements(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  return scatter(node, x, coordinatesOf(elementIndices(node, x, axis), axis));
}

Tensor scatterTuples(Node &node) {
  Tensor x = node.input(0);
  return scatter(node, x, tupleIndices(node, x, 0));
}

Tensor updateCache(Node &node) {
  TensorBuilder &b = node.b;
  Tensor cache = node.input(0), update = node.input(1);
  int64_t axis = axisOf(node, node.integer("axis", -2), cache.rank()), length = cache.size(axis);
  Shape shape(cache.shape());
  shape[axis] = std::min(update.size(axis), length);
  requireShape(node, "update", update, shape);
  Tensor places = b.iota({cache.size(0), shape[axis]}, b.builder.getI64Type(), 1);
  if (node.has(2))
    places = places + spread(node.input(2), places, 0);
  if (node.choice("mode", {"linear", "circular"}) == "circular")
    places = elementwise("remainder", {places, length});
  node.require((places >= 0) & (places < length), "it writes beyond its cache", "index");
  Tensor indices = stack({b.iota(places.shape(), places.elementType(), 0), places}, 2);
  return b.scatter(cache, indices, b.moveAxis(update, axis, 1), {0, axis});
}

Tensor reverseSequences(Node &node) {
  Tensor x = node.input(0), lengths = node.input(1);
  int64_t batch = axisOf(node, node.integer("batch_axis", 1), x.rank());
  int64_t time = axisOf(node, node.integer("time_axis", 0), x.rank());
  node.require((lengths >= 0) & (lengths <= x.size(time)), "a length is out of range");
  Tensor places = node.b.iota(x.shape(), lengths.elementType(), time);
  lengths = spread(lengths, x, batch);
  return takeAlong(x, time, select(places < lengths, lengths - 1 - places, places));
}

// The shapes of these depend on values, so they serve only for computing shapes and masks.

Shape nonZeroPlaces(Node &node, size_t input) {
  Shape places;
  for (auto [place, number] : llvm::enumerate(node.knownNumbers(input)))
    if (number != 0)
      places.push_back(static_cast<int64_t>(place));
  return places;
}

Tensor nonZero(Node &node) {
  Tensor x = node.input(0);
  Shape places = nonZeroPlaces(node, 0), coordinates;
  for (int64_t axis : llvm::seq(x.rank()))
    for (int64_t place : places)
      coordinates.push_back(place / productOf(x.shape().drop_front(axis + 1)) % x.size(axis));
  return node.b.table(coordinates, {x.rank(), std::ssize(places)}, node.b.builder.getI64Type());
}

Tensor compress(Node &node) {
  Tensor x = node.input(0);
  if (!node.has("axis"))
    x = node.b.reshape(x, {productOf(x.shape())});
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  Shape places = nonZeroPlaces(node, 1);
  llvm::erase_if(places, [&](int64_t place) { return place >= x.size(axis); });
  return take(x, axis, places, {std::ssize(places)});
}

} // namespace

Tensor takeAlong(Tensor x, int64_t axis, Tensor indices) {
  return x.builder().gather(x, coordinatesOf(indices, axis), axesBetween(0, x.rank()));
}

void addIndexing(Rules &rules) {
  rules.add("Compress", compress);
  rules.add("Gather", gather);
  rules.add("GatherElements", gatherElements);
  rules.add("GatherND", gatherTuples);
  rules.add("NonZero", nonZero);
  rules.add("ReverseSequence", reverseSequences);
  rules.add("Scatter", scatterElements);
  rules.add("ScatterElements", scatterElements);
  rules.add("ScatterND", scatterTuples);
  rules.add("TensorScatter", updateCache);
}

} // namespace faltung::onnx::reading
