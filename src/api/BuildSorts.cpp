// The builder's ops that put elements in order.
#include "api/Graph.h"
#include "stablehlo/Attributes.h"
#include "stablehlo/Constraints.h"
#include "stablehlo/TopKMethod.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using stablehlo::tensorTypeOf;

namespace {

void requireOrder(Graph &graph, StringRef op, Value operand) {
  if (isa<ComplexType>(getElementTypeOrSelf(operand)))
    graph.fail(op + ": complex numbers have no order");
}

Value precedes(Graph &graph, Value left, Value right, bool descending) {
  using stablehlo::ComparisonDirection;
  auto direction = stablehlo::ComparisonDirectionAttr::get(
      &graph.context, descending ? ComparisonDirection::GT : ComparisonDirection::LT);
  Graph::Op op{.name = "stablehlo.compare",
               .operands = {left, right},
               .attributes = {graph.builder.getNamedAttr("comparison_direction", direction)}};
  if (isa<FloatType>(getElementTypeOrSelf(left)))
    op.attributes.push_back(graph.builder.getNamedAttr(
        "compare_type",
        stablehlo::ComparisonTypeAttr::get(&graph.context, stablehlo::ComparisonType::TOTALORDER)));
  return graph.add(op);
}

} // namespace

faltung_error *faltung_builder_argsort(faltung_builder *builder, faltung_value operand,
                                       int64_t axis, int32_t descending, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    Value keys = graph.valueOf(operand);
    requireOrder(graph, "argsort", keys);
    RankedTensorType type = tensorTypeOf(keys);
    if (axis < 0 || axis >= type.getRank())
      graph.fail("argsort: the axis is " + Twine(axis) + ", but the rank is " +
                 Twine(type.getRank()));
    Value positions = graph.add({.name = "stablehlo.iota",
                                 .attributes = {graph.integer("iota_dimension", axis)},
                                 .type = type.clone(graph.builder.getI64Type())});
    auto isStable = graph.builder.getNamedAttr("is_stable", graph.builder.getBoolAttr(true));
    return graph.add(
        {.name = "stablehlo.sort",
         .operands = {keys, positions},
         .attributes = {graph.integer("dimension", axis), isStable},
         .comparator = [&](Value left,
                           Value right) { return precedes(graph, left, right, descending != 0); },
         .resultCount = 2});
  });
}

faltung_error *faltung_builder_top_k(faltung_builder *builder, faltung_value operand, int64_t k,
                                     const char *method, faltung_value *result) {
  return buildOp(builder, result, [&](Graph &graph) -> Graph::Op {
    Value keys = graph.valueOf(operand);
    requireOrder(graph, "top_k", keys);
    if (ArrayRef<int64_t> shape = tensorTypeOf(keys).getShape();
        !shape.empty() && !llvm::isInt<32>(shape.back()))
      graph.fail("top_k: positions among " + Twine(shape.back()) + " elements do not fit in i32");
    Graph::Op op{.name = "chlo.top_k",
                 .operands = {keys},
                 .attributes = {graph.integer("k", k)},
                 .resultCount = 2};
    if (!method)
      return op;
    if (!stablehlo::parseTopKMethod(method))
      graph.fail("top_k: the method is '" + Twine(method) +
                 "', but must be sort, partial_sort, nth_element or nth_element_then_sort");
    op.attributes.push_back(graph.builder.getNamedAttr(stablehlo::topKMethodAttribute,
                                                       graph.builder.getStringAttr(method)));
    return op;
  });
}
