// An ONNX graph while it is being written.
#pragma once

#include "stablehlo/TensorBuilder.h"

#include <variant>

namespace faltung::onnx::writing {

using stablehlo::Number;
using stablehlo::Shape;
using Sizes = llvm::ArrayRef<int64_t>;

struct Node;

struct Edge {
  mlir::Type element;
  Shape shape;
  /// Null for an input and an initializer.
  Node *producer = nullptr;
  /// For an initializer: what has its elements, in any shape.
  mlir::Value known;
  std::string name;

  int64_t rank() const { return std::ssize(shape); }
  /// The producer, if it is an op of this type.
  Node *madeBy(llvm::StringRef op) const;
};
using Edges = llvm::SmallVector<Edge *, 4>;

struct Graph {
  Edges inputs, outputs;
  std::vector<Node *> nodes;
};

using Attributes =
    std::vector<std::pair<std::string, std::variant<int64_t, float, std::string, Shape, Graph *>>>;

struct Node {
  std::string op;
  /// An input that is left out is null.
  Edges inputs, outputs;
  Attributes attributes;
  mlir::Location location;
  /// Why an op cannot be written. That is an error only if the node is needed.
  std::string refusal;
  /// Whether the op only leads to or from another that is refused, as `real` does after an `fft`.
  bool isConsequence = false;
};

inline Node *Edge::madeBy(llvm::StringRef op) const {
  return producer && producer->op == op ? producer : nullptr;
}

/// Calls `visit` for each node, and then for those of its subgraphs.
void forEachNode(const Graph &graph, llvm::function_ref<void(Node &)> visit);

/// Removes the nodes that no output needs, such as the parts of an op that was recognised whole.
void removeUnusedNodes(Graph &graph);

} // namespace faltung::onnx::writing
