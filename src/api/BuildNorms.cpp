// The norms, softmax and attention of faltung/recipes.h.
#include "api/Graph.h"
#include "faltung/recipes.h"
#include "recipes/Attention.h"
#include "recipes/Norms.h"
#include "recipes/Softmax.h"
#include "runtime/CallerStruct.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using namespace faltung::recipes;

namespace {

Affine affineOf(Graph &graph, faltung_value weight, faltung_value bias) {
  return {graph.optionalValueOf(weight), graph.optionalValueOf(bias)};
}

/// Gives the result of `norm`, and its statistics to a caller that wants them.
Value handOver(Graph &graph, const Normalized &norm, faltung_statistics *statistics) {
  if (statistics)
    *statistics = {graph.handleOf(norm.mean), graph.handleOf(norm.variance),
                   graph.handleOf(norm.inverseDeviation)};
  return norm.result;
}

} // namespace

faltung_error *faltung_builder_batch_norm(faltung_builder *builder, faltung_value operand,
                                          faltung_value mean, faltung_value variance,
                                          faltung_value weight, faltung_value bias, double epsilon,
                                          faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return batchNorm(graph.valueOf(operand), graph.valueOf(mean), graph.valueOf(variance),
                     affineOf(graph, weight, bias), epsilon);
  });
}

faltung_error *faltung_builder_batch_norm_training(faltung_builder *builder, faltung_value operand,
                                                   faltung_value weight, faltung_value bias,
                                                   double epsilon, faltung_statistics *statistics,
                                                   faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    Normalized norm =
        batchNormTraining(graph.valueOf(operand), affineOf(graph, weight, bias), epsilon);
    return handOver(graph, norm, statistics);
  });
}

faltung_error *faltung_builder_instance_norm(faltung_builder *builder, faltung_value operand,
                                             faltung_value weight, faltung_value bias,
                                             double epsilon, faltung_statistics *statistics,
                                             faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    Normalized norm = instanceNorm(graph.valueOf(operand), affineOf(graph, weight, bias), epsilon);
    return handOver(graph, norm, statistics);
  });
}

faltung_error *faltung_builder_group_norm(faltung_builder *builder, faltung_value operand,
                                          faltung_value weight, faltung_value bias, int64_t groups,
                                          double epsilon, faltung_statistics *statistics,
                                          faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    Normalized norm =
        groupNorm(graph.valueOf(operand), groups, affineOf(graph, weight, bias), epsilon);
    return handOver(graph, norm, statistics);
  });
}

faltung_error *faltung_builder_layer_norm(faltung_builder *builder, faltung_value operand,
                                          faltung_value weight, faltung_value bias, int64_t axis,
                                          double epsilon, faltung_statistics *statistics,
                                          faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    Normalized norm =
        layerNorm(graph.valueOf(operand), axis, affineOf(graph, weight, bias), epsilon);
    return handOver(graph, norm, statistics);
  });
}

faltung_error *faltung_builder_rms_norm(faltung_builder *builder, faltung_value operand,
                                        faltung_value weight, int64_t axis, double epsilon,
                                        faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    return rmsNorm(graph.valueOf(operand), axis, graph.optionalValueOf(weight), epsilon);
  });
}

faltung_error *faltung_builder_softmax(faltung_builder *builder, faltung_value operand,
                                       faltung_ints axes, faltung_value *result) {
  return build(builder, result,
               [&](Graph &graph) { return softmax(graph.valueOf(operand), listOf(axes)); });
}

faltung_error *faltung_builder_log_softmax(faltung_builder *builder, faltung_value operand,
                                           faltung_ints axes, faltung_value *result) {
  return build(builder, result,
               [&](Graph &graph) { return logSoftmax(graph.valueOf(operand), listOf(axes)); });
}

faltung_error *faltung_builder_attention(faltung_builder *builder, faltung_value query,
                                         faltung_value key, faltung_value value,
                                         const faltung_attention *options, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    faltung_attention fields = runtime::readCallerStruct(options, {}, "faltung_attention");
    return attention(graph.valueOf(query), graph.valueOf(key), graph.valueOf(value),
                     {.mask = graph.optionalValueOf(fields.mask),
                      .isCausal = fields.is_causal != 0,
                      .scale = fields.has_scale ? std::optional(fields.scale) : std::nullopt});
  });
}
