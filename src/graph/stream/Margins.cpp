#include "graph/stream/Margins.h"

#include "graph/axes/Axis.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

constexpr int64_t widestMargin = 4096;

/// The rows of `x` that a slice takes. If `x` is a slice too, simplifying has composed the two.
std::optional<Shape> rowsOfSlice(SliceOp slice, Value x, int64_t d) {
  Shape starts(shapeOf(x).size(), 0), steps(starts.size(), 1);
  if (auto outer = x.getDefiningOp<SliceOp>(); outer && slice.getOperand() != x) {
    x = outer.getOperand();
    starts.assign(outer.getStartIndices().begin(), outer.getStartIndices().end());
    steps.assign(outer.getStrides().begin(), outer.getStrides().end());
  }
  int64_t offset = slice.getStartIndices()[d] - starts[d], count = shapeOf(slice)[d];
  if (slice.getOperand() != x || !equalApartFrom(slice.getStartIndices(), starts, d) ||
      !equalApartFrom(slice.getStrides(), steps, d) || offset % steps[d] != 0 ||
      (count > 1 && slice.getStrides()[d] != steps[d]))
    return std::nullopt;
  return llvm::to_vector<6>(llvm::seq(offset / steps[d], offset / steps[d] + count));
}

/// The rows of `x` that `part` consists of.
std::optional<Shape> rowsOf(Value part, Value x, int64_t d) {
  if (!equalApartFrom(shapeOf(part), shapeOf(x), d) || shapeOf(part)[d] > widestMargin)
    return std::nullopt;
  if (part == x)
    return llvm::to_vector<6>(llvm::seq(shapeOf(x)[d]));
  if (auto slice = part.getDefiningOp<SliceOp>())
    return rowsOfSlice(slice, x, d);
  std::optional<Shape> rows;
  if (auto reverse = part.getDefiningOp<ReverseOp>();
      reverse && reverse.getDimensions().equals(d)) {
    rows = rowsOf(reverse.getOperand(), x, d);
    if (rows)
      std::ranges::reverse(*rows);
  } else if (auto repeat = part.getDefiningOp<BroadcastInDimOp>();
             repeat && isIdentityPermutation(repeat.getBroadcastDimensions())) {
    rows = rowsOf(repeat.getOperand(), x, d);
    if (rows)
      rows->resize(shapeOf(part)[d], rows->front());
  }
  return rows;
}

/// `depths` go from the edge outwards.
std::optional<Margin> fitMargin(ArrayRef<int64_t> depths, int64_t length) {
  if (depths.empty())
    return Margin();
  Margin margin{std::ssize(depths), depths[0], depths.size() > 1 ? depths[1] - depths[0] : 0};
  for (auto [k, depth] : llvm::enumerate(depths))
    if (depth < 0 || depth != margin.depth + static_cast<int64_t>(k) * margin.step)
      return std::nullopt;
  if (margin.reach() > std::min(margin.size + 1, length))
    return std::nullopt;
  return margin;
}

} // namespace

std::optional<Margins> findMargins(ConcatenateOp op) {
  auto d = static_cast<int64_t>(op.getDimension());
  OperandRange parts = op.getInputs();
  auto longest =
      llvm::max_element(parts, [&](Value a, Value b) { return shapeOf(a)[d] < shapeOf(b)[d]; });
  auto padded = static_cast<unsigned>(longest - parts.begin());
  int64_t length = shapeOf(*longest)[d];
  Shape before, after;
  for (auto [index, part] : llvm::enumerate(parts)) {
    if (index == padded)
      continue;
    std::optional<Shape> rows = rowsOf(part, *longest, d);
    if (!rows)
      return std::nullopt;
    for (int64_t row : *rows)
      index < padded ? before.push_back(row) : after.push_back(length - 1 - row);
  }
  std::ranges::reverse(before);
  std::optional<Margin> low = fitMargin(before, length), high = fitMargin(after, length);
  if (!low || !high)
    return std::nullopt;
  return Margins{padded, *low, *high};
}

} // namespace faltung::graph
