#include "targets/cpu/planning/SizeClass.h"

#include "targets/cpu/planning/Planner.h"

#include <gtest/gtest.h>

using namespace faltung;
using namespace faltung::cpu;

namespace {

class SizeClasses : public testing::Test {
protected:
  SizeClasses() { context.loadDialect<kernel::KernelDialect>(); }

  /// Of a layer with a window of three along each axis.
  kernel::GeometryAttr layer(llvm::ArrayRef<int64_t> extents, int64_t channels = 64) {
    auto axes = llvm::map_to_vector(
        extents, [&](int64_t n) { return kernel::AxisAttr::get(&context, n, n, 3, 1, 1, 1, 1); });
    return kernel::GeometryAttr::get(&context, 1, channels, channels, axes);
  }

  kernel::GeometryAttr usual(llvm::ArrayRef<int64_t> extents) {
    return SizeClass(layer(extents)).usual();
  }

  ConvPlan planFor(kernel::GeometryAttr geometry, int64_t runs) {
    CpuDescription cpu = *findCpu("x86-64-v4");
    return Planner(cpu, Store::none()).listLadders({{{.geometry = geometry}, runs}}).front().plan();
  }

  mlir::MLIRContext context;
};

TEST_F(SizeClasses, SpanAFactorOfFourInPositions) {
  EXPECT_EQ(usual({12, 11}), layer({16, 16}));
  EXPECT_EQ(usual({17, 30}), layer({16, 16}));
  EXPECT_EQ(usual({18, 30}), layer({32, 32}));
}

TEST_F(SizeClasses, HaveAllLargeLayersInOne) {
  EXPECT_EQ(usual({20, 21, 22}), usual({512, 300, 700}));
}

TEST_F(SizeClasses, OrderATileAlongLikeAxesOnly) {
  using Tile = llvm::SmallVector<int64_t, 4>;
  EXPECT_EQ(SizeClass(layer({40, 40, 40})).sortAlongLikeAxes({6, 4, 3}, {}), (Tile{3, 4, 6}));
  EXPECT_EQ(SizeClass(layer({6, 40, 40})).sortAlongLikeAxes({6, 4, 3}, {}), (Tile{6, 3, 4}));
  EXPECT_EQ(SizeClass(layer({40, 40, 40})).sortAlongLikeAxes({6, 4, 1}, {}), (Tile{4, 6, 1}));
  EXPECT_EQ(SizeClass(layer({40, 40})).sortAlongLikeAxes({6, 4}, {2, 1}), (Tile{6, 4}));
}

TEST_F(SizeClasses, KeepTheExtentOfAShortAxis) {
  EXPECT_EQ(usual({5, 60, 106}).getAxes().front().getOutput(), 5);
  EXPECT_EQ(usual({2, 3, 3}).getAxes().front().getOutput(), 2);
  EXPECT_EQ(usual({5, 8, 8}), usual({6, 7, 9}));
}

TEST_F(SizeClasses, GiveWayWhereAPlanOfItsOwnPays) {
  kernel::GeometryAttr awkward = layer({9, 9, 9}), other = layer({10, 11, 12});
  EXPECT_EQ(planFor(awkward, 1), planFor(other, 1));
  EXPECT_NE(planFor(awkward, 1000), planFor(awkward, 1));
}

TEST_F(SizeClasses, KeepOneFilterWhereASecondWouldGainTheModelLittle) {
  CpuDescription cpu = *findCpu("x86-64-v4");
  Layer awkward{{.geometry = layer({9, 9, 9}), .isFilterPrepared = true}, 1000};
  Layer slow{{.geometry = layer({256, 256, 256}, 32), .isFilterPrepared = true}, 1000};
  auto planAmong = [&](llvm::ArrayRef<Layer> layers) {
    return Planner(cpu, Store::none()).listLadders(layers).front().plan();
  };
  ConvPlan usual = planAmong({{awkward.problem, 1}});
  EXPECT_NE(planAmong({awkward}), usual);
  EXPECT_EQ(planAmong({awkward, slow}), usual);
}

} // namespace
