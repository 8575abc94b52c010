#pragma once

#include "runtime/Error.h"

#include "mlir/IR/Diagnostics.h"

#include <functional>

namespace faltung {

/// Receives a warning or a note, as finished lines without the last newline.
using MessageSink = std::function<void(const std::string &)>;

/// An error whose message is finished lines, each of which starts with its place or severity.
class DiagnosticError : public runtime::Error {
public:
  using Error::Error;
};

/// Runs `step`, passing its warnings to `warn`. If it fails, throws a DiagnosticError with every
/// distinct error that it reported. It has the given kind, or Invalid if they are all refusals.
void runWithDiagnostics(mlir::MLIRContext &context, const MessageSink &warn,
                        runtime::ErrorKind kind, llvm::function_ref<mlir::LogicalResult()> step);

/// Words a failure that is the compiler's fault.
std::string describeCompilerBug(const std::string &details);

} // namespace faltung
