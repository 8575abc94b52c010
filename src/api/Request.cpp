#include "api/Request.h"

#include "driver/CompileOptions.h"
#include "runtime/CallerStruct.h"
#include "runtime/SystemLimits.h"

#include <malloc.h>

namespace faltung::api {

/// malloc keeps what the compiler's threads have freed, where the caller's cannot use it. This
/// hands it back to the system if it is much. A little stays, since the next compilation needs it
/// again.
faltung_error *produceAndRelease(faltung_bytes **output,
                                 llvm::function_ref<std::string(const MessageSink &)> body) {
  constexpr int64_t mostKeptBytes = 16 << 20;
  return produceBytes(output, [&](const MessageSink &warn) {
    int64_t heldBefore = runtime::heldMemoryBytes();
    std::string content = body(warn);
    if (runtime::heldMemoryBytes() - heldBefore > mostKeptBytes)
      malloc_trim(0);
    return content;
  });
}

Request readRequest(const faltung_compile_options *pointer) {
  faltung_compile_options given =
      runtime::readCallerStruct(pointer, FALTUNG_COMPILE_OPTIONS_INIT, "faltung_compile_options");
  std::vector<faltung_option> all{{"entry", given.entry}, {"argument-types", given.argument_types},
                                  {"math", given.math},   {"target", given.target},
                                  {"cpu", given.cpu},     {"conv3d", given.conv3d}};
  if (given.more_count > 0)
    runtime::requirePointer(given.more, "more");
  all.insert(all.end(), given.more, given.more + given.more_count);

  runtime::Options options = defaultOptions();
  for (auto [name, value] : all) {
    runtime::requirePointer(name, "name");
    if (const runtime::Option &option = options.find(name); value)
      options.set(option, value);
  }
  return {given.name ? given.name : "model", std::move(options)};
}

} // namespace faltung::api
