#include "onnx/import/ModelFile.h"

#include "onnx/DataTypes.h"
#include "onnx/import/BuildModule.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "stablehlo/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using llvm::ArrayRef;
using mlir::Location;
using namespace faltung::runtime;

namespace faltung::onnx {
namespace {

TensorType declaredTypeOf(const proto::ValueInfo &input) {
  std::string subject = "the input '" + printable(input.name()) + "' ";
  if (!input.type().has_tensor_type())
    throw Error(subject + "is not a tensor; sequences, maps and optional inputs are not supported");
  const proto::TensorType &tensor = input.type().tensor_type();
  std::optional<ElementType> element = elementTypeOf(tensor.elem_type());
  if (!element || isComplex(*element))
    throw Error(subject + "has the type " + nameOfDataType(tensor.elem_type()) +
                ", which is not supported");
  if (!tensor.has_shape())
    throw Error(subject + "does not declare its rank, as ONNX requires");
  TensorType type{.element = *element};
  // Some exporters write -1 for any size.
  for (const proto::Dimension &axis : tensor.shape().dim())
    type.shape.push_back(axis.has_dim_value() ? std::max<int64_t>(axis.dim_value(), -1) : -1);
  return type;
}

/// Such as "f32[batch,3,?]".
std::string describe(const TensorType &type, ArrayRef<std::string> symbols) {
  llvm::SmallVector<std::string> sizes;
  for (auto [size, symbol] : llvm::zip_equal(type.shape, symbols))
    sizes.push_back(size >= 0 ? std::to_string(size) : symbol.empty() ? "?" : printable(symbol));
  return std::string(nameOf(type.element)) + "[" + llvm::join(sizes, ",") + "]";
}

bool fits(ArrayRef<int64_t> given, ArrayRef<int64_t> declared) {
  return std::ranges::equal(given, declared, [](int64_t size, int64_t wanted) {
    return size >= 0 && (wanted < 0 || size == wanted);
  });
}

} // namespace

ModelFile::ModelFile(std::string_view bytes, Origin origin) : name(origin.name) {
  try {
    contents = std::make_unique<Contents>(bytes, std::move(origin));
    declareArguments();
  } catch (const Error &error) {
    throw Error(name + ": " + error.what(), error.kind());
  }
}

ModelFile::~ModelFile() = default;

void ModelFile::declareArguments() {
  const proto::Graph &graph = contents->model.graph();
  llvm::StringSet<> initializers;
  for (const proto::Tensor &tensor : graph.initializer())
    initializers.insert(tensor.name());
  // Older files list their initializers among the inputs.
  for (const proto::ValueInfo &input : graph.input()) {
    if (initializers.contains(input.name()))
      continue;
    declared.arguments.push_back({input.name(), declaredTypeOf(input), ArgumentType::Input});
    std::vector<std::string> &names = symbols.emplace_back();
    // Unrelated sizes may all be called "?".
    for (const proto::Dimension &axis : input.type().tensor_type().shape().dim())
      names.push_back(llvm::any_of(axis.dim_param(), llvm::isAlnum) ? axis.dim_param() : "");
  }
  for (const proto::Tensor &tensor : graph.initializer())
    if (const StoredTensor &stored = contents->tensors.at(&tensor); stored.value)
      declared.arguments.push_back({stored.name, stored.value->type(), ArgumentType::Parameter});
}

std::vector<std::string> ModelFile::externalPaths() const {
  return contents->externalFiles.paths();
}

std::vector<std::optional<TensorType>> ModelFile::settleInputs(const InputShapes &shapes,
                                                               Location place) const {
  // A symbol that is given two sizes stands for neither.
  llvm::StringMap<int64_t> sizeOfSymbol;
  for (auto [input, names] : llvm::zip(declared.arguments, symbols))
    if (auto given = shapes.find(input.name); given != shapes.end())
      for (auto [symbol, size] : llvm::zip(names, given->second))
        if (!symbol.empty() && sizeOfSymbol.try_emplace(symbol, size).first->second != size)
          sizeOfSymbol[symbol] = -1;

  std::vector<std::optional<TensorType>> types;
  for (auto [input, names] : llvm::zip(declared.arguments, symbols)) {
    TensorType type = input.type;
    auto given = shapes.find(input.name);
    for (auto [size, symbol] : llvm::zip_equal(type.shape, names))
      if (size < 0 && sizeOfSymbol.contains(symbol))
        size = sizeOfSymbol[symbol];
    if (given != shapes.end())
      type.shape = given->second;

    std::string objection;
    if (fits(type.shape, input.type.shape))
      objection = stablehlo::objectionTo(type.shape);
    else if (given != shapes.end())
      objection = "it cannot be " + type.str();
    else
      objection = "its shape must be given, as by --shape or --input";
    if (!objection.empty())
      emitError(place) << "the input '" << input.name << "' is " << describe(input.type, names)
                       << ", so " << objection;
    types.push_back(objection.empty() ? std::optional(type) : std::nullopt);
  }
  return types;
}

mlir::FailureOr<stablehlo::Model> ModelFile::import(const InputShapes &shapes,
                                                    mlir::MLIRContext &context) const {
  Location place = mlir::FileLineColLoc::get(&context, name, 0, 0);
  for (const std::string &given : llvm::make_first_range(shapes))
    if (llvm::none_of(inputs(), [&](const Argument &input) { return input.name == given; }))
      return emitError(place) << "a shape is given for '" << given << "', which is not an input";
  return reading::buildModule(*contents, inputs(), settleInputs(shapes, place), place);
}

} // namespace faltung::onnx
