#include "graph/stream/Tables.h"

#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// Slabs are multiples of the terms of a table's slope, so one like 37/100 is taken as 3/8, and the
/// window is wider by how far the two drift apart.
constexpr int64_t largestTerm = 32;

/// The least and the greatest row that a table names at each of its positions.
SmallVector<std::pair<int64_t, int64_t>> listRows(DenseIntElementsAttr table, int64_t dimension,
                                                  int64_t length) {
  ArrayRef<int64_t> shape = table.getType().getShape();
  int64_t inner = productOf(shape.drop_front(dimension + 1));
  SmallVector<std::pair<int64_t, int64_t>> rows(shape[dimension], {length, 0});
  for (auto [place, index] : llvm::enumerate(table)) {
    int64_t row = std::clamp<int64_t>(index.getSExtValue(), 0, length - 1);
    auto &[least, most] = rows[static_cast<int64_t>(place) / inner % shape[dimension]];
    least = std::min(least, row);
    most = std::max(most, row);
  }
  return rows;
}

} // namespace

std::optional<Reach> findLookupReach(const Passage &passage) {
  auto gather = dyn_cast<GatherOp>(passage.op);
  if (!gather || passage.operands[0] || passage.axis.runs > 1)
    return std::nullopt;
  ArrayRef<int64_t> looked = gather.getDimensionNumbers().getStartIndexMap();
  auto constant = gather.getStartIndices().getDefiningOp<ConstantOp>();
  auto table = constant ? dyn_cast<DenseIntElementsAttr>(constant.getValue()) : nullptr;
  if (!table || !table.getElementType().isSignlessInteger() || looked.size() != 1 ||
      gather.getSliceSizes()[looked.front()] != 1)
    return std::nullopt;

  Axis axis{looked.front()};
  int64_t length = axis.lengthIn(gather.getOperand());
  auto rows = listRows(table, passage.operands[1]->axis.dimension, length);
  double slope = static_cast<double>(length) / static_cast<double>(rows.size());
  std::optional<Reach> best;
  double bestRows = static_cast<double>(std::max<int64_t>(length / 4, 8));
  for (int64_t term = 1; term <= largestTerm; ++term) {
    int64_t other = std::llround(static_cast<double>(term) * std::max(slope, 1 / slope));
    auto [stride, dilation] = slope < 1 ? std::pair(term, other) : std::pair(other, term);
    int64_t first = unbounded, last = -unbounded;
    for (auto [position, range] : llvm::enumerate(rows)) {
      int64_t expected = static_cast<int64_t>(position) * stride;
      first = std::min(first, range.first * dilation - expected);
      last = std::max(last, range.second * dilation - expected);
    }
    // About the rows of the operand in the thinnest slab.
    double held = static_cast<double>(last - first) / static_cast<double>(dilation) +
                  static_cast<double>(stride) - std::max(slope, 1.0);
    if (held < bestRows) {
      bestRows = held;
      best = {.axis = axis,
              .length = length,
              .window = {.size = last - first + 1,
                         .stride = stride,
                         .padLow = -first,
                         .inputDilation = dilation},
              .isEndless = true};
    }
  }
  return best;
}

} // namespace faltung::graph
