#include "graph/stream/Tables.h"

#include "graph/stream/Rows.h"
#include "stablehlo/building/Arrays.h"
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
constexpr int64_t longestPeriod = 1024;
constexpr int64_t largestPattern = 1 << 22;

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

/// A constant's elements, row by row.
using RowList = std::vector<SmallVector<Attribute, 1>>;

/// Whether the later row is the earlier one with `advance` added.
bool follows(ArrayRef<Attribute> earlier, ArrayRef<Attribute> later, int64_t advance) {
  return llvm::equal(earlier, later, [&](Attribute a, Attribute b) {
    return advance == 0 ? a == b
                        : cast<IntegerAttr>(a).getInt() + advance == cast<IntegerAttr>(b).getInt();
  });
}

std::optional<Pattern> fitPeriod(const RowList &rows, int64_t period, bool mayAdvance) {
  int64_t length = std::ssize(rows), begin = (length - period) / 2, end = begin;
  Pattern pattern{.period = period};
  if (mayAdvance)
    pattern.advance = cast<IntegerAttr>(rows[begin + period].front()).getInt() -
                      cast<IntegerAttr>(rows[begin].front()).getInt();
  auto repeats = [&](int64_t row) {
    return follows(rows[row], rows[row + period], pattern.advance);
  };
  while (end + period < length && repeats(end))
    ++end;
  while (begin > 0 && repeats(begin - 1))
    --begin;
  pattern.head = begin;
  pattern.tail = length - end - period;
  // Less than this could be chance.
  if (end - begin < 2 * period || 2 * (pattern.head + pattern.tail) > length)
    return std::nullopt;
  return pattern;
}

DenseElementsAttr shorten(const RowList &rows, const Pattern &pattern, RankedTensorType type,
                          Axis axis) {
  int64_t length = std::ssize(rows);
  int64_t skipped = (length - pattern.head - pattern.tail) / pattern.period - 1;
  int64_t kept = length - skipped * pattern.period;
  int64_t inner = productOf(type.getShape().drop_front(axis.dimension + 1));
  Shape shape(type.getShape());
  shape[axis.dimension] = kept;
  SmallVector<Attribute> elements;
  for (int64_t place : llvm::seq(productOf(shape))) {
    int64_t row = place / inner % kept;
    bool isTail = row >= kept - pattern.tail;
    Attribute element =
        rows[isTail ? row + length - kept : row][place / inner / kept * inner + place % inner];
    if (isTail && pattern.advance != 0)
      element = IntegerAttr::get(type.getElementType(),
                                 cast<IntegerAttr>(element).getInt() - skipped * pattern.advance);
    elements.push_back(element);
  }
  return DenseElementsAttr::get(type.clone(shape), elements);
}

} // namespace

std::optional<Pattern> findPattern(Value constant, Axis axis) {
  auto op = constant.getDefiningOp<ConstantOp>();
  auto table = op ? dyn_cast<DenseElementsAttr>(op.getValue()) : nullptr;
  if (!table || axis.runs > 1 || table.empty() || table.size() > largestPattern)
    return std::nullopt;
  int64_t length = axis.lengthIn(constant);
  int64_t inner = productOf(shapeOf(constant).drop_front(axis.dimension + 1));
  RowList rows(length);
  for (auto [place, element] : llvm::enumerate(table.getValues<Attribute>()))
    rows[static_cast<int64_t>(place) / inner % length].push_back(element);
  Type element = table.getElementType();
  bool mayAdvance = element.isSignlessInteger(32) || element.isSignlessInteger(64);
  for (int64_t period = 1; period <= std::min(length / 3, longestPeriod); ++period) {
    if (std::optional<Pattern> pattern = fitPeriod(rows, period, mayAdvance)) {
      pattern->shortest = shorten(rows, *pattern, tensorTypeOf(constant), axis);
      return pattern;
    }
  }
  return std::nullopt;
}

Tensor readPattern(const Pattern &pattern, int64_t dimension, Tensor positions, Tensor length) {
  Tensor table = positions.builder().constant(pattern.shortest);
  Tensor skipped = max(positions - pattern.head, 0) / pattern.period;
  if (pattern.tail > 0)
    skipped = select(positions >= length - pattern.tail,
                     (length - table.size(dimension)) / pattern.period, skipped);
  Tensor rows = gatherRows(table, dimension, positions - skipped * pattern.period);
  if (pattern.advance == 0)
    return rows;
  // The table's own type may be too narrow for a long stream.
  return convert(rows, skipped.elementType()) + spread(skipped * pattern.advance, rows, dimension);
}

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
