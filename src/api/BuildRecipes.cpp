// The padding, resizing and pooling of faltung/recipes.h.
#include "api/Graph.h"
#include "faltung/recipes.h"
#include "recipes/Pad.h"
#include "recipes/Pool.h"
#include "recipes/Resize.h"
#include "runtime/CallerStruct.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using namespace faltung::recipes;
using runtime::requirePointer;

namespace {

/// `names` are in the order of the enum, whose first value is the default.
template <typename Enum>
Enum choose(const Graph &graph, StringRef subject, const char *given, ArrayRef<StringRef> names) {
  const StringRef *found = given ? llvm::find(names, given) : names.begin();
  if (found == names.end())
    graph.fail(subject + " is '" + given + "', but must be " + llvm::join(names.drop_back(), ", ") +
               " or " + names.back());
  return static_cast<Enum>(found - names.begin());
}

Resizing resizingOf(const Graph &graph, const faltung_resizing *given) {
  requirePointer(given, "resizing");
  faltung_resizing fields = runtime::readCallerStruct(given, {}, "faltung_resizing");
  if (fields.scale_count > 0)
    requirePointer(fields.scales, "scales");
  return {.sizes = listOf(fields.sizes),
          .axes = listOf(fields.axes),
          .scales = {fields.scales, fields.scale_count},
          .filter = choose<ResizeFilter>(graph, "resize: the filter", fields.filter,
                                         {"nearest", "linear", "cubic", "lanczos", "area"}),
          .coordinates = choose<ResizeCoordinates>(graph, "resize: coordinates", fields.coordinates,
                                                   {"half_pixel", "align_corners", "asymmetric",
                                                    "half_pixel_for_nearest",
                                                    "half_pixel_corner_step", "half_pixel_fused"}),
          .rounding = choose<ResizeRounding>(graph, "resize: the rounding", fields.rounding,
                                             {"half_up", "floor"}),
          .antialiases = fields.antialias != 0,
          .hasF32Positions = fields.f32_positions != 0};
}

Pooling poolingOf(const faltung_pooling *given) {
  requirePointer(given, "pooling");
  faltung_pooling fields = runtime::readCallerStruct(given, {}, "faltung_pooling");
  return {.sizes = listOf(fields.sizes),
          .axes = listOf(fields.axes),
          .strides = listOf(fields.strides),
          .padding = listOf(fields.padding),
          .dilations = listOf(fields.dilations),
          .ceilMode = fields.ceil_mode != 0,
          .countsPadding = fields.count_padding != 0,
          .divisor = fields.divisor};
}

Value giveIndices(Graph &graph, const Maxima &maxima, faltung_value *indices) {
  if (indices)
    *indices = graph.handleOf(maxima.indices);
  return maxima.values;
}

} // namespace

faltung_error *faltung_builder_pad_by_mode(faltung_builder *builder, faltung_value operand,
                                           faltung_ints low, faltung_ints high, const char *mode,
                                           faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    requirePointer(mode, "mode");
    return padByMode(
        graph.valueOf(operand), listOf(low), listOf(high),
        choose<PadMode>(graph, "pad_by_mode: the mode", mode, {"edge", "reflect", "circular"}));
  });
}

faltung_error *faltung_builder_resize(faltung_builder *builder, faltung_value operand,
                                      const faltung_resizing *resizing, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return resize(graph.valueOf(operand), resizingOf(graph, resizing));
  });
}

faltung_error *faltung_builder_max_pool(faltung_builder *builder, faltung_value operand,
                                        const faltung_pooling *pooling, faltung_value *indices,
                                        faltung_value *result) {
  return build(builder, result, [&](Graph &graph) -> Value {
    stablehlo::Tensor x = graph.valueOf(operand);
    if (!indices)
      return maxPool(x, poolingOf(pooling));
    return giveIndices(graph, maxPoolWithIndices(x, poolingOf(pooling)), indices);
  });
}

faltung_error *faltung_builder_average_pool(faltung_builder *builder, faltung_value operand,
                                            const faltung_pooling *pooling, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return averagePool(graph.valueOf(operand), poolingOf(pooling));
  });
}

faltung_error *faltung_builder_adaptive_max_pool(faltung_builder *builder, faltung_value operand,
                                                 faltung_ints sizes, faltung_ints axes,
                                                 faltung_value *indices, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return giveIndices(graph, adaptiveMaxPool(graph.valueOf(operand), listOf(sizes), listOf(axes)),
                       indices);
  });
}

faltung_error *faltung_builder_adaptive_average_pool(faltung_builder *builder,
                                                     faltung_value operand, faltung_ints sizes,
                                                     faltung_ints axes, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return adaptiveAveragePool(graph.valueOf(operand), listOf(sizes), listOf(axes));
  });
}
