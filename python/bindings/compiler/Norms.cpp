// The norms, softmax and attention of faltung/recipes.h, for recipes.py.
#include "Parts.h"
#include "faltung/recipes.h"

namespace faltung::python {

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

/// As `defineOp`, for a function that also has a place for statistics. The method gives those after
/// the result.
template <typename... Parameters>
void defineNorm(nb::class_<Builder> &builder, const char *name,
                faltung_error *(*function)(faltung_builder *, Parameters...)) {
  builder.def(name, [function](Builder &self, const nb::args &given) {
    faltung_statistics found{};
    nb::tuple result = self.addFrom(given, function, &found);
    return nb::make_tuple(result, self.describe(found.mean), self.describe(found.variance),
                          self.describe(found.inverse_deviation));
  });
}

} // namespace

void defineNorms(nb::class_<Builder> builder) {
  defineOp(builder, "batch_norm", faltung_builder_batch_norm);
  defineNorm(builder, "batch_norm_training", faltung_builder_batch_norm_training);
  defineNorm(builder, "instance_norm", faltung_builder_instance_norm);
  defineNorm(builder, "group_norm", faltung_builder_group_norm);
  defineNorm(builder, "layer_norm", faltung_builder_layer_norm);
  defineOp(builder, "rms_norm", faltung_builder_rms_norm);
  defineOp(builder, "softmax", faltung_builder_softmax);
  defineOp(builder, "log_softmax", faltung_builder_log_softmax);
  defineOp(builder, "attention", faltung_builder_attention);
}

} // namespace faltung::python
