#include "onnx/export/Encode.h"

#include "faltung/runtime.h"
#include "onnx/DataTypes.h"
#include "onnx/Schema.pb.h"
#include "onnx/export/Initializers.h"
#include "runtime/Descriptions.h"
#include "support/DecodeText.h"
#include "support/Locations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/LEB128.h"

using namespace mlir;

namespace faltung::onnx::writing {
namespace {

/// Smaller initializers stay in the model, where shape inference can read them.
constexpr int64_t minExternalBytes = 1024;
/// So that a runtime can map them.
constexpr int64_t externalAlignment = 4096;

class Encoder {
public:
  explicit Encoder(const runtime::Signature &signature) : signature(signature) {}

  /// Without its initializers.
  void encode(const Graph &graph, proto::Graph &message) {
    message.set_name(unique(signature.entry));
    for (Edge *input : graph.inputs)
      describe(input, *message.add_input());
    for (Edge *output : graph.outputs)
      describe(output, *message.add_output());
    for (Node *node : graph.nodes) {
      encode(*node, *message.add_node());
      for (Edge *output : node->outputs)
        if (!llvm::is_contained(graph.outputs, output))
          describe(output, *message.add_value_info());
    }
  }

  void claimName(Edge *edge) {
    edge->name = unique(edge->name);
    named.insert(edge);
  }

  std::vector<Edge *> initializers;
  std::map<std::string, int64_t> opCounts;

private:
  std::string unique(StringRef wanted) {
    std::string base = !wanted.empty() && isUtf8(wanted) ? wanted.str() : "t", name = base;
    while (!taken.insert(name).second)
      name = base + "_" + std::to_string(++suffixes[base]);
    return name;
  }

  const std::string &nameOf(Edge *edge) {
    if (named.contains(edge))
      return edge->name;
    if (edge->known) {
      initializers.push_back(edge);
      BlockArgument weight = mainWeightOf(edge->known);
      edge->name = weight ? signature.arguments[weight.getArgNumber()].name : "constant";
    }
    claimName(edge);
    return edge->name;
  }

  void describe(Edge *edge, proto::ValueInfo &message) {
    message.set_name(nameOf(edge));
    proto::TensorType &type = *message.mutable_type()->mutable_tensor_type();
    type.set_elem_type(*dataTypeOf(edge->element));
    proto::Shape &shape = *type.mutable_shape();
    for (int64_t size : edge->shape)
      shape.add_dim()->set_dim_value(size);
  }

  void encode(const Node &node, proto::Node &message) {
    ++opCounts[node.op];
    std::string scope = findUserLocation(node.location).scope;
    // A path would tell of its author's folders.
    bool hasScope = !scope.empty() && !StringRef(scope).contains("(/");
    message.set_name(unique(hasScope ? scope + "/" + node.op : node.op));
    message.set_op_type(node.op);
    for (Edge *input : node.inputs)
      message.add_input(input ? nameOf(input) : "");
    for (Edge *output : node.outputs) {
      if (!named.contains(output))
        output->name = message.name() + "_output";
      message.add_output(nameOf(output));
    }
    for (const auto &[name, value] : node.attributes) {
      proto::Attribute &attribute = *message.add_attribute();
      attribute.set_name(name);
      attribute.set_type(
          std::visit([&](const auto &held) { return store(held, attribute); }, value));
    }
  }

  static int store(int64_t value, proto::Attribute &attribute) {
    attribute.set_i(value);
    return proto::Attribute::INT;
  }
  static int store(float value, proto::Attribute &attribute) {
    attribute.set_f(value);
    return proto::Attribute::FLOAT;
  }
  static int store(const std::string &value, proto::Attribute &attribute) {
    attribute.set_s(value);
    return proto::Attribute::STRING;
  }
  static int store(const Shape &value, proto::Attribute &attribute) {
    attribute.mutable_ints()->Add(value.begin(), value.end());
    return proto::Attribute::INTS;
  }
  int store(Graph *value, proto::Attribute &attribute) {
    encode(*value, *attribute.mutable_g());
    return proto::Attribute::GRAPH;
  }

