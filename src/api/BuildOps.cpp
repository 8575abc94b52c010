// The builder's ops whose C arguments are those of TensorBuilder.
#include "api/Graph.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using runtime::requirePointer;

faltung_error *faltung_builder_iota(faltung_builder *builder, faltung_element_type element_type,
                                    faltung_ints shape, int64_t axis, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.iota(listOf(shape), graph.elementType(element_type), axis);
  });
}

faltung_error *faltung_builder_elementwise(faltung_builder *builder, const char *op,
                                           const faltung_value *operands, size_t operand_count,
                                           faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    requirePointer(op, "op");
    return graph.b.elementwise(op, graph.valuesOf(operands, operand_count));
  });
}

faltung_error *faltung_builder_compare(faltung_builder *builder, faltung_value left,
                                       faltung_value right, const char *direction,
                                       faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    requirePointer(direction, "direction");
    auto known = stablehlo::symbolizeComparisonDirection(direction);
    if (!known)
      graph.fail("compare: the direction is '" + Twine(direction) +
                 "', but must be EQ, NE, GE, GT, LE or LT");
    return graph.b.compare(graph.valueOf(left), *known, graph.valueOf(right));
  });
}

faltung_error *faltung_builder_convert(faltung_builder *builder, faltung_value operand,
                                       faltung_element_type element_type, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.convert(graph.valueOf(operand), graph.elementType(element_type));
  });
}

faltung_error *faltung_builder_bitcast(faltung_builder *builder, faltung_value operand,
                                       faltung_element_type element_type, faltung_ints shape,
                                       faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.bitcast(graph.valueOf(operand), listOf(shape), graph.elementType(element_type));
  });
}

faltung_error *faltung_builder_broadcast(faltung_builder *builder, faltung_value operand,
                                         faltung_ints shape, faltung_ints axes,
                                         faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.broadcast(graph.valueOf(operand), listOf(shape), listOf(axes));
  });
}

faltung_error *faltung_builder_reshape(faltung_builder *builder, faltung_value operand,
                                       faltung_ints shape, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.reshape(graph.valueOf(operand), listOf(shape));
  });
}

faltung_error *faltung_builder_transpose(faltung_builder *builder, faltung_value operand,
                                         faltung_ints permutation, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.transpose(graph.valueOf(operand), listOf(permutation));
  });
}

faltung_error *faltung_builder_reverse(faltung_builder *builder, faltung_value operand,
                                       faltung_ints axes, faltung_value *result) {
  return build(builder, result,
               [&](Graph &graph) { return graph.b.reverse(graph.valueOf(operand), listOf(axes)); });
}

faltung_error *faltung_builder_slice(faltung_builder *builder, faltung_value operand,
                                     faltung_ints starts, faltung_ints limits, faltung_ints strides,
                                     faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.sliceBetween(graph.valueOf(operand), listOf(starts), listOf(limits),
                                listOf(strides));
  });
}

faltung_error *faltung_builder_concatenate(faltung_builder *builder, const faltung_value *operands,
                                           size_t operand_count, int64_t axis,
                                           faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.concatenate(graph.valuesOf(operands, operand_count), axis);
  });
}

faltung_error *faltung_builder_pad(faltung_builder *builder, faltung_value operand,
                                   faltung_value fill, faltung_ints low, faltung_ints high,
                                   faltung_ints interior, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.pad(graph.valueOf(operand), listOf(low), listOf(high), listOf(interior),
                       graph.valueOf(fill));
  });
}

faltung_error *faltung_builder_gather(faltung_builder *builder, faltung_value operand,
                                      faltung_value indices, faltung_ints axes,
                                      faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.gather(graph.valueOf(operand), graph.valueOf(indices), listOf(axes));
  });
}

faltung_error *faltung_builder_scatter(faltung_builder *builder, faltung_value operand,
                                       faltung_value indices, faltung_value updates,
                                       faltung_ints axes, const char *combiner,
                                       faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.scatter(graph.valueOf(operand), graph.valueOf(indices), graph.valueOf(updates),
                           listOf(axes), combiner);
  });
}

faltung_error *faltung_builder_argsort(faltung_builder *builder, faltung_value operand,
                                       int64_t axis, int32_t descending, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.argsort(graph.valueOf(operand), axis, descending != 0);
  });
}

faltung_error *faltung_builder_top_k(faltung_builder *builder, faltung_value operand, int64_t k,
                                     const char *method, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.topK(graph.valueOf(operand), k,
                        method ? std::optional<StringRef>(method) : std::nullopt);
  });
}

faltung_error *faltung_builder_reduce(faltung_builder *builder, faltung_value operand,
                                      faltung_value init, const char *combiner, faltung_ints axes,
                                      faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return graph.b.reduce(graph.valueOf(operand), graph.valueOf(init), combiner, listOf(axes));
  });
}

static faltung_error *addProduct(bool isPrecise, faltung_builder *builder, faltung_value left,
                                 faltung_value right, faltung_ints left_contracting,
                                 faltung_ints right_contracting, faltung_ints left_batching,
                                 faltung_ints right_batching, int32_t element_type,
                                 faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    stablehlo::ProductAxes axes{listOf(left_contracting), listOf(right_contracting),
                                listOf(left_batching), listOf(right_batching)};
    return graph.b.dotGeneral(graph.valueOf(left), graph.valueOf(right), axes,
                              graph.optionalElementType(element_type),
                              isPrecise ? graph.b.highestPrecision() : nullptr);
  });
}

faltung_error *faltung_builder_dot_general(faltung_builder *builder, faltung_value left,
                                           faltung_value right, faltung_ints left_contracting,
                                           faltung_ints right_contracting,
                                           faltung_ints left_batching, faltung_ints right_batching,
                                           int32_t element_type, faltung_value *result) {
  return addProduct(/*isPrecise=*/false, builder, left, right, left_contracting, right_contracting,
                    left_batching, right_batching, element_type, result);
}

faltung_error *faltung_builder_precise_dot_general(
    faltung_builder *builder, faltung_value left, faltung_value right,
    faltung_ints left_contracting, faltung_ints right_contracting, faltung_ints left_batching,
    faltung_ints right_batching, int32_t element_type, faltung_value *result) {
  return addProduct(/*isPrecise=*/true, builder, left, right, left_contracting, right_contracting,
                    left_batching, right_batching, element_type, result);
}
