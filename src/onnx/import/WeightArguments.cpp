#include "onnx/import/WeightArguments.h"

#include "onnx/DataTypes.h"
#include "onnx/import/Contents.h"
#include "onnx/import/Evaluator.h"
#include "runtime/Descriptions.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// Some exporters keep all weights in Constant nodes. Smaller ones are likelier to be settings.
constexpr int64_t largestFloatConstant = 16;

bool isWeight(const StoredTensor &stored, const runtime::TensorType &type) {
  if (runtime::isFloat(type.element))
    return isParameter(stored) || type.elementCount() > largestFloatConstant;
  // A boolean's byte may hold anything, which a constant mends.
  return type.element != runtime::ElementType::Bool && type.elementCount() > maxKnownElements;
}

DenseElementsAttr elementsOf(const runtime::Tensor &tensor, RankedTensorType type) {
  std::string_view bytes = tensor.bytes();
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, {bytes.data(), bytes.size()});
  SmallVector<bool> flags(llvm::map_range(bytes, [](char byte) { return byte != 0; }));
  return DenseElementsAttr::get(type, flags);
}

} // namespace

bool isParameter(const StoredTensor &stored) {
  // Exporters turn the numbers of a formula into scalar initializers.
  return stored.isInitializer && stored.value && runtime::isFloat(stored.value->type().element) &&
         !stored.value->type().shape.empty() && stored.value->type().elementCount() > 0;
}

Tensor WeightArguments::valueOf(TensorBuilder &b, const StoredTensor &stored) {
  if (!stored.value)
    b.fail("the tensor '" + runtime::printable(stored.name) + "' has the type " +
           nameOfDataType(stored.dataType) + ", which is not supported");
  RankedTensorType type =
      b.tensorType(stored.value->type().shape, typeOf(stored.dataType, *b.builder.getContext()));
  if (!isWeight(stored, stored.value->type()))
    return b.constant(elementsOf(*stored.value, type));
  Value &argument = argumentOf[&stored];
  if (!argument) {
    argument = entry.addArgument(type, b.builder.getUnknownLoc());
    storedOf[argument] = &stored;
  }
  return {b, argument};
}

DenseElementsAttr WeightArguments::freeze(Value weight) {
  const std::optional<runtime::Tensor> &value = storedOf.lookup(weight)->value;
  return frozen[weight] = value ? elementsOf(*value, tensorTypeOf(weight)) : DenseElementsAttr();
}

void WeightArguments::replaceFrozen() {
  auto builder = OpBuilder::atBlockBegin(&entry);
  TensorBuilder b(builder, builder.getUnknownLoc());
  for (auto [weight, elements] : frozen)
    weight.replaceAllUsesWith(b.constant(elements));
}

SmallVector<const StoredTensor *> WeightArguments::eraseUnused() {
  SmallVector<const StoredTensor *> used;
  for (auto [weight, stored] : storedOf)
    if (!weight.use_empty())
      used.push_back(stored);
  entry.eraseArguments([&](Value argument) { return contains(argument) && argument.use_empty(); });
  return used;
}

} // namespace faltung::onnx::reading
