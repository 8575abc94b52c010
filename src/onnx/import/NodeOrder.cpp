#include "onnx/import/NodeOrder.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <queue>

using llvm::StringRef;
using namespace faltung::runtime;

namespace faltung::onnx {
namespace {

/// For each node, the nodes whose outputs it reads.
using Producers = std::vector<llvm::SmallVector<int, 4>>;

/// Each node that is still waiting waits for another such, so going back must come round.
[[noreturn]] void refuseCycle(const Nodes &nodes, const Producers &producers,
                              const std::vector<size_t> &waiting) {
  auto waits = [&](int node) { return waiting[node] > 0; };
  auto before = [&](int node) { return *llvm::find_if(producers[node], waits); };
  llvm::SetVector<int> path;
  int node = *llvm::find_if(llvm::seq(nodes.size()), waits);
  while (path.insert(node))
    node = before(node);
  std::vector<std::string> names;
  for (int member : llvm::make_range(llvm::find(path, node), path.end()))
    names.push_back(describeNode(nodes[member]));
  throw Error("the graph has a cycle, in which each of these nodes waits for the next: " +
              describeList(names));
}

std::vector<int> sortNodes(const Nodes &nodes, const Producers &producers) {
  std::vector<size_t> waiting(nodes.size());
  Producers readers(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int node : llvm::seq(nodes.size())) {
    waiting[node] = producers[node].size();
    for (int producer : producers[node])
      readers[producer].push_back(node);
    if (waiting[node] == 0)
      ready.push(node);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (int reader : readers[order.back()])
      if (--waiting[reader] == 0)
        ready.push(reader);
  }
  if (std::ssize(order) != nodes.size())
    refuseCycle(nodes, producers, waiting);
  return order;
}

} // namespace

std::string describeNode(const proto::Node &node) {
  std::string type = printable(node.op_type(), 80);
  if (node.name().empty() && node.output_size() > 0)
    return type + " that gives '" + printable(node.output(0)) + "'";
  return type + " '" + printable(node.name()) + "'";
}

void NodeOrder::add(const proto::Graph &graph) { addGraph(graph); }

void NodeOrder::add(const proto::Function &function) {
  addNodes(function.node(), Names(function.input().begin(), function.input().end()),
           Names(function.output().begin(), function.output().end()));
  for (const proto::Attribute &attribute : function.attribute_proto())
    if (attribute.has_g())
      addGraph(attribute.g());
}

NodeOrder::Names NodeOrder::addGraph(const proto::Graph &graph) {
  Names given, outputs;
  for (const proto::Tensor &tensor : graph.initializer())
    if (!given.insert(tensor.name()))
      throw Error("two initializers are named '" + printable(tensor.name()) + "'");
  Names inputs;
  for (const proto::ValueInfo &input : graph.input())
    if (!inputs.insert(input.name()))
      throw Error("two inputs are named '" + printable(input.name()) + "'");
  given.insert_range(inputs);
  for (const proto::ValueInfo &output : graph.output())
    outputs.insert(output.name());
  return addNodes(graph.node(), given, outputs);
}

NodeOrder::Names NodeOrder::addNodes(const Nodes &nodes, const Names &given, const Names &outputs) {
  llvm::DenseMap<StringRef, int> producerOf;
  for (int node : llvm::seq(nodes.size()))
    for (const std::string &name : nodes[node].output())
      if (!name.empty() && (given.contains(name) || !producerOf.try_emplace(name, node).second))
        throw Error(describeNode(nodes[node]) + " gives '" + printable(name) +
                    "', which the graph has already");

  Names outer;
  auto findProducers = [&](const Names &names) {
    Producers::value_type found;
    for (StringRef name : names)
      if (auto producer = producerOf.find(name); producer != producerOf.end())
        found.push_back(producer->second);
      else if (!given.contains(name))
        outer.insert(name);
    return found;
  };
  Producers producers;
  for (const proto::Node &node : nodes) {
    Names read(node.input().begin(), node.input().end());
    for (const proto::Attribute &attribute : node.attribute())
      if (attribute.has_g())
        read.insert_range(addGraph(attribute.g()));
    producers.push_back(findProducers(read));
  }

  std::vector<bool> isNeeded(nodes.size());
  for (int node : findProducers(outputs))
    isNeeded[node] = true;
  std::vector<int> sorted = sortNodes(nodes, producers);
  for (int node : llvm::reverse(sorted))
    for (int producer : producers[node])
      isNeeded[producer] = isNeeded[producer] || isNeeded[node];
  std::vector<const proto::Node *> &order = orders[&nodes];
  for (int node : sorted)
    if (isNeeded[node])
      order.push_back(&nodes[node]);
  return outer;
}

} // namespace faltung::onnx
