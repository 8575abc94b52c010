// The builder's ops that slide a window.
#include "api/Graph.h"
#include "runtime/CallerStruct.h"

#include <cstring>

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using runtime::requirePointer;
using stablehlo::tensorTypeOf;

namespace {

/// Null for an empty list, which stands for the default.
DenseI64ArrayAttr listUnlessEmpty(Graph &graph, faltung_ints list) {
  return list.size > 0 ? graph.b.builder.getDenseI64ArrayAttr(listOf(list)) : nullptr;
}

DenseIntElementsAttr pairsUnlessEmpty(Graph &graph, faltung_ints padding) {
  if (padding.size == 0)
    return nullptr;
  if (padding.size % 2 != 0)
    graph.fail("padding takes pairs (low, high), but has " + Twine(padding.size) + " entries");
  auto pairs = static_cast<int64_t>(padding.size / 2);
  return DenseIntElementsAttr::get(RankedTensorType::get({pairs, 2}, graph.b.builder.getI64Type()),
                                   listOf(padding));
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

Value convolve(Graph &graph, Value input, Value filter, const faltung_convolution *given) {
  requirePointer(given, "convolution");
  faltung_convolution defaults;
  faltung_convolution_init(&defaults, sizeof defaults);
  faltung_convolution conv = runtime::readCallerStruct(given, defaults, "faltung_convolution");

  SmallVector<int64_t> in = layoutOf(graph, "input", conv.input_layout, input);
  SmallVector<int64_t> kernel = layoutOf(graph, "filter", conv.filter_layout, filter);
  SmallVector<int64_t> out =
      conv.output_layout.size > 0 ? layoutOf(graph, "output", conv.output_layout, input) : in;
  auto spatial = [](ArrayRef<int64_t> layout) { return layout.drop_front(2); };
  auto numbers = stablehlo::ConvDimensionNumbersAttr::get(
      input.getContext(), in[0], in[1], spatial(in), kernel[1], kernel[0], spatial(kernel), out[0],
      out[1], spatial(out));
  stablehlo::WindowAttributes window{.strides = listUnlessEmpty(graph, conv.strides),
                                     .padding = pairsUnlessEmpty(graph, conv.padding),
                                     .inputDilations = listUnlessEmpty(graph, conv.input_dilations),
                                     .windowDilations =
                                         listUnlessEmpty(graph, conv.filter_dilations)};
  if (SmallVector<bool> reversal(listOf(conv.reversal)); !reversal.empty())
    window.reversal = graph.b.builder.getDenseBoolArrayAttr(reversal);
  return graph.b.convolution(input, filter, numbers, window, conv.feature_groups, conv.batch_groups,
                             graph.optionalElementType(conv.element_type));
}

} // namespace

faltung_error *faltung_builder_reduce_window(faltung_builder *builder, faltung_value operand,
                                             faltung_value init, const char *combiner,
                                             faltung_ints sizes, faltung_ints strides,
                                             faltung_ints padding, faltung_ints dilations,
                                             faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    stablehlo::WindowAttributes window{.strides = listUnlessEmpty(graph, strides),
                                       .padding = pairsUnlessEmpty(graph, padding),
                                       .windowDilations = listUnlessEmpty(graph, dilations)};
    return graph.b.reduceWindow(graph.valueOf(operand), graph.valueOf(init), combiner,
                                listOf(sizes), window);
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
  return build(builder, result, [&](Graph &graph) {
    return convolve(graph, graph.valueOf(input), graph.valueOf(filter), convolution);
  });
}

faltung_error *faltung_convolution_infer_shape(const faltung_convolution *convolution,
                                               faltung_ints input_shape, faltung_ints filter_shape,
                                               int64_t *result_shape) {
  return catchErrors([&] {
    requirePointer(result_shape, "result_shape");
    Graph graph;
    auto argument = [&](faltung_ints shape) {
      return graph.addArgument(
          "", graph.b.tensorType(listOf(shape), graph.elementType(FALTUNG_F32)), false);
    };
    graph.attempt([&] {
      Value result = convolve(graph, argument(input_shape), argument(filter_shape), convolution);
      llvm::copy(stablehlo::shapeOf(result), result_shape);
    });
  });
}
