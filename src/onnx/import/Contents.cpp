#include "onnx/import/Contents.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include "llvm/ADT/StringSet.h"

using namespace faltung::runtime;

namespace faltung::onnx {
namespace {

/// Decodes every tensor of a model. The main graph's names are taken first, and so stay.
class TensorCollector {
public:
  explicit TensorCollector(Contents &contents) : contents(contents) {}

  void add(proto::Graph &graph) {
    if (graph.sparse_initializer_size() > 0)
      throw Error("sparse initializers are not supported; save them as dense ones");
    for (proto::Tensor &tensor : *graph.mutable_initializer())
      add(tensor, tensor.name(), /*isInitializer=*/true);
    for (const proto::ValueInfo &input : graph.input())
      taken.insert(input.name());
    add(*graph.mutable_node());
  }

  void add(proto::Function &function) {
    for (proto::Attribute &attribute : *function.mutable_attribute_proto())
      add(attribute, attribute.name());
    add(*function.mutable_node());
  }

private:
  void add(Nodes &nodes) {
    for (proto::Node &node : nodes)
      for (proto::Attribute &attribute : *node.mutable_attribute())
        add(attribute, node.output_size() > 0 ? node.output(0) : node.name());
  }

  void add(proto::Attribute &attribute, const std::string &name) {
    if (attribute.has_t())
      add(*attribute.mutable_t(), name, /*isInitializer=*/false);
    if (attribute.has_g())
      add(*attribute.mutable_g());
  }

  void add(proto::Tensor &tensor, const std::string &name, bool isInitializer) {
    StoredTensor &stored = contents.tensors[&tensor];
    stored = {.name = name, .dataType = tensor.data_type(), .isInitializer = isInitializer};
    while (stored.name.empty() || !taken.insert(stored.name).second)
      stored.name = name + "#" + std::to_string(++renamedCount);
    try {
      stored.value = decodeTensor(tensor, contents.externalFiles);
    } catch (const Error &error) {
      throw Error("the tensor '" + printable(name) + "': " + error.what(), error.kind());
    }
  }

  Contents &contents;
  llvm::StringSet<> taken;
  int64_t renamedCount = 0;
};

/// Counts the nodes that inlining would give, without doing it.
class NodeCounter {
public:
  explicit NodeCounter(const Contents &contents) : contents(contents) {}

  int64_t count(const Nodes &nodes, int64_t depth = 0) {
    if (depth > maxDepth)
      throw Error("subgraphs and functions are nested more than " + std::to_string(maxDepth) +
                  " deep");
    int64_t total = 0;
    for (const proto::Node *node : contents.order.of(nodes)) {
      const proto::Function *callee = contents.calleeOf(*node);
      total += 1 + (callee ? count(*callee, depth + 1) : 0);
      for (const proto::Attribute &attribute : node->attribute())
        total += attribute.has_g() ? count(attribute.g().node(), depth + 1) : 0;
      if (total > maxNodes)
        throw Error("with its functions inlined, the model has more than " +
                    std::to_string(maxNodes) + " nodes");
    }
    return total;
  }

private:
  int64_t count(const proto::Function &function, int64_t depth) {
    constexpr int64_t beingCounted = -1;
    auto [place, isNew] = counts.try_emplace(&function, beingCounted);
    if (isNew) {
      int64_t total = count(function.node(), depth);
      for (const proto::Attribute &byDefault : function.attribute_proto())
        total += byDefault.has_g() ? count(byDefault.g().node(), depth + 1) : 0;
      place->second = total;
    }
    if (place->second == beingCounted)
      throw Error("the function '" + printable(function.name()) + "' calls itself, in a cycle");
    return place->second;
  }

  const Contents &contents;
  std::map<const proto::Function *, int64_t> counts;
};

} // namespace

std::optional<int64_t> opsetOf(const google::protobuf::RepeatedPtrField<proto::OperatorSet> &sets) {
  std::optional<int64_t> version;
  for (const proto::OperatorSet &set : sets)
    if (isDefaultDomain(set.domain()))
      version = std::max(version.value_or(set.version()), set.version());
  if (version && (*version < oldestOpset || *version > newestOpset))
    throw Error("the opset is " + std::to_string(*version) + ", but Faltung reads " +
                std::to_string(oldestOpset) + " to " + std::to_string(newestOpset) +
                "; onnx.version_converter changes a model's opset");
  return version;
}

Contents::Contents(std::string_view bytes, Origin origin) : externalFiles(std::move(origin)) {
  if (bytes.size() > std::numeric_limits<int>::max())
    throw Error("an ONNX file can have at most 2 GiB; save the weights as external data");
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw Error("the ONNX file is cut off or damaged");
  if (!model.has_graph() || model.opset_import().empty())
    throw Error(std::string("the ONNX file has no ") + (model.has_graph() ? "opset" : "graph") +
                ", so it is cut off or damaged");
  if (model.graph().output().empty())
    throw Error("the graph has no outputs");
  // A model may have ops of other domains alone.
  opset = opsetOf(model.opset_import()).value_or(newestOpset);

  order.add(model.graph());
  for (const proto::Function &function : model.functions()) {
    if (!functions.try_emplace({function.domain(), function.name(), function.overload()}, &function)
             .second)
      throw Error("two functions are named '" + printable(function.name()) + "'");
    opsetOf(function.opset_import());
    order.add(function);
  }
  NodeCounter(*this).count(model.graph().node());

  TensorCollector collector(*this);
  collector.add(*model.mutable_graph());
  for (proto::Function &function : *model.mutable_functions())
    collector.add(function);
}

const proto::Function *Contents::calleeOf(const proto::Node &node) const {
  auto found = functions.find({node.domain(), node.op_type(), node.overload()});
  return found == functions.end() ? nullptr : found->second;
}

} // namespace faltung::onnx
