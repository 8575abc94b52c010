#include "onnx/export/Export.h"

#include "onnx/export/Converter.h"
#include "onnx/export/Encode.h"
#include "runtime/Descriptions.h"

using namespace mlir;
using namespace faltung::onnx::writing;

namespace faltung::onnx {

static std::string nameOr(const std::string &name, StringRef kind, size_t index) {
  return name.empty() ? kind.str() + std::to_string(index) : name;
}

/// Tells whether there were any.
static bool reportRefusals(const Graph &graph, bool areConsequences) {
  bool hasAny = false;
  forEachNode(graph, [&](const Node &node) {
    if (!node.refusal.empty() && node.isConsequence == areConsequences) {
      emitError(node.location) << node.refusal;
      hasAny = true;
    }
  });
  return hasAny;
}

FailureOr<Exported> exportModel(func::FuncOp entry, const runtime::Signature &signature,
                                const runtime::ArgumentValues &values,
                                const ExportOptions &options) {
  auto builder = OpBuilder::atBlockTerminator(&entry.front());
  stablehlo::TensorBuilder b(builder, entry.getLoc());
  Converter c(b, options);
  Edges arguments, inputs;
  std::vector<std::string> lacking;
  for (auto [index, value, argument] : llvm::enumerate(entry.getArguments(), signature.arguments)) {
    Edge *edge = arguments.emplace_back(c.input(elementOf(value), stablehlo::shapeOf(value)));
    edge->name = nameOr(argument.name, "arg", index);
    if (values[index])
      c.markKnown(value);
    else
      inputs.push_back(edge);
    if (argument.isWeight() && !values[index])
      lacking.push_back(edge->name);
  }
  Graph &graph = *c.graph(inputs, [&] {
    Edges results = c.convert(entry.front(), arguments);
    results.truncate(signature.results.size());
    return results;
  });
  for (auto [index, edge, result] : llvm::enumerate(graph.outputs, signature.results))
    edge->name = nameOr(result.name, "result", index);

  removeUnusedNodes(graph);
  if (reportRefusals(graph, /*areConsequences=*/false) ||
      reportRefusals(graph, /*areConsequences=*/true))
    return failure();
  Location nowhere = builder.getUnknownLoc();
  for (const runtime::Check &check : signature.checks)
    emitRemark(nowhere) << "an ONNX model leaves out this check: " << check.message;
  if (!lacking.empty())
    emitRemark(nowhere) << "these weights have no values, and so become inputs of the ONNX model: "
                        << runtime::describeList(lacking, 5);
  return encode(graph, signature, values, options);
}

} // namespace faltung::onnx
