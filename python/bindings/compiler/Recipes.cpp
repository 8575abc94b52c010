// The functions of faltung/recipes.h, for recipes.py.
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

/// A dict of the mask, the flag, and a scale or None.
template <>
class Argument<const faltung_attention *> {
public:
  explicit Argument(nb::handle fields) {
    nb::object scale = fields["scale"];
    options = {.struct_size = sizeof options,
               .mask = Argument<faltung_value>(fields["mask"]),
               .is_causal = bool(nb::bool_(fields["is_causal"])),
               .has_scale = !scale.is_none(),
               .scale = scale.is_none() ? 0.0 : Argument<double>(scale)};
  }
  operator const faltung_attention *() const { return &options; }

private:
  faltung_attention options;
};

namespace {

std::vector<faltung_value> valuesOf(faltung_value indices) { return {indices}; }
std::vector<faltung_value> valuesOf(const faltung_statistics &found) {
  return {found.mean, found.variance, found.inverse_deviation};
}

/// As `defineOp`, for a function that has a place for `More` before that for its result. The method
/// gives those after the result.
template <typename More, typename Function>
void defineOpWith(nb::class_<Builder> &builder, const char *name, Function function) {
  builder.def(name, [function](Builder &self, const nb::args &given) {
    More more{};
    nb::list results;
    results.append(self.addFrom(given, function, &more));
    for (faltung_value value : valuesOf(more))
      results.append(self.describe(value));
    return results;
  });
}

} // namespace

void defineRecipes(nb::class_<Builder> builder) {
  defineOp(builder, "expand", faltung_builder_expand);
  defineOp(builder, "spread_over", faltung_builder_spread_over);
  defineOp(builder, "move_axes", faltung_builder_move_axes);
  defineOp(builder, "slice_axis", faltung_builder_slice_axis);
  defineOp(builder, "full", faltung_builder_full);
  defineOp(builder, "identity", faltung_builder_identity);
  defineOp(builder, "mean", faltung_builder_mean);
  defineOp(builder, "take", faltung_builder_take);
  defineOp(builder, "matmul", faltung_builder_matmul);
  defineOp(builder, "pad_by_mode", faltung_builder_pad_by_mode);
  defineOp(builder, "resize", faltung_builder_resize);
  defineOp(builder, "average_pool", faltung_builder_average_pool);
  defineOp(builder, "adaptive_average_pool", faltung_builder_adaptive_average_pool);
  builder.def("max_pool", [](Builder &self, const nb::args &given) {
    return self.addFrom(given, faltung_builder_max_pool, nullptr);
  });
  defineOpWith<faltung_value>(builder, "max_pool_with_indices", faltung_builder_max_pool);
  defineOpWith<faltung_value>(builder, "adaptive_max_pool", faltung_builder_adaptive_max_pool);
  defineOp(builder, "batch_norm", faltung_builder_batch_norm);
  defineOpWith<faltung_statistics>(builder, "batch_norm_training",
                                   faltung_builder_batch_norm_training);
  defineOpWith<faltung_statistics>(builder, "instance_norm", faltung_builder_instance_norm);
  defineOpWith<faltung_statistics>(builder, "group_norm", faltung_builder_group_norm);
  defineOpWith<faltung_statistics>(builder, "layer_norm", faltung_builder_layer_norm);
  defineOp(builder, "rms_norm", faltung_builder_rms_norm);
  defineOp(builder, "softmax", faltung_builder_softmax);
  defineOp(builder, "log_softmax", faltung_builder_log_softmax);
  defineOp(builder, "attention", faltung_builder_attention);
}

} // namespace faltung::python