  const runtime::Signature &signature;
  llvm::StringSet<> taken;
  llvm::StringMap<int64_t> suffixes;
  DenseSet<Edge *> named;
};

/// What comes before the `size` bytes of a field that is a message or bytes.
std::string fieldStart(int number, int64_t size) {
  constexpr int delimited = 2;
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::encodeULEB128(number << 3 | delimited, stream);
  llvm::encodeULEB128(size, stream);
  return bytes;
}

/// One file, as the bytes before each initializer's own. Protobuf would want them all in memory.
struct Layout {
  std::string start;
  std::vector<std::string> gaps;
  std::vector<Value> values;
  int64_t size = 0;

  void add(std::string gap, Value value) {
    size += std::ssize(gap) + byteSizeOf(value);
    gaps.push_back(std::move(gap));
    values.push_back(value);
  }

  Exported::Writer writer(const runtime::ArgumentValues &arguments, const ExportOptions &options) {
    return [start = std::move(start), gaps = std::move(gaps),
            contents = Initializers(values, arguments, options)](const auto &write) {
      write(start);
      contents.forEach([&](size_t index, std::string_view bytes) {
        write(gaps[index]);
        write(bytes);
      });
    };
  }
};

proto::Tensor headerOf(const Edge &edge) {
  proto::Tensor tensor;
  tensor.set_name(edge.name);
  tensor.set_data_type(*dataTypeOf(edge.element));
  tensor.mutable_dims()->Add(edge.shape.begin(), edge.shape.end());
  return tensor;
}

void addInside(Layout &model, const Edge &edge) {
  int64_t size = byteSizeOf(edge.known);
  std::string header =
      headerOf(edge).SerializeAsString() + fieldStart(proto::Tensor::kRawDataFieldNumber, size);
  model.add(fieldStart(proto::Graph::kInitializerFieldNumber, std::ssize(header) + size) + header,
            edge.known);
}

void addOutside(Layout &weights, proto::Graph &graph, const Edge &edge, const std::string &file) {
  int64_t offset = roundUp(weights.size, externalAlignment);
  proto::Tensor &tensor = *graph.add_initializer() = headerOf(edge);
  tensor.set_data_location(proto::Tensor::EXTERNAL);
  for (const auto &[key, value] : {std::pair("location", file),
                                   {"offset", std::to_string(offset)},
                                   {"length", std::to_string(byteSizeOf(edge.known))}}) {
    proto::Entry &entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  weights.add(std::string(offset - weights.size, '\0'), edge.known);
}

std::string modelStart(const ExportOptions &options) {
  proto::Model model;
  // The oldest that has the opset.
  model.set_ir_version(options.opset < 15   ? 7
                       : options.opset < 19 ? 8
                       : options.opset < 21 ? 9
                                            : 10);
  model.set_producer_name("faltung");
  model.set_producer_version(faltung_version());
  return model.SerializeAsString();
}

} // namespace

Exported encode(Graph &graph, const runtime::Signature &signature,
                const runtime::ArgumentValues &arguments, const ExportOptions &options) {
  Encoder encoder(signature);
  for (Edge *edge : llvm::concat<Edge *>(graph.inputs, graph.outputs))
    encoder.claimName(edge);
  proto::Graph message;
  encoder.encode(graph, message);

  Layout model, weights;
  for (const Edge *edge : encoder.initializers)
    addInside(model, *edge);
  if (model.size + int64_t(message.ByteSizeLong()) > options.maxBytes) {
    model = {};
    for (const Edge *edge : encoder.initializers)
      if (byteSizeOf(edge->known) < minExternalBytes)
        addInside(model, *edge);
      else
        addOutside(weights, message, *edge, options.weightsName);
  }
  proto::Model imports;
  imports.add_opset_import()->set_version(options.opset);
  std::string nodes = message.SerializeAsString();
  model.start = modelStart(options) + imports.SerializeAsString() +
                fieldStart(proto::Model::kGraphFieldNumber, std::ssize(nodes) + model.size) + nodes;

  std::vector<std::string> counts;
  counts.reserve(encoder.opCounts.size());
  for (const auto &[op, count] : encoder.opCounts)
    counts.push_back(op + " " + std::to_string(count));
  Exported exported{.summary = "ONNX opset " + std::to_string(options.opset) + ", with " +
                               runtime::describeBytes(model.size + weights.size) + " of weights" +
                               (weights.size > 0 ? " in a second file" : "") + ": " +
                               llvm::join(counts, ", ")};
  exported.model = model.writer(arguments, options);
  if (weights.size > 0)
    exported.weights = weights.writer(arguments, options);
  return exported;
}

} // namespace faltung::onnx::writing
