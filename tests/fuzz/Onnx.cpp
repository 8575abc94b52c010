#include "ModelReader.h"
#include "onnx/Schema.pb.h"
#include "onnx/import/ModelFile.h"
#include "onnx/import/ops/Rules.h"
#include "runtime/Error.h"

#include <random>

using namespace faltung;
namespace proto = onnx::proto;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

namespace {

/// Few changes of bytes leave a protocol buffer whole, so these change its fields.
class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  void change(proto::Model &model) {
    if (below(8) == 0 && model.opset_import_size() > 0)
      any(*model.mutable_opset_import()).set_version(7 + below(23));
    else
      change(*model.mutable_graph());
  }

private:
  int below(int count) { return static_cast<int>(random() % count); }

  template <typename List>
  List::value_type &any(List &list) {
    return list.empty() ? *list.Add() : list[below(list.size())];
  }

  int64_t number() {
    int64_t size = below(2) == 0 ? below(6) : int64_t{1} << below(63);
    return below(20) == 0 ? INT64_MAX : below(20) == 0 ? INT64_MIN : below(4) == 0 ? -size : size;
  }

  void change(google::protobuf::RepeatedField<int64_t> &list) {
    if (below(5) == 0)
      list.Resize(below(7), 1);
    else
      any(list) = number();
  }

  void change(proto::Tensor &tensor) {
    std::string &bytes = *tensor.mutable_raw_data();
    if (int64_t value = number(); below(2) == 0 && bytes.size() >= sizeof value) {
      bytes.replace(sizeof value * below(static_cast<int>(bytes.size() / sizeof value)),
                    sizeof value, reinterpret_cast<const char *>(&value), sizeof value);
      return;
    }
    bool isFloat = below(2) == 0;
    proto::Tensor other;
    other.set_name(tensor.name());
    other.set_data_type(isFloat ? 1 : 7);
    int count = 1;
    for (int rank = below(4); rank > 0; --rank)
      count *= static_cast<int>(*other.mutable_dims()->Add() = below(4));
    for (; count > 0; --count)
      isFloat ? other.add_float_data(real()) : other.add_int64_data(number());
    tensor = other;
  }

  float real() { return static_cast<float>(number()) / static_cast<float>(below(4)); }

  void change(proto::Attribute &attribute) {
    if (attribute.has_g())
      return change(*attribute.mutable_g());
    if (attribute.has_t())
      return change(*attribute.mutable_t());
    attribute.set_i(number());
    attribute.set_f(real());
    change(*attribute.mutable_ints());
  }

  void change(proto::Graph &graph) {
    proto::Node &node = any(*graph.mutable_node());
    proto::TensorType &type = *any(*graph.mutable_input()).mutable_type()->mutable_tensor_type();
    auto &axes = *type.mutable_shape()->mutable_dim();
    switch (below(10)) {
    case 0:
      return type.set_elem_type(1 + below(16));
    case 1:
      return below(2) == 0 || axes.empty() ? axes.Add()->set_dim_value(1) : axes.RemoveLast();
    case 2:
    case 3:
      return any(axes).set_dim_value(number());
    case 4:
      any(*node.mutable_input()) = below(3) == 0 ? "" : std::string(any(*node.mutable_input()));
      return;
    case 5:
      return node.set_op_type(onnx::reading::opTypes()[below(opCount)].str());
    case 6:
    case 7:
      if (graph.initializer_size() > 0)
        return change(any(*graph.mutable_initializer()));
      [[fallthrough]];
    default:
      if (node.attribute_size() > 0)
        change(any(*node.mutable_attribute()));
    }
  }

  std::minstd_rand random;
  int opCount = static_cast<int>(onnx::reading::opTypes().size());
};

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  proto::Model model;
  if (seed % 4 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, room);
  Mutator(seed).change(model);
  std::string bytes = model.SerializeAsString();
  return bytes.size() > room ? size : bytes.copy(reinterpret_cast<char *>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::optional<onnx::ModelFile> file;
  try {
    file.emplace(std::string_view(reinterpret_cast<const char *>(data), size), onnx::Origin());
  } catch (const runtime::Error &) {
    return 0;
  }
  onnx::InputShapes shapes;
  for (const runtime::Argument &input : file->inputs())
    llvm::replace(shapes[input.name] = input.type.shape, -1, 2);
  readAndPrint([&](mlir::MLIRContext &context) {
    mlir::FailureOr<stablehlo::Model> model = file->import(shapes, context);
    return mlir::succeeded(model) ? std::move(model->module) : nullptr;
  });
  return 0;
}
