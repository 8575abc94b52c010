#include "stablehlo/ReadModule.h"

#include "stablehlo/Dialect.h"
#include "stablehlo/Limits.h"
#include "stablehlo/reading/CheckStructure.h"
#include "stablehlo/reading/Exported.h"
#include "stablehlo/reading/ForeignFiles.h"
#include "stablehlo/reading/Normalize.h"
#include "stablehlo/reading/ReadText.h"
#include "stablehlo/vhlo/ReadPortableArtifact.h"
#include "support/FileKind.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

OwningOpRef<ModuleOp> readUnverified(StringRef bytes, StringRef name, MLIRContext &context) {
  if (fileKindOf(bytes) == FileKind::MlirBytecode)
    return vhlo::readPortableArtifact(bytes, name, context);
  if (StringRef advice = recognizeForeignFile(bytes); !advice.empty()) {
    emitError(UnknownLoc::get(&context)) << name << " is " << advice;
    return nullptr;
  }
  return readText(bytes, name, context);
}

} // namespace

OwningOpRef<ModuleOp> readModule(StringRef bytes, StringRef name, MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<arith::ArithDialect>(); // torch-mlir leaves some of its constants.
  context.appendDialectRegistry(registry);
  for (StringRef dialect : registry.getDialectNames())
    context.getOrLoadDialect(dialect);

  std::optional<Exported> exported = unpackExported(bytes);
  OwningOpRef<ModuleOp> module =
      readUnverified(exported ? exported->artifact : bytes, name, context);
  if (!module || failed(checkLimits(*module)))
    return nullptr;
  replaceEquivalentOps(*module);
  if (failed(checkStructure(*module, name)) || failed(verify(*module)) ||
      failed(loadResources(*module)))
    return nullptr;
  adoptWrappedArgumentNames(*module);
  bindPlatformIndex(*module, exported ? exported->cpuPlatformIndex : 0);
  return module;
}

} // namespace faltung::stablehlo
