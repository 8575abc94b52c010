#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <string>

namespace faltung {

/// Runs `body` on a large stack of its own thread, and returns the reason if LLVM reports a fatal
/// error there, which would otherwise end the process. What `body` was working on is then in an
/// unknown state, and must be neither used nor destroyed. Exceptions pass through.
std::optional<std::string> catchFatalError(llvm::function_ref<void()> body);

/// Ends the `catchFatalError` that this thread runs in. Where there is none, throws
/// std::logic_error, which the C API and the command report as an internal error.
[[noreturn]] void raiseFatalError(const std::string &reason);

} // namespace faltung
