#pragma once

#include "stablehlo/ReadModule.h"

#include "mlir/IR/Diagnostics.h"

#include <cstdlib>
#include <optional>
#include <string>

// MLIR's libraries are not instrumented, so they do not unpoison what its allocators hand them.
// Not inline, since that would be weak like the sanitizer's own.
extern "C" const char *__asan_default_options() { // NOLINT
  return "allow_user_poisoning=0";
}

namespace faltung {

/// Gives the model as text, or nothing if it is refused. Aborts on a refusal without a reason.
inline std::optional<std::string>
readAndPrint(llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>(mlir::MLIRContext &)> read) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  bool hasReason = false;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &diagnostic) { hasReason |= !diagnostic.str().empty(); });
  auto module = read(context);
  if (!module && !hasReason)
    std::abort();
  if (!module)
    return std::nullopt;
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream);
  return text;
}

inline std::optional<std::string> readAndPrint(llvm::StringRef bytes) {
  return readAndPrint(
      [&](mlir::MLIRContext &context) { return stablehlo::readModule(bytes, "model", context); });
}

} // namespace faltung
