#include "onnx/export/Graph.h"

namespace faltung::onnx::writing {

static llvm::SmallVector<Graph *> subgraphsOf(const Node &node) {
  llvm::SmallVector<Graph *> graphs;
  for (const auto &[name, value] : node.attributes)
    if (Graph *const *graph = std::get_if<Graph *>(&value))
      graphs.push_back(*graph);
  return graphs;
}

void forEachNode(const Graph &graph, llvm::function_ref<void(Node &)> visit) {
  for (Node *node : graph.nodes) {
    visit(*node);
    for (Graph *inner : subgraphsOf(*node))
      forEachNode(*inner, visit);
  }
}

static void keepNeeded(Graph &graph, llvm::DenseSet<const Edge *> &needed) {
  needed.insert_range(graph.outputs);
  for (Node *&node : llvm::reverse(graph.nodes)) {
    if (!node->outputs.empty() &&
        llvm::none_of(node->outputs, [&](Edge *edge) { return needed.contains(edge); })) {
      node = nullptr;
      continue;
    }
    needed.insert_range(node->inputs);
    for (Graph *inner : subgraphsOf(*node))
      keepNeeded(*inner, needed);
  }
  std::erase(graph.nodes, nullptr);
}

void removeUnusedNodes(Graph &graph) {
  llvm::DenseSet<const Edge *> needed;
  keepNeeded(graph, needed);
}

} // namespace faltung::onnx::writing
