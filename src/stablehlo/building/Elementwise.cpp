// The builder's ops that work on each element.
#include "stablehlo/TensorBuilder.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

std::optional<RegisteredOperationName> findElementwise(StringRef name, MLIRContext *context) {
  if (llvm::is_contained<StringRef>({"compare", "reduce_precision", "uniform_dequantize"}, name))
    return std::nullopt;
  for (StringRef dialect : {"stablehlo.", "chlo."})
    if (auto op = RegisteredOperationName::lookup((dialect + name).str(), context))
      if (op->hasInterface<InferTypeOpInterface>() &&
          (op->hasTrait<OpTrait::Elementwise>() || name == "select" || name == "clamp"))
        return op;
  return std::nullopt;
}

size_t arityOf(RegisteredOperationName op) {
  if (op.hasTrait<OpTrait::OneOperand>())
    return 1;
  return op.hasTrait<OpTrait::NOperands<2>::Impl>() ? 2 : 3;
}

} // namespace

Tensor TensorBuilder::elementwise(StringRef name, ValueRange operands) {
  std::optional<RegisteredOperationName> op = findElementwise(name, builder.getContext());
  if (!op)
    fail("there is no elementwise op '" + name + "' without attributes");
  if (operands.size() != arityOf(*op))
    fail(name + ": takes " + Twine(arityOf(*op)) + " operands, but got " + Twine(operands.size()));
  return create({.name = op->getStringRef(), .operands = operands});
}

Tensor TensorBuilder::compare(Value x, ComparisonDirection direction, Value y,
                              ComparisonType type) {
  MLIRContext *context = builder.getContext();
  Op op{.name = "stablehlo.compare",
        .operands = {x, y},
        .attributes = {{"comparison_direction", ComparisonDirectionAttr::get(context, direction)}}};
  if (type != ComparisonType::NOTYPE)
    op.attributes.emplace_back("compare_type", ComparisonTypeAttr::get(context, type));
  return create(op);
}

Tensor TensorBuilder::convert(Value x, Type element) {
  return create(
      {.name = "stablehlo.convert", .operands = {x}, .type = tensorTypeOf(x).clone(element)});
}

Tensor TensorBuilder::bitcast(Value x, Ints shape, Type element) {
  return create(
      {.name = "stablehlo.bitcast_convert", .operands = {x}, .type = tensorType(shape, element)});
}

} // namespace faltung::stablehlo
