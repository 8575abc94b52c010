// What the functions that compile a whole model share.
#pragma once

#include "api/Handles.h"
#include "driver/Diagnostics.h"
#include "runtime/Options.h"

namespace faltung::api {

struct Request {
  const char *modelName;
  runtime::Options options;
};

Request readRequest(const faltung_compile_options *pointer);

/// As `produceBytes`, and hands the memory that the compiler has freed back to the system.
faltung_error *produceAndRelease(faltung_bytes **output,
                                 llvm::function_ref<std::string(const MessageSink &)> body);

} // namespace faltung::api
