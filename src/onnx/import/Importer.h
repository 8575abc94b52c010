// Takes the nodes of a graph to their rules (ops/Rules.h), and inlines the functions that they
// call.
#pragma once

#include "onnx/import/Contents.h"
#include "onnx/import/Faults.h"
#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// What a name stands for. With nothing set, its producer has failed, and that has been reported.
struct Named {
  mlir::Value value;
  /// Becomes a value at each use.
  const StoredTensor *stored = nullptr;
  /// An optional input that was left out.
  bool isAbsent = false;

  bool hasFailed() const { return !value && !stored && !isAbsent; }
};

using Attributes = std::map<llvm::StringRef, const proto::Attribute *>;

struct Scope {
  /// The graph around a subgraph.
  const Scope *outer = nullptr;
  int64_t opset = 0;
  /// Within a function, those of its call.
  const Attributes *callAttributes = nullptr;
  llvm::StringMap<Named> names;
};

/// A node, with what its names stand for.
struct BoundNode {
  const proto::Node &node;
  const Scope &scope;
  llvm::SmallVector<Named> inputs;
  Attributes attributes;
};

class Importer {
public:
  /// `builder` is at the end of the function.
  Importer(const Contents &contents, mlir::OpBuilder &builder, mlir::Location file);

  /// `scope` has the inputs. An output is null if `faults` has the reason.
  Values importGraph(const proto::Graph &graph, Scope &scope);

  /// As `TensorBuilder::attempt`, and takes back the checks too. Gives the mistake, if any.
  std::optional<std::string> attempt(llvm::function_ref<void()> steps);
  /// Whether the limit of nodes has been passed and reported, so that nothing more is imported.
  bool isExhausted() const { return nodeCount > maxNodes; }

  const Contents &contents;
  stablehlo::TensorBuilder b;
  WeightArguments weights;
  Evaluator evaluator;
  Faults faults;
  /// Those of the block that is being built.
  llvm::SmallVector<Check> checks;

private:
  void importNodes(const Nodes &nodes, Scope &scope);
  llvm::SmallVector<Named> importNode(const proto::Node &node, const Scope &scope);
  llvm::SmallVector<Named> call(const proto::Function &function, const BoundNode &bound);
  llvm::SmallVector<Named> applyRule(const BoundNode &bound);
  /// For a node that cannot be imported.
  void checkSupport(const proto::Node &node);
  Named lookUp(const std::string &name, const Scope &scope, const proto::Node *reader);
  mlir::Value folded(mlir::Value value);

  int64_t nodeCount = 0, depth = 0;
};

} // namespace faltung::onnx::reading
