// What the handles of faltung/runtime.h are, for the code that implements a C API.
#pragma once

#include "faltung/runtime.h"
#include "runtime/Error.h"
#include "runtime/Instance.h"

struct faltung_error {
  faltung::runtime::ErrorKind kind;
  std::string message;
};

struct faltung_cancellation {
  std::atomic<bool> cancelled{false};
};

namespace faltung::runtime {
struct LoadedSizes;
} // namespace faltung::runtime

struct faltung_model {
  std::shared_ptr<const faltung::runtime::LoadedSizes> loaded;
};

struct faltung_instance {
  /// The instance may outlive the handle that it came from.
  std::shared_ptr<const faltung::runtime::LoadedSizes> loaded;
  /// One for each size.
  std::vector<faltung::runtime::Instance> instances;
};

namespace faltung::runtime {

/// The exception that is being handled, as an error for a C caller.
faltung_error *currentExceptionAsError() noexcept;

/// Runs the body of a C function, and returns its failure or null.
template <typename Body>
faltung_error *catchErrors(const Body &body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return currentExceptionAsError();
  }
}

/// Throws if a C caller has passed null.
void requirePointer(const void *pointer, const char *parameter);

template <typename Handle>
void clearOutput(Handle **output, const char *parameter) {
  requirePointer(static_cast<const void *>(output), parameter);
  *output = nullptr;
}

inline CallOptions optionsWith(const faltung_cancellation *cancellation) {
  return {.cancelled = cancellation ? &cancellation->cancelled : nullptr};
}

LoadOptions readLoadOptions(const faltung_load_options *options);

} // namespace faltung::runtime
