#pragma once

#include "CApi.h"

#include <memory>
#include <tuple>

namespace faltung::python {

/// Its calls are short and keep the GIL, so threads that share one cannot meet inside it.
struct Builder {
  Builder();

  /// Calls a function whose last parameter receives a value, and gives that value with the code of
  /// its element type and its shape.
  template <typename Function, typename... Arguments>
  nb::tuple add(Function function, const Arguments &...arguments) {
    faltung_value value = 0;
    check(function(handle.get(), arguments..., &value));
    return describe(value);
  }

  /// The same, where `given` has Python's values for the parameters after the builder, and `places`
  /// are for any further results.
  template <typename... Parameters, typename... Places>
  nb::tuple addFrom(const nb::args &given,
                    faltung_error *(*function)(faltung_builder *, Parameters...),
                    Places... places) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      if (given.size() != sizeof...(I))
        throw nb::next_overload();
      return add(function,
                 Argument<std::tuple_element_t<I, std::tuple<Parameters...>>>(given[I])...,
                 places...);
    }(std::make_index_sequence<sizeof...(Parameters) - sizeof...(Places) - 1>());
  }

  nb::tuple describe(faltung_value value) const;

  std::unique_ptr<faltung_builder, decltype(&faltung_builder_free)> handle;
};

/// Makes a method of a C function that takes a builder, then parameters for which there is an
/// `Argument`, and last a place for its result.
template <typename... Parameters>
void defineOp(nb::class_<Builder> &builder, const char *name,
              faltung_error *(*function)(faltung_builder *, Parameters...)) {
  builder.def(name, [function](Builder &self, const nb::args &given) {
    return self.addFrom(given, function);
  });
}

} // namespace faltung::python
