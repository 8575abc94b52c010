#include "CApi.h"

#include <cstdlib>
#include <memory>

namespace faltung::python {

void check(faltung_error *error) {
  if (!error)
    return;
  std::unique_ptr<faltung_error, decltype(&faltung_error_free)> owner(error, faltung_error_free);
  setPythonError(faltung_error_get_kind(error), faltung_error_message(error));
  throw nb::python_error();
}

int64_t integerOf(nb::handle number) {
  int overflow = 0;
  int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow)
    setPythonError(FALTUNG_ERROR_INVALID,
                   nb::str("{} does not fit in 64 bits").format(number).c_str());
  if (PyErr_Occurred())
    throw nb::python_error();
  return value;
}

long double realOf(nb::handle number) {
  if (!nb::isinstance<nb::int_>(number))
    return static_cast<double>(nb::float_(number));
  return std::strtold(nb::str("{:d}").format(number).c_str(), nullptr);
}

Argument<faltung_ints>::Argument(nb::handle numbers) {
  for (nb::handle number : numbers)
    values.push_back(integerOf(number));
}

Argument<const char *>::Argument(nb::handle text) {
  if (!text.is_none())
    encoded = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogateescape"));
}

nb::bytes takeBytes(faltung_bytes *bytes) {
  std::unique_ptr<faltung_bytes, decltype(&faltung_bytes_free)> owner(bytes, faltung_bytes_free);
  if (nb::bytes notes(faltung_bytes_warnings(bytes)); notes.size() > 0) {
    // Past compiler.py and the function of the package that the user has called.
    constexpr int stackLevel = 3;
    nb::module_::import_("warnings")
        .attr("warn")(notes.attr("decode")("utf-8", "replace").attr("rstrip")(), nb::none(),
                      stackLevel);
  }
  return nb::bytes(faltung_bytes_data(bytes), faltung_bytes_size(bytes));
}

} // namespace faltung::python
