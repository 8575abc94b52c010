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

/// Words a diagnostic and its notes for the user:
///
///   vae.py:33:12: error: convolution in decoder.conv_in: padding has 3 pairs, but ...
///   note: input f32[1,1,224,224], filter f32[1,1,10,10]
std::string formatDiagnostic(const mlir::Diagnostic &diagnostic);

/// Runs `step`, passing its warnings to `warn`. If it fails, throws a DiagnosticError with every
/// distinct error that it reported. It has the given kind, or Invalid if they are all refusals.
void runWithDiagnostics(mlir::MLIRContext &context, const MessageSink &warn,
                        runtime::ErrorKind kind, llvm::function_ref<mlir::LogicalResult()> step);

/// Words a failure that is the compiler's fault.
std::string describeCompilerBug(const std::string &details);

} // namespace faltung
