// Each test changes one answer of a policy, and finds the change in the kernels.
#include "kernel/Steps.h"

#include "driver/Registration.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SaveAndRestore.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace faltung;
using namespace faltung::kernel;

namespace {

class PolicyTest : public testing::Test {
protected:
  PolicyTest() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
  }

  /// The text of the kernels that the model has under `policy`.
  std::string lower(StringRef model) {
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(model, &context);
    if (!module)
      throw std::invalid_argument("the test's model does not parse");
    for (auto transform : {checkSupport, convertStableHlo, fuse, fuseMoments, fuse, assignLayouts})
      if (failed(transform(*module, policy)) || failed(verify(*module)))
        return "";
    std::string text;
    llvm::raw_string_ostream(text) << *module;
    return text;
  }

  size_t count(StringRef part, StringRef model) { return StringRef(lower(model)).count(part); }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Policy policy = {
      .name = "abacus",
      .lowering = {.maxWindowedScan = 8, .minOnePassAttention = 16},
      .fusion = {.maxRegionSize = 100,
                 .maxRecomputations = 2,
                 .maxRecomputedArithmetic = 1,
                 .recomputesExpensiveOps = true,
                 .maxRecomputedTraffic = 2,
                 .countInputPasses = [](GeometryAttr) { return 1.0; },
                 .minOnePassMoments = 64,
                 .minTotalledPositions = 64},
      .layout = {.orderResult = [](GeometryAttr) { return SmallVector<int64_t>{0, 1, 2}; },
                 .minChannelRun = 16},
  };
};

TEST_F(PolicyTest, NamesTheTargetThatLacksAnOp) {
  std::string message;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) { message = error.str(); });
  lower(R"(func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = math.exp %x : tensor<4xf32>
    return %y : tensor<4xf32>
  })");
  EXPECT_EQ(message, "math.exp: the abacus target does not support this op on these types");
}

TEST_F(PolicyTest, LimitsWindowedScans) {
  StringRef cumulativeSum =
      R"(func.func @f(%x: tensor<8xf32>, %zero: tensor<f32>) -> tensor<8xf32> {
    %y = "stablehlo.reduce_window"(%x, %zero)
        <{window_dimensions = array<i64: 8>, padding = dense<[[7, 0]]> : tensor<1x2xi64>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    }) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  })";
  EXPECT_EQ(count("kernel.update", cumulativeSum), 0);
  policy.lowering.maxWindowedScan = 7;
  EXPECT_EQ(count("kernel.update", cumulativeSum), 1);
}

TEST_F(PolicyTest, LimitsRecomputation) {
  StringRef quotientWithTwoReaders = R"(
    func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
      %q = stablehlo.divide %a, %b : tensor<8xf32>
      %y = stablehlo.negate %q : tensor<8xf32>
      %z = stablehlo.abs %q : tensor<8xf32>
      return %y, %z : tensor<8xf32>, tensor<8xf32>
    })";
  EXPECT_EQ(count("arith.divf", quotientWithTwoReaders), 2);
  auto countWith = [&](auto &answer, auto value) {
    llvm::SaveAndRestore<std::decay_t<decltype(answer)>> changed(answer, value);
    return count("arith.divf", quotientWithTwoReaders);
  };
  EXPECT_EQ(countWith(policy.fusion.maxRegionSize, 5), 1);
  EXPECT_EQ(countWith(policy.fusion.maxRecomputations, 1), 1);
  EXPECT_EQ(countWith(policy.fusion.maxRecomputedArithmetic, 0), 1);
  EXPECT_EQ(countWith(policy.fusion.recomputesExpensiveOps, false), 1);
  EXPECT_EQ(countWith(policy.fusion.maxRecomputedTraffic, 1.9), 1);
}

TEST_F(PolicyTest, CountsPassesOverAConvolutionsInput) {
  StringRef activatedInput = R"(
    func.func @f(%x: tensor<4x8xf32>, %w: tensor<8x1xf32>) -> tensor<4x1xf32> {
      %a = stablehlo.tanh %x : tensor<4x8xf32>
      %y = stablehlo.dot %a, %w : (tensor<4x8xf32>, tensor<8x1xf32>) -> tensor<4x1xf32>
      return %y : tensor<4x1xf32>
    })";
  EXPECT_EQ(count("kernel.map", activatedInput), 0);
  policy.fusion.countInputPasses = [](GeometryAttr) { return HUGE_VAL; };
  EXPECT_EQ(count("kernel.map", activatedInput), 1);
}

TEST_F(PolicyTest, LimitsMomentsInOnePass) {
  StringRef variance = R"(func.func @f(%x: tensor<64xf32>) -> tensor<f32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %center = stablehlo.broadcast_in_dim %sum, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %centered = stablehlo.subtract %x, %center : tensor<64xf32>
    %squares = stablehlo.multiply %centered, %centered : tensor<64xf32>
    %y = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    return %y : tensor<f32>
  })";
  EXPECT_EQ(count("kernel.reduce", variance), 1);
  policy.fusion.minOnePassMoments = 65;
  EXPECT_EQ(count("kernel.reduce", variance), 2);
  EXPECT_EQ(count("f64", variance), 0);
}

TEST_F(PolicyTest, LaysOutAConvolutionsResult) {
  StringRef depthToSpace = R"(
    func.func @f(%x: tensor<5x8xf32>, %w: tensor<8x32xf32>, %v: tensor<10x3xf32>) -> tensor<16x3xf32> {
      %p = stablehlo.dot %x, %w : (tensor<5x8xf32>, tensor<8x32xf32>) -> tensor<5x32xf32>
      %split = stablehlo.reshape %p : (tensor<5x32xf32>) -> tensor<5x16x2xf32>
      %moved = stablehlo.transpose %split, dims = [1, 0, 2] : (tensor<5x16x2xf32>) -> tensor<16x5x2xf32>
      %longer = stablehlo.reshape %moved : (tensor<16x5x2xf32>) -> tensor<16x10xf32>
      %y = stablehlo.dot %longer, %v : (tensor<16x10xf32>, tensor<10x3xf32>) -> tensor<16x3xf32>
      return %y : tensor<16x3xf32>
    })";
  EXPECT_EQ(count("tensor<5x2x16xf32> input", depthToSpace), 1);
  policy.layout.orderResult = [](GeometryAttr) { return SmallVector<int64_t>{1, 2, 0}; };
  EXPECT_EQ(count("tensor<1x32x5xf32> input", depthToSpace), 1);
  policy.layout = {[](GeometryAttr) { return SmallVector<int64_t>{0, 1, 2}; }, 17};
  EXPECT_EQ(count("tensor<5x1x32xf32> input", depthToSpace), 1);
}

} // namespace
