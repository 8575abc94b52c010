#pragma once

#include "onnx/Schema.pb.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"

namespace faltung::onnx {

using Nodes = google::protobuf::RepeatedPtrField<proto::Node>;

/// Such as "Conv 'node_3'". A node without a name goes by its first output.
std::string describeNode(const proto::Node &node);

/// The order in which the nodes of each graph and function are imported.
class NodeOrder {
public:
  /// Each takes in the subgraphs too. They throw for a cycle, and for a name with two producers.
  void add(const proto::Graph &graph);
  void add(const proto::Function &function);

  /// Those that the outputs need, each after its producers and otherwise in the file's order.
  llvm::ArrayRef<const proto::Node *> of(const Nodes &nodes) const { return orders.at(&nodes); }

private:
  using Names = llvm::SetVector<llvm::StringRef>;
  /// These give the names that are read from an enclosing graph.
  Names addGraph(const proto::Graph &graph);
  Names addNodes(const Nodes &nodes, const Names &given, const Names &outputs);

  llvm::DenseMap<const Nodes *, std::vector<const proto::Node *>> orders;
};

} // namespace faltung::onnx
