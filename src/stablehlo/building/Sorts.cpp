// The builder's ops that put elements in order.
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/TopKMethod.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

void requireOrder(const TensorBuilder &b, StringRef op, Value x) {
  if (isa<ComplexType>(getElementTypeOrSelf(x)))
    b.fail(op + ": complex numbers have no order");
}

} // namespace

Tensor TensorBuilder::argsort(Value x, int64_t axis, bool descending) {
  requireOrder(*this, "argsort", x);
  if (int64_t rank = std::ssize(shapeOf(x)); axis < 0 || axis >= rank)
    fail("argsort: the axis is " + Twine(axis) + ", but the rank is " + Twine(rank));
  Type element = getElementTypeOrSelf(x);
  auto precedes = [&](ValueRange scalars) {
    return Values{compare(
        scalars[0], descending ? ComparisonDirection::GT : ComparisonDirection::LT, scalars[1],
        isa<FloatType>(element) ? ComparisonType::TOTALORDER : ComparisonType::NOTYPE)};
  };
  Type key = tensorType({}, element), position = tensorType({}, builder.getI64Type());
  return create({.name = "stablehlo.sort",
                 .operands = {x, iota(shapeOf(x), builder.getI64Type(), axis)},
                 .attributes = {{"dimension", builder.getI64IntegerAttr(axis)},
                                {"is_stable", builder.getBoolAttr(true)}},
                 .bodyArguments = {key, key, position, position},
                 .bodies = {precedes}});
}

Tensor TensorBuilder::topK(Value x, int64_t k, std::optional<StringRef> method) {
  requireOrder(*this, "top_k", x);
  if (Ints shape = shapeOf(x); !shape.empty() && !llvm::isInt<32>(shape.back()))
    fail("top_k: positions among " + Twine(shape.back()) + " elements do not fit in i32",
         beyondLimit);
  if (method && !parseTopKMethod(*method))
    fail("top_k: the method is '" + *method +
         "', but must be sort, partial_sort, nth_element or nth_element_then_sort");
  return create(
      {.name = "chlo.top_k",
       .operands = {x},
       .attributes = {{"k", builder.getI64IntegerAttr(k)},
                      {topKMethodAttribute, method ? builder.getStringAttr(*method) : nullptr}}});
}

} // namespace faltung::stablehlo
