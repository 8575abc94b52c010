#include "kernel/indexing/IndexSpace.h"
#include "kernel/indexing/RegionIndices.h"

#include "mlir/IR/MLIRContext.h"

#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace faltung;
using namespace faltung::kernel;

namespace {

int64_t evaluate(AffineExpr expr, ArrayRef<int64_t> point) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return point[dimension.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  int64_t left = evaluate(binary.getLHS(), point);
  int64_t right = evaluate(binary.getRHS(), point);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return left + right;
  case AffineExprKind::Mul:
    return left * right;
  case AffineExprKind::Mod:
    return llvm::mod(left, right);
  case AffineExprKind::CeilDiv:
    return llvm::divideCeilSigned(left, right);
  default:
    return llvm::divideFloorSigned(left, right);
  }
}

AffineExpr drawExpr(IndexSpace &space, std::mt19937 &random, int depth) {
  auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  if (depth == 0)
    return space.dimension(below(space.size()));
  constexpr std::array<int64_t, 8> factors = {1, 2, 3, 4, 6, 8, 12, 16};
  int64_t factor = factors[below(factors.size())];
  AffineExpr inner = drawExpr(space, random, depth - 1);
  switch (below(7)) {
  case 0:
    return inner.floorDiv(factor);
  case 1:
    return inner % factor;
  case 2:
    return inner.ceilDiv(factor);
  case 3:
    return below(9) - 4 - inner;
  case 4:
    return inner.floorDiv(factor) * factor * 2 + inner % factor * 2;
  default:
    return inner * factor + drawExpr(space, random, static_cast<int>(below(depth)));
  }
}

TEST(IndexSpace, SimplifyingKeepsValuesAndRangesHoldThem) {
  MLIRContext context;
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 3000; ++trial) {
    std::array<int64_t, 3> extents;
    for (int64_t &extent : extents)
      extent = static_cast<int64_t>(1 + random() % 8);
    IndexSpace space(&context, extents);
    AffineExpr expr = drawExpr(space, random, 1 + trial % 5);
    AffineExpr simple = space.simplify(expr);
    Interval range = space.rangeOf(expr);
    for (int64_t flat = 0; flat < productOf(extents); ++flat) {
      std::array point = {flat % extents[0], flat / extents[0] % extents[1],
                          flat / extents[0] / extents[1]};
      int64_t value = evaluate(expr, point);
      ASSERT_EQ(evaluate(simple, point), value) << "trial " << trial;
      ASSERT_TRUE(range.least <= value && value <= range.most) << "trial " << trial;
    }
  }
}

TEST(IndexSpace, LanesStayContiguousThroughAReshape) {
  MLIRContext context;
  IndexSpace space(&context, {6, 16});
  AffineExpr lane = space.dimension(1);
  AffineExpr channel = space.dimension(0) * 16 + lane;
  EXPECT_EQ(space.strideOf(channel.floorDiv(48) * 1000 + channel % 48, lane), 1);
  EXPECT_EQ(space.strideOf(channel.floorDiv(48), lane), 0);
  EXPECT_EQ(space.strideOf(channel.floorDiv(4), lane), std::nullopt);
}

TEST(IndexSpace, OnlyBijectionsAreInverted) {
  MLIRContext context;
  std::array<int64_t, 2> extents = {6, 4};
  IndexSpace space(&context, extents);
  AffineExpr i = space.dimension(0);
  AffineExpr j = space.dimension(1);
  AffineExpr address = i % 2 * 12 + j * 3 + i.floorDiv(2);
  auto inverse = invertAddress(space, address, extents, i);
  ASSERT_TRUE(inverse);
  for (int64_t position = 0; position < 24; ++position)
    EXPECT_EQ(
        evaluate(address, {evaluate((*inverse)[0], position), evaluate((*inverse)[1], position)}),
        position);
  for (AffineExpr other : {i * 3 + j, i * 5 + j, i % 2 * 12 + j * 3 + i % 3, i * 4 + j + 1})
    EXPECT_FALSE(invertAddress(space, other, extents, i));
}

} // namespace
