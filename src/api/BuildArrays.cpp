// The array functions of faltung/recipes.h.
#include "api/Graph.h"
#include "faltung/recipes.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;

faltung_error *faltung_builder_expand(faltung_builder *builder, faltung_value operand,
                                      faltung_ints shape, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return stablehlo::expand(graph.valueOf(operand), listOf(shape));
  });
}

faltung_error *faltung_builder_spread_over(faltung_builder *builder, faltung_value reduced,
                                           faltung_value like, faltung_ints axes,
                                           faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return stablehlo::spreadOver(graph.valueOf(reduced), graph.valueOf(like), listOf(axes));
  });
}

faltung_error *faltung_builder_move_axes(faltung_builder *builder, faltung_value operand,
                                         int64_t from, int64_t to, int64_t count,
                                         faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.moveAxis(graph.valueOf(operand), from, to, count);
  });
}

faltung_error *faltung_builder_slice_axis(faltung_builder *builder, faltung_value operand,
                                          int64_t axis, int64_t start, int64_t size, int64_t step,
                                          faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.sliceAxis(graph.valueOf(operand), axis, start, size, step);
  });
}

faltung_error *faltung_builder_full(faltung_builder *builder, long double value,
                                    faltung_element_type element_type, faltung_ints shape,
                                    faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.full(value, listOf(shape), graph.elementType(element_type));
  });
}

faltung_error *faltung_builder_identity(faltung_builder *builder, const char *combiner,
                                        faltung_element_type element_type, faltung_ints shape,
                                        faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    runtime::requirePointer(combiner, "combiner");
    Type element = graph.elementType(element_type);
    return graph.b.full(stablehlo::identityOf(graph.b, combiner, element), listOf(shape), element);
  });
}

faltung_error *faltung_builder_mean(faltung_builder *builder, faltung_value operand,
                                    faltung_ints axes, faltung_value *result) {
  return build(builder, result,
               [&](Graph &graph) { return stablehlo::mean(graph.valueOf(operand), listOf(axes)); });
}

faltung_error *faltung_builder_take(faltung_builder *builder, faltung_value operand,
                                    faltung_value indices, int64_t axis, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return stablehlo::take(graph.valueOf(operand), axis, graph.valueOf(indices));
  });
}

faltung_error *faltung_builder_matmul(faltung_builder *builder, faltung_value left,
                                      faltung_value right, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return stablehlo::matmul(graph.valueOf(left), graph.valueOf(right));
  });
}
