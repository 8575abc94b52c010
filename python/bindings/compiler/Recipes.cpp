// The array functions, padding, resizing and pooling of faltung/recipes.h, for recipes.py.
#include "faltung/recipes.h"
#include "Parts.h"

#include <nanobind/stl/vector.h>

#include <list>

namespace faltung::python {

/// A dict with every field of the struct but its size.
template <>
class Argument<const faltung_resizing *> {
public:
  explicit Argument(nb::handle fields)
      : sizes(fields["sizes"]), axes(fields["axes"]), filter(fields["filter"]),
        coordinates(fields["coordinates"]), rounding(fields["rounding"]),
        scales(nb::cast<std::vector<double>>(fields["scales"])) {
    resizing = {.struct_size = sizeof resizing,
                .sizes = sizes,
                .axes = axes,
                .scales = scales.data(),
                .scale_count = scales.size(),
                .filter = filter,
                .coordinates = coordinates,
                .rounding = rounding,
                .antialias = bool(nb::bool_(fields["antialias"])),
                .f32_positions = bool(nb::bool_(fields["f32_positions"]))};
  }
  operator const faltung_resizing *() const { return &resizing; }

private:
  Ints sizes, axes;
  Text filter, coordinates, rounding;
  std::vector<double> scales;
  faltung_resizing resizing;
};

/// A dict with every field of the struct but its size.
template <>
class Argument<const faltung_pooling *> {
public:
  explicit Argument(nb::handle fields) {
    auto list = [&](const char *name) -> faltung_ints { return lists.emplace_back(fields[name]); };
    pooling = {.struct_size = sizeof pooling,
               .sizes = list("sizes"),
               .axes = list("axes"),
               .strides = list("strides"),
               .padding = list("padding"),
               .dilations = list("dilations"),
               .ceil_mode = bool(nb::bool_(fields["ceil_mode"])),
               .count_padding = bool(nb::bool_(fields["count_padding"])),
               .divisor = integerOf(fields["divisor"])};
  }
  operator const faltung_pooling *() const { return &pooling; }

private:
  std::list<Ints> lists;
  faltung_pooling pooling;
};

namespace {

using Pooling = Argument<const faltung_pooling *>;

/// Gives the maxima and their indices.
template <typename Function, typename... Arguments>
nb::tuple addWithIndices(Builder &self, Function function, const Arguments &...arguments) {
  faltung_value indices = 0;
  nb::tuple maxima = self.add(function, arguments..., &indices);
  return nb::make_tuple(maxima, self.describe(indices));
}

} // namespace

void defineRecipes(nb::class_<Builder> builder) {
  defineOp(builder, "expand", faltung_builder_expand);
  defineOp(builder, "identity", faltung_builder_identity);
  defineOp(builder, "mean", faltung_builder_mean);
  defineOp(builder, "take", faltung_builder_take);
  defineOp(builder, "matmul", faltung_builder_matmul);
  defineOp(builder, "pad_by_mode", faltung_builder_pad_by_mode);
  defineOp(builder, "resize", faltung_builder_resize);
  defineOp(builder, "average_pool", faltung_builder_average_pool);
  defineOp(builder, "adaptive_average_pool", faltung_builder_adaptive_average_pool);
  builder.def("max_pool", [](Builder &self, faltung_value x, nb::handle pooling) {
    return self.add(faltung_builder_max_pool, x, Pooling(pooling), nullptr);
  });
  builder.def("max_pool_with_indices", [](Builder &self, faltung_value x, nb::handle pooling) {
    return addWithIndices(self, faltung_builder_max_pool, x, Pooling(pooling));
  });
  builder.def(
      "adaptive_max_pool", [](Builder &self, faltung_value x, nb::handle sizes, nb::handle axes) {
        return addWithIndices(self, faltung_builder_adaptive_max_pool, x, Ints(sizes), Ints(axes));
      });
}

} // namespace faltung::python
