// The builder's ops that combine many elements: reductions and contractions.
#include "api/Graph.h"
#include "stablehlo/Convolution.h"

#include <cstring>

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using runtime::requirePointer;
using stablehlo::tensorTypeOf;

namespace {

StringRef requireCombiner(Graph &graph, const char *combiner) {
  if (!combiner || !*combiner)
    graph.fail("a reduction needs the name of a combiner, such as 'add'");
  return combiner;
}

Type resultElement(Graph &graph, int32_t code) {
  return code == FALTUNG_SAME_TYPE ? Type() : graph.elementType(code);
}

void addUnlessEmpty(Graph &graph, Graph::Op &op, StringRef name, faltung_ints list) {
  if (list.size > 0)
    op.attributes.push_back(graph.list(name, listOf(list)));
}

void addPadding(Graph &graph, Graph::Op &op, faltung_ints padding) {
  if (padding.size == 0)
    return;
  if (padding.size % 2 != 0)
    graph.fail("padding takes pairs (low, high), but has " + Twine(padding.size) + " entries");
  auto pairs = static_cast<int64_t>(padding.size / 2);
  auto type = RankedTensorType::get({pairs, 2}, graph.builder.getI64Type());
  op.attributes.push_back(
      graph.builder.getNamedAttr("padding", DenseIntElementsAttr::get(type, listOf(padding))));
}

SmallVector<int64_t> layoutOf(Graph &graph, StringRef name, faltung_ints layout, Value tensor) {
  SmallVector<int64_t> axes(listOf(layout));
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(tensorTypeOf(tensor).getRank()));
  if (axes.size() < 2)
    graph.fail("convolution: the " + name + " needs at least 2 dimensions, but has " +
               Twine(axes.size()));
  return axes;
}

Graph::Op describeConvolution(Graph &graph, Value input, Value filter,
                              const faltung_convolution *conv) {
  requirePointer(conv, "convolution");
  if (conv->struct_size < sizeof(faltung_convolution))
    graph.fail("the convolution's struct_size is too small; start from faltung_convolution_init");

  SmallVector<int64_t> in = layoutOf(graph, "input", conv->input_layout, input);
  SmallVector<int64_t> kernel = layoutOf(graph, "filter", conv->filter_layout, filter);
  SmallVector<int64_t> out =
      conv->output_layout.size > 0 ? layoutOf(graph, "output", conv->output_layout, input) : in;
  auto spatial = [](ArrayRef<int64_t> layout) { return layout.drop_front(2); };
  auto numbers = stablehlo::ConvDimensionNumbersAttr::get(&graph.context, in[0], in[1], spatial(in),
                                                          kernel[1], kernel[0], spatial(kernel),
                                                          out[0], out[1], spatial(out));
  Graph::Op op{.name = "stablehlo.convolution",
               .operands = {input, filter},
               .attributes = {graph.builder.getNamedAttr("dimension_numbers", numbers),
                              graph.integer("feature_group_count", conv->feature_groups),
                              graph.integer("batch_group_count", conv->batch_groups)},
               .element = resultElement(graph, conv->element_type)};
  addUnlessEmpty(graph, op, "window_strides", conv->strides);
  addUnlessEmpty(graph, op, "lhs_dilation", conv->input_dilations);
  addUnlessEmpty(graph, op, "rhs_dilation", conv->filter_dilations);
  addPadding(graph, op, conv->padding);
  if (SmallVector<bool> reversal(listOf(conv->reversal)); !reversal.empty())
    op.attributes.push_back(graph.builder.getNamedAttr(
        "window_reversal", graph.builder.getDenseBoolArrayAttr(reversal)));
  return op;
}

} // namespace

faltung_error *faltung_builder_reduce(faltung_builder *builder, faltung_value operand,
                                      faltung_value init, const char *combiner, faltung_ints axes,
                                      faltung_value *result) {
  return buildOp(builder, result, [&](Graph &graph) -> Graph::Op {
    return {.name = "stablehlo.reduce",
            .operands = {graph.valueOf(operand), graph.valueOf(init)},
            .attributes = {graph.list("dimensions", listOf(axes))},
            .combiner = requireCombiner(graph, combiner)};
  });
}

faltung_error *faltung_builder_reduce_window(faltung_builder *builder, faltung_value operand,
                                             faltung_value init, const char *combiner,
                                             faltung_ints sizes, faltung_ints strides,
                                             faltung_ints padding, faltung_ints dilations,
                                             faltung_value *result) {
  return buildOp(builder, result, [&](Graph &graph) {
    Graph::Op op{.name = "stablehlo.reduce_window",
                 .operands = {graph.valueOf(operand), graph.valueOf(init)},
                 .attributes = {graph.list("window_dimensions", listOf(sizes))},
                 .combiner = requireCombiner(graph, combiner)};
    addUnlessEmpty(graph, op, "window_strides", strides);
    addUnlessEmpty(graph, op, "window_dilations", dilations);
    addPadding(graph, op, padding);
    return op;
  });
}

faltung_error *faltung_builder_dot_general(faltung_builder *builder, faltung_value left,
                                           faltung_value right, faltung_ints left_contracting,
                                           faltung_ints right_contracting,
                                           faltung_ints left_batching, faltung_ints right_batching,
                                           int32_t element_type, faltung_value *result) {
  return buildOp(builder, result, [&](Graph &graph) -> Graph::Op {
    auto numbers = stablehlo::DotDimensionNumbersAttr::get(
        &graph.context, listOf(left_batching), listOf(right_batching), listOf(left_contracting),
        listOf(right_contracting));
    return {.name = "stablehlo.dot_general",
            .operands = {graph.valueOf(left), graph.valueOf(right)},
            .attributes = {graph.builder.getNamedAttr("dot_dimension_numbers", numbers)},
            .element = resultElement(graph, element_type)};
  });
}

void faltung_convolution_init(faltung_convolution *convolution, size_t struct_size) {
  if (!convolution)
    return;
  faltung_convolution defaults{.struct_size = struct_size,
                               .feature_groups = 1,
                               .batch_groups = 1,
                               .element_type = FALTUNG_SAME_TYPE};
  std::memset(convolution, 0, struct_size);
  std::memcpy(convolution, &defaults, std::min(struct_size, sizeof(defaults)));
}

faltung_error *faltung_builder_convolution(faltung_builder *builder, faltung_value input,
                                           faltung_value filter,
                                           const faltung_convolution *convolution,
                                           faltung_value *result) {
  return buildOp(builder, result, [&](Graph &graph) {
    return describeConvolution(graph, graph.valueOf(input), graph.valueOf(filter), convolution);
  });
}

faltung_error *faltung_convolution_infer_shape(const faltung_convolution *convolution,
                                               faltung_ints input_shape, faltung_ints filter_shape,
                                               int64_t *result_shape) {
  return catchErrors([&] {
    requirePointer(result_shape, "result_shape");
    Graph graph;
    auto argument = [&](faltung_ints shape) {
      return graph.addArgument("", graph.tensorType(graph.builder.getF32Type(), shape), false);
    };
    Value input = argument(input_shape), filter = argument(filter_shape);
    Value result = graph.add(describeConvolution(graph, input, filter, convolution));
    llvm::copy(tensorTypeOf(result).getShape(), result_shape);
  });
}
