// A model from a reader of another format, whose weights are in a file of their own.
#include "driver/Compilation.h"
#include "driver/WriteFile.h"
#include "runtime/ArtifactFile.h"
#include "runtime/Instance.h"
#include "stablehlo/ReadModule.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>

using namespace faltung;
using namespace faltung::runtime;

namespace {

using Floats = std::array<float, 4>;

std::string bytesOf(const Floats &values) {
  return {reinterpret_cast<const char *>(values.data()), sizeof values};
}

/// Reads a model of x * weights + offset, where only the offset becomes part of the module.
stablehlo::Model readAffine(const Floats &weights, const std::string &offset,
                            mlir::MLIRContext &context) {
  std::string text = R"(
    func.func @main(%x: tensor<4xf32>, %w: tensor<4xf32> {faltung.argument_type = "parameter"})
        -> tensor<4xf32> {
      %0 = stablehlo.multiply %x, %w : tensor<4xf32>
      %1 = stablehlo.constant dense<)" +
                     offset + R"(> : tensor<4xf32>
      %2 = stablehlo.add %0, %1 : tensor<4xf32>
      return %2 : tensor<4xf32>
    })";
  auto load = [file =
                   InputFile::fromBytes("weights", bytesOf(weights))](const Signature &signature) {
    return ArgumentValues{
        std::nullopt, Tensor::inFile(signature.arguments[1].type, file, &file->bytes().front())};
  };
  return {.module = stablehlo::readModule(text, "affine", context), .weights = {.load = load}};
}

class ModelWithWeights : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("faltung-cache", cache));
    ASSERT_FALSE(llvm::sys::fs::setPermissions(cache, llvm::sys::fs::owner_all));
    setenv("FALTUNG_CACHE_DIR", cache.c_str(), /*overwrite=*/1);
  }
  void TearDown() override {
    setenv("FALTUNG_CACHE_DIR", "", /*overwrite=*/1);
    EXPECT_FALSE(llvm::sys::fs::remove_directories(cache));
  }

  std::string compile(const Floats &weights, const std::string &offset) {
    generatedCode = false;
    Compilation compilation(options, {}, [&](const std::string &) { generatedCode = true; });
    compilation.adopt(readAffine(weights, offset, compilation.context()));
    compilation.selectEntry();
    return contentOf(compilation.compile().files.at(0));
  }

  static Floats runOnOnes(const std::string &artifact) {
    Instance instance(
        std::make_shared<Model>(
            readArtifact(InputFile::fromBytes("saved", artifact)).at(0).artifact, LoadOptions{}),
        {});
    Floats x{1, 1, 1, 1}, y{};
    instance.run(std::array<const void *, 1>{x.data()}, std::array<void *, 1>{y.data()});
    return y;
  }

  Options options = defaultOptions();
  llvm::SmallString<64> cache;
  bool generatedCode = false;
};

TEST_F(ModelWithWeights, StoresThemOnceBesideASourceThatCompilesAgain) {
  const Floats weights{1234.5, -77.25, 901.125, 3};
  std::string artifact = compile(weights, "0.5");
  EXPECT_EQ(runOnOnes(artifact), (Floats{1235, -76.75, 901.625, 3.5}));
  EXPECT_EQ(llvm::StringRef(artifact).count(bytesOf(weights)), 1u);

  std::string source(readArtifact(InputFile::fromBytes("saved", artifact)).first().source.bytes);
  Compilation again;
  again.read(InputFile::fromBytes("source", source));
  again.selectEntry();
  EXPECT_TRUE(again.signature().arguments.at(1).isWeight());
}

TEST_F(ModelWithWeights, StoresNoneForAnArgumentThatIsMadeAnInput) {
  options.set(argumentTypesOption, "main=_,input");
  EXPECT_FALSE(
      readArtifact(InputFile::fromBytes("saved", compile({1, 2, 3, 4}, "0.5"))).weights()[1]);
}

TEST_F(ModelWithWeights, NeedsOtherCodeOnlyForAnotherModule) {
  compile({1, 2, 3, 4}, "0.5");
  EXPECT_TRUE(generatedCode);
  EXPECT_EQ(runOnOnes(compile({5, 6, 7, 8}, "0.5")), (Floats{5.5, 6.5, 7.5, 8.5}));
  EXPECT_FALSE(generatedCode);
  EXPECT_EQ(runOnOnes(compile({5, 6, 7, 8}, "1.0")), (Floats{6, 7, 8, 9}));
  EXPECT_TRUE(generatedCode);
}

TEST_F(ModelWithWeights, FindsKernelsInTheProcess) {
  auto countEntries = [&] {
    return std::ranges::distance(std::filesystem::directory_iterator(cache.c_str()));
  };
  std::string first = compile({1, 2, 3, 4}, "0.25");
  EXPECT_GT(countEntries(), 2);
  std::filesystem::remove_all(cache.c_str());
  EXPECT_EQ(compile({1, 2, 3, 4}, "0.25"), first);
  EXPECT_TRUE(generatedCode);
  // Whatever is compiled is written, and this is only the program and the tally.
  EXPECT_EQ(countEntries(), 2);
}

} // namespace
