#include "stablehlo/RuntimeTypes.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using faltung::runtime::ElementType;

namespace faltung::stablehlo {

Type mlirTypeOf(ElementType element, MLIRContext &context) {
  Builder b(&context);
  auto bits = static_cast<unsigned>(8 * runtime::byteSizeOf(element));
  switch (element) {
  case ElementType::Bool:
    return b.getI1Type();
  case ElementType::U8:
  case ElementType::U16:
  case ElementType::U32:
  case ElementType::U64:
    return b.getIntegerType(bits, /*isSigned=*/false);
  case ElementType::F16:
    return b.getF16Type();
  case ElementType::BF16:
    return b.getBF16Type();
  case ElementType::F32:
    return b.getF32Type();
  case ElementType::F64:
    return b.getF64Type();
  case ElementType::Complex64:
    return ComplexType::get(b.getF32Type());
  case ElementType::Complex128:
    return ComplexType::get(b.getF64Type());
  default:
    return b.getIntegerType(bits);
  }
}

std::optional<ElementType> runtimeTypeOf(Type element) {
  for (ElementType candidate : llvm::enum_seq_inclusive(ElementType::Bool, ElementType::Complex128,
                                                        llvm::force_iteration_on_noniterable_enum))
    if (mlirTypeOf(candidate, *element.getContext()) == element)
      return candidate;
  return std::nullopt;
}

} // namespace faltung::stablehlo
