#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace faltung::stablehlo {
namespace {

class Building : public testing::Test {
protected:
  Building() {
    context.loadDialect<StablehloDialect>();
    context.printOpOnDiagnostic(false);
    builder.setInsertionPointToEnd(&block);
  }

  Tensor tensor(ArrayRef<int64_t> shape, Type element = {}) {
    return {b, block.addArgument(b.tensorType(shape, element ? element : f32), b.loc)};
  }

  /// The result's type, or else the mistake.
  std::string outcome(function_ref<Value()> build) {
    Value result;
    if (llvm::Error mistake = b.attempt([&] { result = build(); }))
      return llvm::toString(std::move(mistake));
    return describe(result.getType());
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OpBuilder builder{&context};
  TensorBuilder b{builder, builder.getUnknownLoc()};
  Type f32 = builder.getF32Type();
  Block block;
};

TEST_F(Building, InfersResultTypes) {
  EXPECT_EQ(outcome([&] { return b.transpose(tensor({2, 3}), {1, 0}); }), "f32[3,2]");
  EXPECT_EQ(outcome([&] { return b.elementwise("is_finite", tensor({5})); }), "i1[5]");
  EXPECT_EQ(outcome([&] { return mean(tensor({2, 3, 4}), {0, 2}); }), "f32[3]");
  EXPECT_EQ(outcome([&] { return take(tensor({2, 9, 4}), 1, {0, 8, 3}, {3, 1}); }), "f32[2,3,1,4]");
  Type f16 = builder.getF16Type();
  EXPECT_EQ(outcome([&] { return matmul(tensor({5, 1, 2, 3}, f16), tensor({6, 3, 4}, f16)); }),
            "f32[5,6,2,4]");
}

TEST_F(Building, RefusesWhatAShapeRuleCouldNotRead) {
  auto create = [&](StringRef name) {
    return outcome([&] { return b.create({.name = name, .operands = {tensor({2, 3})}}); });
  };
  EXPECT_EQ(create("stablehlo.add"), "'stablehlo.add' op expected 2 operands, but found 1");
  EXPECT_EQ(create("stablehlo.transpose"),
            "'stablehlo.transpose' op requires attribute 'permutation'");
  EXPECT_EQ(create("stablehlo.reshape"), "stablehlo.reshape: the result types must be given");
  EXPECT_EQ(create("stablehlo.fold"), "stablehlo.fold: there is no such op");
  EXPECT_TRUE(block.empty());
}

TEST_F(Building, FormulasBroadcastAsInNumPy) {
  EXPECT_EQ(outcome([&] { return 1 - tensor({4, 1, 0}) * tensor({3, 1}); }), "f32[4,3,0]");
  EXPECT_EQ(outcome([&] { return select(tensor({2, 1}) < 0, tensor({3}), 0.5); }), "f32[2,3]");
  EXPECT_EQ(outcome([&] { return tensor({2, 3}) + tensor({2}); }),
            "add: the shapes [2, 3] and [2] do not broadcast");
}

TEST_F(Building, NumbersAreExactInIntegerTypes) {
  Type ui64 = builder.getIntegerType(64, /*isSigned=*/false), i64 = builder.getI64Type();
  EXPECT_TRUE(splatOf(b.full(highestOf(ui64), {}, ui64)).getSplatValue<APInt>().isMaxValue());
  EXPECT_TRUE(splatOf(b.full(lowestOf(i64), {}, i64)).getSplatValue<APInt>().isMinSignedValue());
  Tensor bytes = tensor({2}, builder.getI8Type());
  EXPECT_EQ(outcome([&] { return bytes + 128; }), "128 is not a value of i8");
  EXPECT_EQ(outcome([&] { return bytes * 0.5; }), "0.5 is not a value of i8");
}

TEST_F(Building, AMistakeTakesBackTheOpsOfItsAttempt) {
  Tensor x = exp(tensor({2, 3}));
  EXPECT_EQ(outcome([&] { return b.reduce(x * 2 + x, b.zeros({}, f32), "relu", {0}); }),
            "there is no elementwise op 'relu' without attributes");
  EXPECT_TRUE(llvm::hasSingleElement(block));
  EXPECT_TRUE(x.use_empty());
  EXPECT_EQ(builder.getInsertionBlock(), &block);
}

TEST_F(Building, AMistakeOutsideAnAttemptIsAnInternalError) {
  EXPECT_THROW(b.transpose(tensor({2, 3}), {0, 0}), std::logic_error);
}

TEST_F(Building, ALoopKeepsTheTypesOfItsState) {
  auto loop = [&](TensorBuilder::Body step) {
    auto goesOn = [&](ValueRange state) { return Tensor(b, state[0]) < 9; };
    return outcome([&] { return b.whileLoop(tensor({}), goesOn, step).front(); });
  };
  EXPECT_EQ(
      loop([&](ValueRange state) -> TensorBuilder::Values { return {Tensor(b, state[0]) + 1}; }),
      "f32[]");
  EXPECT_EQ(
      loop([&](ValueRange state) -> TensorBuilder::Values { return {b.reshape(state[0], {1})}; }),
      "while: the body must return (f32[]), but returns (f32[1]) (C2)\nnote: operands (f32[])");
}

TEST_F(Building, ConvolutionSurvivesARoundTrip) {
  Convolution conv{
      .input = ActivationLayout::channelsLast(2),
      .filter = FilterLayout::channelsFirst(2),
      .output = ActivationLayout::channelsFirst(2),
      .window = {{.size = 3, .stride = 2, .padLow = 1, .padHigh = -1},
                 {.size = 2, .inputDilation = 2, .windowDilation = 3, .reversed = true}},
      .featureGroups = 2};
  Value result = conv.create(b, tensor({1, 9, 5, 4}), tensor({6, 2, 3, 2}));
  EXPECT_EQ(describe(result.getType()), "f32[1,6,4,6]");
  EXPECT_TRUE(Convolution::of(result.getDefiningOp<ConvolutionOp>()) == conv);
  // Each result sums 2 features of 3 x 2 taps, and half of those fall on holes.
}

} // namespace
} // namespace faltung::stablehlo
