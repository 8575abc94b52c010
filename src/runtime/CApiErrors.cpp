#include "runtime/CApiHandles.h"

using namespace faltung::runtime;

static_assert(static_cast<int>(ErrorKind::Invalid) == FALTUNG_ERROR_INVALID &&
              static_cast<int>(ErrorKind::Limit) == FALTUNG_ERROR_LIMIT);

/// Reporting this must not need memory, so it is shared and never freed.
static faltung_error *outOfMemory() {
  static faltung_error error{ErrorKind::OutOfMemory, "out of memory"};
  return &error;
}

faltung_error *faltung::runtime::currentExceptionAsError() noexcept {
  try {
    try {
      throw;
    } catch (const Error &error) {
      return new faltung_error{error.kind(), error.what()};
    } catch (const std::bad_alloc &) {
      return outOfMemory();
    } catch (const std::exception &error) {
      return new faltung_error{ErrorKind::Internal, error.what()};
    }
  } catch (...) {
    return outOfMemory();
  }
}

void faltung::runtime::requirePointer(const void *pointer, const char *parameter) {
  if (!pointer)
    throw Error(std::string("the parameter '") + parameter + "' is null");
}

faltung_error_kind faltung_error_get_kind(const faltung_error *error) {
  return error ? static_cast<faltung_error_kind>(error->kind) : FALTUNG_ERROR_INVALID;
}

const char *faltung_error_message(const faltung_error *error) {
  return error ? error->message.c_str() : "";
}

void faltung_error_free(faltung_error *error) {
  if (error != outOfMemory())
    delete error;
}
