#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace faltung::runtime {

/// The values are those of faltung_error_kind in the C API.
enum class ErrorKind : uint8_t {
  Invalid = 1,
  System,
  OutOfMemory,
  Cancelled,
  Internal,
  BadIndex,
  BadValue,
  Limit
};

/// How the runtime and the code around it fail. No exception crosses the C API.
class Error : public std::runtime_error {
public:
  explicit Error(const std::string &message, ErrorKind kind = ErrorKind::Invalid)
      : std::runtime_error(message), errorKind(kind) {}

  /// An error that ends with the description of an `errno` value.
  static Error fromErrno(const std::string &what, int code);

  ErrorKind kind() const { return errorKind; }

private:
  ErrorKind errorKind;
};

} // namespace faltung::runtime
