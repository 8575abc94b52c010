// What the driver does for a target that is none of ours.
#include "driver/Compilation.h"
#include "driver/WriteFile.h"
#include "runtime/LoadOptions.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <gtest/gtest.h>

using namespace faltung;
using namespace faltung::runtime;

namespace {

File textFile(std::string name, std::string text) {
  return {std::move(name), [text = std::move(text)](const File::Sink &write) { write(text); }};
}

/// Writes the options that its code generator has seen, and beside that a header.
constexpr Target toy = {
    .name = "toy",
    .checkSupport = [](mlir::ModuleOp, const Signature &) { return mlir::success(); },
    .buildPipeline = [](mlir::OpPassManager &, const Job &) {},
    .emit = [](mlir::ModuleOp, const Job &job) -> mlir::FailureOr<Code> {
      return Code{.bytes = job.options.text(mathOption) + " " +
                           std::to_string(job.options.number(threadsOption))};
    },
    .isCached = true,
    .package =
        [](std::vector<Code> codes, const Job &job) {
          return std::vector{textFile(job.outputName, std::move(codes.front().bytes)),
                             textFile(std::filesystem::path(job.outputName).replace_extension("h"),
                                      "void " + job.signature.entry + "();")};
        }};

class ToyTarget : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("faltung-toy", folder));
    options.set(noCacheOption, "true");
  }
  void TearDown() override { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); }

  std::string pathOf(const char *name) const { return (folder + "/" + name).str(); }
  std::string read(const char *name) const {
    return std::string(InputFile::open(pathOf(name))->bytes());
  }

  std::vector<File> compile(const std::string &outputName) const {
    Compilation compilation(toy, options);
    compilation.read(InputFile::fromBytes(
        "model", "func.func @same(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"));
    compilation.selectEntry();
    return compilation.compile(outputName).files;
  }

  std::string refusalOf(const std::string &outputName) const try {
    compile(outputName);
    return "";
  } catch (const Error &error) {
    EXPECT_EQ(error.kind(), ErrorKind::Invalid);
    return error.what();
  }

  Options options = defaultOptions();
  llvm::SmallString<64> folder;
};

TEST_F(ToyTarget, HasAllItsFilesSaved) {
  OutputFile first(pathOf("model.c"));
  saveFiles(compile(first.name()), first);
  EXPECT_EQ(read("model.c"), "fast 0");
  EXPECT_EQ(read("model.h"), "void same();");
}

TEST_F(ToyTarget, HasNoneSavedIfOneCannotBe) {
  {
    OutputFile first(pathOf("model.c"));
    std::vector<File> files = compile(first.name());
    files.push_back(textFile(pathOf("absent/table.bin"), ""));
    EXPECT_THROW(saveFiles(std::move(files), first), Error);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.c_str()));
}

TEST_F(ToyTarget, IsRefusedWhereAFileWouldBeLost) {
  EXPECT_EQ(refusalOf("-"), "the target 'toy' writes 2 files, and so needs `faltung compile` with "
                            "a file's name after -o");
  EXPECT_EQ(refusalOf("model.h"),
            "the target 'toy' writes another file as model.h; choose another name for the output");
}

TEST_F(ToyTarget, MakesCodeFromNoOptionThatTheCacheKeyLacks) {
  options.set(mathOption, "strict");
  options.set(threadsOption, "3");
  EXPECT_EQ(contentOf(compile("model.c").front()), "strict 0");
}

} // namespace
