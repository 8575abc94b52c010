#include "tensor_files/Elements.h"

#include "runtime/HalfFloats.h"

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// Calls `visit` with a value of the C++ type that holds the bits of a scalar.
template <typename Visit>
auto withStorage(ElementType type, const Visit &visit) {
  switch (type) {
  case ElementType::I8:
    return visit(int8_t{});
  case ElementType::I16:
    return visit(int16_t{});
  case ElementType::I32:
    return visit(int32_t{});
  case ElementType::I64:
    return visit(int64_t{});
  case ElementType::Bool:
  case ElementType::U8:
    return visit(uint8_t{});
  case ElementType::F16:
  case ElementType::BF16:
  case ElementType::U16:
    return visit(uint16_t{});
  case ElementType::U32:
    return visit(uint32_t{});
  case ElementType::U64:
    return visit(uint64_t{});
  case ElementType::Complex64:
  case ElementType::F32:
    return visit(float{});
  case ElementType::Complex128:
  case ElementType::F64:
    break;
  }
  return visit(double{});
}

} // namespace

ElementType scalarTypeOf(ElementType type) {
  if (!isComplex(type))
    return type;
  return type == ElementType::Complex64 ? ElementType::F32 : ElementType::F64;
}

int64_t scalarCountOf(const TensorType &type) {
  return type.elementCount() * (isComplex(type.element) ? 2 : 1);
}

Scalar loadScalar(const Tensor &tensor, int64_t index) {
  ElementType type = tensor.type().element;
  if (type == ElementType::F16 || type == ElementType::BF16) {
    uint16_t bits = reinterpret_cast<const uint16_t *>(tensor.data())[index];
    return type == ElementType::F16 ? widenF16(bits) : widenBF16(bits);
  }
  return withStorage(type, [&]<typename T>(T) {
    return static_cast<Scalar>(reinterpret_cast<const T *>(tensor.data())[index]);
  });
}

Scalar loadScalarInTurn(const Tensor &tensor, int64_t index) {
  constexpr int64_t scalarsInMemory = 1 << 17;
  if (index % scalarsInMemory == 0 && tensor.file())
    tensor.file()->releasePages();
  return loadScalar(tensor, index);
}

void storeScalar(Tensor &tensor, int64_t index, Scalar value) {
  ElementType type = tensor.type().element;
  if (type == ElementType::F16 || type == ElementType::BF16) {
    auto narrow = type == ElementType::F16 ? narrowToF16 : narrowToBF16;
    reinterpret_cast<uint16_t *>(tensor.mutableData())[index] = narrow(static_cast<double>(value));
    return;
  }
  withStorage(type, [&]<typename T>(T) {
    reinterpret_cast<T *>(tensor.mutableData())[index] = static_cast<T>(value);
  });
}

} // namespace faltung::tensor_files
