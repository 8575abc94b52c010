// What the handles of faltung/runtime.h are, for the code that implements a C API.
#pragma once

#include "faltung/runtime.h"
#include "runtime/Error.h"
#include "runtime/Instance.h"

#include <array>

struct faltung_error {
  faltung::runtime::ErrorKind kind;
  std::string message;
};

struct faltung_cancellation {
  std::atomic<bool> cancelled{false};
};

struct faltung_model {
  explicit faltung_model(std::shared_ptr<const faltung::runtime::Model> model);

  std::shared_ptr<const faltung::runtime::Model> model;
  /// By faltung_role.
  std::array<std::vector<faltung_tensor_info>, 3> tensors;
};

struct faltung_instance {
  /// A copy, since the instance may outlive the handle that it came from.
  faltung_model owner;
  faltung::runtime::Instance instance;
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

/// These throw unless a C caller has given a buffer for each tensor, and one of the right size.
void checkCount(const faltung_model &model, faltung_role role, const faltung_buffer *buffers,
                size_t count);
void checkSize(const faltung_model &model, faltung_role role, size_t index,
               const faltung_buffer &buffer);

inline CallOptions optionsWith(const faltung_cancellation *cancellation) {
  return {.cancelled = cancellation ? &cancellation->cancelled : nullptr};
}

LoadOptions readLoadOptions(const faltung_load_options *options);
CallOptions readRunOptions(const faltung_run_options *options);

} // namespace faltung::runtime
