#include "driver/Diagnostics.h"

#include "faltung/runtime.h"
#include "runtime/Descriptions.h"
#include "support/Locations.h"
#include "support/TransformPass.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using faltung::runtime::printable;

namespace faltung {
namespace {

constexpr size_t maxMessageBytes = 1500;
constexpr size_t maxErrors = 200;

StringRef nameOf(DiagnosticSeverity severity) {
  if (severity == DiagnosticSeverity::Error)
    return "error";
  return severity == DiagnosticSeverity::Warning ? "warning" : "note";
}

std::string formatLine(const Diagnostic &diagnostic, bool withLocation) {
  UserLocation location =
      withLocation ? findUserLocation(diagnostic.getLocation()) : UserLocation();
  std::string message = printable(diagnostic.str(), maxMessageBytes);
  if (!location.scope.empty()) {
    // Most messages start with the op's name and a colon.
    size_t space = message.find(' ');
    if (space != std::string::npos && space > 0 && message[space - 1] == ':')
      message.insert(space - 1, " in " + printable(location.scope));
    else
      message = "in " + printable(location.scope) + ": " + message;
  }
  std::string place = location.place.empty() ? "" : printable(location.place, 400) + ": ";
  return place + nameOf(diagnostic.getSeverity()).str() + ": " + message;
}

/// Words a diagnostic and its notes for the user:
///
///   vae.py:33:12: error: convolution in decoder.conv_in: padding has 3 pairs, but ...
///   note: input f32[1,1,224,224], filter f32[1,1,10,10]
std::string formatDiagnostic(const Diagnostic &diagnostic) {
  std::string text = formatLine(diagnostic, /*withLocation=*/true);
  for (const Diagnostic &note : diagnostic.getNotes())
    text += "\n" + formatLine(note, note.getLocation() != diagnostic.getLocation());
  return text;
}

} // namespace

void runWithDiagnostics(MLIRContext &context, const MessageSink &warn, runtime::ErrorKind kind,
                        function_ref<LogicalResult()> step) {
  std::string errors;
  size_t errorCount = 0;
  bool allAreRefusals = true;
  llvm::StringSet<> seen;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    std::string text = formatDiagnostic(diagnostic);
    if (!seen.insert(text).second)
      return;
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
      if (warn)
        warn(text);
      return;
    }
    allAreRefusals &= isRefusal(diagnostic);
    if (++errorCount <= maxErrors)
      errors += (errors.empty() ? "" : "\n") + text;
  });
  if (succeeded(step()) && errorCount == 0)
    return;
  if (errorCount > maxErrors)
    errors += "\nnote: " + std::to_string(errorCount - maxErrors) + " more errors are not shown";
  if (errorCount == 0)
    throw DiagnosticError(describeCompilerBug("error: a step failed without a message"),
                          runtime::ErrorKind::Internal);
  if (allAreRefusals)
    kind = runtime::ErrorKind::Invalid;
  throw DiagnosticError(kind == runtime::ErrorKind::Internal ? describeCompilerBug(errors) : errors,
                        kind);
}

std::string describeCompilerBug(const std::string &details) {
  return details + "\nnote: this is a bug in Faltung " + faltung_version() +
         ", not in the model; please report it";
}

} // namespace faltung
