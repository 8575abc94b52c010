// What a ModelFile holds. Only the importer sees this, so that its users need no protobuf.
#pragma once

#include "onnx/import/DecodeTensor.h"
#include "onnx/import/NodeOrder.h"

namespace faltung::onnx {

inline constexpr int64_t oldestOpset = 7, newestOpset = 29;
/// Of a model whose functions have been inlined and whose loops have been unrolled.
inline constexpr int64_t maxNodes = 1 << 18;
/// Of subgraphs and calls within each other.
inline constexpr int64_t maxDepth = 64;

/// An initializer, or the value of an attribute.
struct StoredTensor {
  /// No other tensor of the model has it.
  std::string name;
  int32_t dataType = 0;
  /// Nothing if the importer lacks the type.
  std::optional<runtime::Tensor> value;
  bool isInitializer = false;
};

inline bool isDefaultDomain(llvm::StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// The version of the default domain, if they have it. Throws if the importer does not.
std::optional<int64_t> opsetOf(const google::protobuf::RepeatedPtrField<proto::OperatorSet> &sets);

struct Contents {
  /// Throws for all that shows without the shapes of the inputs, but for unsupported ops.
  Contents(std::string_view bytes, Origin origin);

  /// The local function that a node calls, or null.
  const proto::Function *calleeOf(const proto::Node &node) const;

  proto::Model model;
  int64_t opset = 0;
  NodeOrder order;
  ExternalFiles externalFiles;
  std::map<const proto::Tensor *, StoredTensor> tensors;
  /// By domain, name and overload.
  std::map<std::array<llvm::StringRef, 3>, const proto::Function *> functions;
};

} // namespace faltung::onnx
