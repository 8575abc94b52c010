#include "onnx/import/NodeLocation.h"

#include "onnx/Schema.pb.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::onnx::reading {
namespace {

StringRef metadataOf(const proto::Node &node, StringRef key) {
  for (const proto::Entry &entry : node.metadata_props())
    if (entry.key() == key)
      return entry.value();
  return {};
}

std::string scopeOf(const proto::Node &node) {
  // Such as "['', 'up', 'up.0', 'conv2d']", which ends with the op's own name.
  StringRef scopes = metadataOf(node, "pkg.torch.onnx.name_scopes");
  StringRef name = scopes.rsplit("', '").first.rsplit(", '").second;
  if (name.empty())
    name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
  std::string scope = name.trim('/').str();
  llvm::replace(scope, '/', '.');
  return scope;
}

} // namespace

std::optional<Location> sourceLineOf(const proto::Node &node, MLIRContext &context) {
  std::optional<Location> innermost;
  for (StringRef line : llvm::split(metadataOf(node, "pkg.torch.onnx.stack_trace"), '\n')) {
    auto [path, rest] = line.ltrim().split("\", line ");
    if (unsigned number = 0; path.consume_front("File \"") && !rest.consumeInteger(10, number) &&
                             !path.contains("-packages/torch/"))
      innermost = FileLineColLoc::get(&context, path, number, 0);
  }
  return innermost;
}

Location locationOf(const proto::Node &node, MLIRContext &context) {
  Location line = sourceLineOf(node, context).value_or(UnknownLoc::get(&context));
  std::string scope = scopeOf(node);
  return scope.empty() ? line : NameLoc::get(StringAttr::get(&context, scope), line);
}

} // namespace faltung::onnx::reading
