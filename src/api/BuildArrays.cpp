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
