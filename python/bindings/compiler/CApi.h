// How Python's values become the arguments of faltung/compiler.h, and its results Python's.
#pragma once

#include "Interpreter.h"
#include "faltung/compiler.h"

#include <vector>

namespace faltung::python {

namespace nb = nanobind;

/// Raises `error`, unless it is null, and frees it.
void check(faltung_error *error);

/// Takes anything with `__index__`.
int64_t integerOf(nb::handle number);

/// Takes anything with `__float__`, and keeps an integer of up to 64 bits exact.
long double realOf(nb::handle number);

/// Stands for a C parameter of type T, and owns what that points to. This one is for numbers.
template <typename T>
class Argument {
public:
  explicit Argument(nb::handle number) : value(static_cast<T>(numberOf(number))) {}
  operator T() const { return value; }

private:
  static auto numberOf(nb::handle number) {
    if constexpr (std::is_floating_point_v<T>)
      return realOf(number);
    else
      return integerOf(number);
  }

  T value;
};

/// Any iterable of integers.
template <>
class Argument<faltung_ints> {
public:
  explicit Argument(nb::handle numbers);
  operator faltung_ints() const { return {values.data(), values.size()}; }

private:
  std::vector<int64_t> values;
};

/// A string, whose escaped bytes are restored as in a file's name, or None.
template <>
class Argument<const char *> {
public:
  explicit Argument(nb::handle text);
  operator const char *() const { return encoded.is_valid() ? encoded.c_str() : nullptr; }

private:
  nb::bytes encoded = nb::steal<nb::bytes>(nb::handle());
};

using Ints = Argument<faltung_ints>;
using Text = Argument<const char *>;

/// Frees `bytes`, and gives their warnings as Python's.
nb::bytes takeBytes(faltung_bytes *bytes);

/// Calls, without the GIL, a function whose last parameter receives a `faltung_bytes`.
template <typename Function, typename... Arguments>
nb::bytes callForBytes(Function function, const Arguments &...arguments) {
  faltung_bytes *bytes = nullptr;
  check([&] {
    GilRelease release;
    return function(arguments..., &bytes);
  }());
  return takeBytes(bytes);
}

} // namespace faltung::python
