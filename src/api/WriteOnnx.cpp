// The function of faltung/onnx.h that writes a model.
#include "api/Request.h"
#include "driver/Compilation.h"
#include "driver/WriteFile.h"
#include "faltung/onnx.h"
#include "runtime/Descriptions.h"

#include "llvm/ADT/StringExtras.h"

using namespace faltung;
using namespace faltung::api;
using namespace faltung::runtime;

namespace {

Tensor borrow(const faltung_onnx_tensor &weight, const Signature &signature, size_t index) {
  std::string subject = "the value of " + describeArgument(signature, index);
  if (static_cast<unsigned>(weight.element_type) > static_cast<unsigned>(ElementType::Complex128))
    throw Error(subject + " has no element type");
  TensorType type{static_cast<ElementType>(weight.element_type), listOf(weight.shape).vec()};
  if (const TensorType &wanted = signature.arguments[index].type; type != wanted)
    throw Error(subject + " is " + type.str() + ", but must be " + wanted.str());
  if (!type.isValid() || static_cast<size_t>(type.byteSize()) != weight.byte_size)
    throw Error(subject + " is " + type.str() + ", but has " + std::to_string(weight.byte_size) +
                " bytes");
  if (weight.byte_size > 0)
    requirePointer(weight.data, "data");
  if (reinterpret_cast<uintptr_t>(weight.data) % alignmentOf(type.element) != 0)
    throw Error(subject + " is not aligned to its elements");
  return Tensor::borrow(type, weight.data);
}

void bind(Compilation &compilation, llvm::ArrayRef<faltung_onnx_tensor> weights,
          const MessageSink &warn) {
  Signature signature = compilation.signature();
  ArgumentValues values = compilation.weights().load(signature);
  llvm::StringMap<size_t> positions;
  for (size_t index = 0; index < values.size(); ++index)
    positions["arg" + std::to_string(index)] = index;
  for (auto [index, argument] : llvm::enumerate(signature.arguments))
    positions[argument.name] = index;

  std::vector<size_t> given;
  std::vector<std::string> unused;
  for (const faltung_onnx_tensor &weight : weights) {
    requirePointer(weight.name, "name");
    if (auto found = positions.find(weight.name); found != positions.end())
      values[found->second] = borrow(weight, signature, given.emplace_back(found->second));
    else if (!llvm::StringRef(weight.name).ends_with("num_batches_tracked"))
      unused.emplace_back(weight.name);
  }
  if (!unused.empty())
    warn("note: the model has no weight named " + describeList(unused));
  compilation.markAsParameters(given);
  compilation.weights().load = [values = std::move(values)](const Signature &) { return values; };
}

} // namespace

faltung_error *faltung_onnx_write(const void *model, size_t size,
                                  const faltung_onnx_tensor *weights, size_t weight_count,
                                  const faltung_compile_options *options, const char *path,
                                  faltung_bytes **summary) {
  return produceAndRelease(summary, [&](const MessageSink &warn) {
    requirePointer(model, "model");
    if (weight_count > 0)
      requirePointer(weights, "weights");
    Request request = readRequest(options);
    request.options.set(targetOption, "onnx");
    std::optional<OutputFile> file;
    if (path)
      file.emplace(path);
    Compilation compilation(request.options, warn);
    compilation.read(
        InputFile::fromBytes(request.modelName, {static_cast<const char *>(model), size}));
    compilation.selectEntry();
    bind(compilation, {weights, weight_count}, warn);
    Output output = compilation.compile(!file ? "model.onnx" : file->isStream() ? "-" : path);
    if (file)
      saveFiles(std::move(output.files), *file);
    return llvm::join(output.summary, "\n");
  });
}
