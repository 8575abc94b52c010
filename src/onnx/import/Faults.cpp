#include "onnx/import/Faults.h"

#include "onnx/import/Contents.h"
#include "onnx/import/NodeLocation.h"
#include "runtime/Descriptions.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace faltung::onnx::reading {
namespace {

bool isQuantized(StringRef type) {
  return type.contains_insensitive("quantize") || type.starts_with("QLinear") ||
         type.contains("Integer") ||
         llvm::is_contained<StringRef>({"QGemm", "QAttention", "MatMulNBits", "MatMulBnb4"}, type);
}

std::string whyUnsupported(const proto::Node &node) {
  StringRef type = node.op_type();
  if (isQuantized(type))
    return "the model is quantised, which is not supported; use the model in floats that it was "
           "made from";
  if (!isDefaultDomain(node.domain()))
    return "not supported: it is of the domain '" + runtime::printable(node.domain()) +
           "', and the model has no function for it";
  if (type.starts_with("Random") || type == "Bernoulli" || type == "Multinomial")
    return "not supported, since it draws random numbers; make them an input";
  if (type == "Unique" || type == "NonMaxSuppression")
    return "not supported, since the shape of its result depends on the data; end the graph "
           "before it";
  return "not supported";
}

} // namespace

void Faults::add(const proto::Node &node, const std::string &message) {
  entries.push_back({&node, message});
}

LogicalResult Faults::emit() const {
  using Fault = std::pair<std::string, std::string>;
  llvm::MapVector<Fault, llvm::SetVector<const proto::Node *>, std::map<Fault, unsigned>> grouped;
  for (const auto &[node, message] : entries)
    if (node)
      grouped[{node->op_type(), message.empty() ? whyUnsupported(*node) : message}].insert(node);
    else
      emitError(file, message);

  for (const auto &[fault, nodes] : grouped) {
    InFlightDiagnostic error =
        emitError(sourceLineOf(*nodes.front(), *file.getContext()).value_or(file))
        << describeNode(*nodes.front()) << ": " << fault.second;
    std::vector<std::string> others;
    for (const proto::Node *node : llvm::drop_begin(nodes))
      others.push_back(describeNode(*node));
    if (!others.empty())
      error.attachNote() << "likewise " << runtime::describeList(others, 5);
  }
  return success(entries.empty());
}

} // namespace faltung::onnx::reading
