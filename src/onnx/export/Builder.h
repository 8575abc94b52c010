#pragma once

#include "onnx/export/Export.h"
#include "onnx/export/Graph.h"

#include <deque>
#include <map>

namespace faltung::onnx::writing {

/// Ends the conversion of one op.
struct Refusal {
  std::string reason;
};

/// A number gets the type of the last tensor beside it.
struct Operand {
  Operand(Edge *edge) : edge(edge) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : number(static_cast<Number>(number)) {}

  Edge *edge = nullptr;
  Number number = 0;
};

/// The type in which all of ONNX's ops, and ONNX Runtime's kernels, compute for `element`.
mlir::Type carrierOf(mlir::Type element);

/// Adds nodes to a graph, and owns them. Initializers are StableHLO values, made with `b`.
class Builder {
public:
  Builder(stablehlo::TensorBuilder &b, const ExportOptions &options) : b(b), options(options) {}

  Edge *input(mlir::Type element, Sizes shape);
  Edge *initializer(mlir::Value value, Sizes shape);
  Edge *full(Number value, mlir::Type element, Sizes shape = {});
  Edge *integers(Sizes values);

  /// A node without outputs yet.
  Node &node(llvm::StringRef op, Edges inputs, Attributes attributes = {});
  Edge *output(Node &node, mlir::Type element, Sizes shape);
  /// A node whose one output has the first input's element type.
  Edge *emit(llvm::StringRef op, Edges inputs, Sizes shape, Attributes attributes = {});
  /// An elementwise op, whose operands broadcast.
  Edge *apply(llvm::StringRef op, llvm::ArrayRef<Operand> operands, Attributes attributes = {});

  Edge *reshape(Edge *x, Sizes shape);
  Edge *transpose(Edge *x, Sizes permutation);
  Edge *expand(Edge *x, Sizes shape);
  Edge *cast(Edge *x, mlir::Type element);
  Edge *widen(Edge *x) { return cast(x, carrierOf(x->element)); }
  Edge *take(Edge *x, int64_t axis, Sizes positions);
  /// Keeps the axes.
  Edge *reduce(llvm::StringRef op, Edge *x, Sizes axes);

  /// Builds a graph whose outputs are what `body` gives. Graphs may nest.
  Graph *graph(Edges inputs, llvm::function_ref<Edges()> body);

  [[noreturn]] static void refuse(const llvm::Twine &reason) { throw Refusal{reason.str()}; }
  bool isWithinRank(Edge *x) const { return x->rank() <= options.maxRank.value_or(unbounded); }
  void requireOpset(int64_t opset, const llvm::Twine &what) const;

  stablehlo::TensorBuilder &b;
  const ExportOptions &options;

private:
  Edge *ownOutput(Edge *x, llvm::ArrayRef<Edge *> earlier);

  std::deque<Edge> edges;
  std::deque<Node> nodes;
  std::deque<Graph> graphs;
  Graph *current = nullptr;
  /// By a constant's attribute, or else by the value.
  std::map<std::pair<const void *, Shape>, Edge *> initializers;
  /// Those of the current graph.
  std::map<std::pair<Edge *, Shape>, Edge *> reshapes;
};

} // namespace faltung::onnx::writing
