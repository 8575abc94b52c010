#include "targets/cpu/codegen/LinkImage.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/cpu/codegen/ImportStubs.h"
#include "targets/cpu/codegen/MachineCode.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <gtest/gtest.h>

#include <future>

namespace faltung::cpu {
namespace {

std::string assemble(llvm::StringRef text) {
  mlir::DialectRegistry registry;
  registerCodegenDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::LLVM::LLVMDialect>();
  mlir::Builder builder(&context);
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(builder.getUnknownLoc());
  (*module)->setAttr(mlir::LLVM::LLVMDialect::getModuleLevelAsmAttrName(),
                     builder.getStrArrayAttr({text}));
  return CodeGenerator(*findCpu("x86-64-v2")).compile(*module).value_or("");
}

/// An object whose only code jumps to `callee`.
std::string jumpTo(const std::string &callee) { return assemble("jmp " + callee + "\n"); }

std::string linkWithImports(const std::string &callee) {
  std::vector<std::string> objects = {jumpTo(callee)};
  objects.push_back(
      assemble(llvm::cantFail(createImportStubs(objects, *findCpu("x86-64-v2"))).assembly));
  llvm::Expected<std::string> image = linkImage(objects);
  return image ? *image : llvm::toString(image.takeError());
}

TEST(LinkImage, GivesTheSameBytesOnEveryThread) {
  std::vector<std::future<std::string>> images(8);
  for (std::future<std::string> &image : images)
    image = std::async(std::launch::async, linkWithImports, "sinf");
  std::string expected = linkWithImports("sinf");
  EXPECT_EQ(expected.substr(1, 3), "ELF");
  for (std::future<std::string> &image : images)
    EXPECT_EQ(image.get(), expected);
}

TEST(LinkImage, NamesAnUndefinedSymbolAndGoesOn) {
  EXPECT_NE(linkWithImports("printf").find("undefined symbol: printf"), std::string::npos);
  EXPECT_EQ(linkWithImports("sinf").substr(1, 3), "ELF");
}

TEST(ImportStubs, AskForNoMoreOfTheTableThanIsUsed) {
  for (auto [callee, count] : {std::pair{"other", 0U}, {"memcpy", 1U}, {"memset", 3U}})
    EXPECT_EQ(llvm::cantFail(createImportStubs({jumpTo(callee)}, *findCpu("x86-64-v2"))).count,
              count);
}

} // namespace
} // namespace faltung::cpu
