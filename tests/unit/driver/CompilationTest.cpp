#include "driver/Compilation.h"
#include "support/Invariant.h"
#include "support/Locations.h"
#include "support/RunPipeline.h"
#include "support/TransformPass.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <gtest/gtest.h>

using namespace faltung;
using llvm::StringRef;
using runtime::ErrorKind;

namespace {

std::pair<ErrorKind, std::string> failureOf(Compilation &compilation, ErrorKind kind,
                                            llvm::function_ref<mlir::LogicalResult()> step) {
  try {
    compilation.run(kind, step);
    return {};
  } catch (const runtime::Error &error) {
    return {error.kind(), error.what()};
  }
}

TEST(AbandonedCompilation, AFatalErrorOfLlvmIsABugAndNotTheEnd) {
  Compilation compilation;
  auto [kind, message] = failureOf(compilation, ErrorKind::Invalid, []() -> mlir::LogicalResult {
    llvm::report_fatal_error("cannot select");
  });
  EXPECT_EQ(kind, ErrorKind::Internal);
  EXPECT_TRUE(message.starts_with("error: cannot select\nnote: this is a bug in Faltung"))
      << message;
  EXPECT_EQ(failureOf(compilation, ErrorKind::Invalid, [] { return mlir::success(); }).second,
            "the compilation has already failed");
}

TEST(AbandonedCompilation, ABrokenInvariantIsABugWhateverTheStep) {
  Compilation compilation;
  auto [kind, message] = failureOf(compilation, ErrorKind::Invalid, [] {
    invariant(true, "this holds");
    invariant(false, "a block is not empty");
    return mlir::success();
  });
  EXPECT_EQ(kind, ErrorKind::Internal);
  EXPECT_TRUE(message.starts_with("error: CompilationTest.cpp:")) << message;
  EXPECT_TRUE(StringRef(message).contains(" expects that a block is not empty\n")) << message;
  EXPECT_THROW(invariant(false, "there is no compilation to end"), std::logic_error);
}

TEST(AbandonedCompilation, TestsFindThePassThatLeavesInvalidIr) {
  setenv("FALTUNG_VERIFY", "1", /*overwrite=*/1);
  Compilation compilation;
  compilation.read(runtime::InputFile::fromBytes(
      "model", "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"));
  Step dropResult = {"drop-result", "", [](mlir::ModuleOp module) {
                       module.walk([](mlir::func::ReturnOp op) { op->setOperands({}); });
                       return mlir::success();
                     }};
  auto [kind, message] = failureOf(compilation, ErrorKind::Invalid, [&] {
    return runPipeline(compilation.module(),
                       [&](mlir::OpPassManager &passes) { addSteps(passes, dropResult); });
  });
  EXPECT_EQ(kind, ErrorKind::Internal);
  EXPECT_TRUE(StringRef(message).contains("drop-result leaves valid IR; 'func.return' op has 0"))
      << message;
}

TEST(Compilation, TheStepSaysWhoseFaultAFailureIs) {
  Compilation compilation;
  auto step = [&]() -> mlir::LogicalResult {
    return mlir::emitError(mlir::UnknownLoc::get(&compilation.context()), "no");
  };
  EXPECT_EQ(failureOf(compilation, ErrorKind::Invalid, step),
            std::pair(ErrorKind::Invalid, std::string("error: no")));
  EXPECT_NE(failureOf(compilation, ErrorKind::Internal, step).second.find("a bug in Faltung"),
            std::string::npos);
  EXPECT_EQ(failureOf(compilation, ErrorKind::Invalid, [] { return mlir::failure(); }).first,
            ErrorKind::Internal);
}

TEST(Compilation, AStepThatMayRefuseBlamesTheModel) {
  Compilation compilation;
  compilation.read(runtime::InputFile::fromBytes("model", "func.func @main() { return }"));
  Step step = {"refuse", "", [](mlir::ModuleOp module) -> mlir::LogicalResult {
                 return mlir::emitError(mlir::UnknownLoc::get(module.getContext()), "no");
               }};
  auto runStep = [&] {
    return runPipeline(compilation.module(),
                       [&](mlir::OpPassManager &passes) { addSteps(passes, step); });
  };
  EXPECT_EQ(failureOf(compilation, ErrorKind::Internal, runStep).first, ErrorKind::Internal);
  step.mayRefuse = true;
  EXPECT_EQ(failureOf(compilation, ErrorKind::Internal, runStep),
            std::pair(ErrorKind::Invalid, std::string("error: no")));
}

TEST(Locations, AreTakenApartAgain) {
  for (auto [text, place, scope] : {std::tuple("", "", ""),
                                    {"a.b", "", "a.b"},
                                    {"in in.py:3", "in in.py:3", ""},
                                    {"up in/f.py:3:1 in a.0", "up in/f.py:3:1", "a.0"}}) {
    EXPECT_EQ(parseLocation(text).place, place);
    EXPECT_EQ(parseLocation(text).scope, scope);
  }
}

TEST(Locations, AreWordedForTheUser) {
  mlir::MLIRContext context;
  auto describe = [&](llvm::StringRef text) {
    return describeLocation(mlir::cast<mlir::LocationAttr>(mlir::parseAttribute(text, &context)));
  };
  EXPECT_EQ(describe("loc(unknown)"), "");
  EXPECT_EQ(describe(R"x(loc("decoder.conv_in"("f.py":3:0)))x"), "f.py:3 in decoder.conv_in");
  EXPECT_EQ(
      describe(
          R"x(loc("Net[net]/forward(src/a.py:9)/Conv3d[conv3d]/forward(model.py:33)/aten__convolution_overrideable"))x"),
      "model.py:33 in net.conv3d");
  EXPECT_EQ(
      describe(
          R"x(loc("jit(f)/decoder/conv_in/conv"(callsite("call"("/site-packages/flax/linear.py":7:1) at
                         callsite("decode"("vae.py":33:12 to :40) at "<module>"("main.py":2:1))))))x"),
      "vae.py:33:12 in decoder.conv_in");
  // An op of a function that was inlined.
  EXPECT_EQ(
      describe(
          R"x(loc(callsite("inner/mul"("g"("a.py":1:2)) at "jit(f)/outer/jit"("f"("a.py":8:2)))))x"),
      "a.py:1:2 in outer.inner");
}

} // namespace
