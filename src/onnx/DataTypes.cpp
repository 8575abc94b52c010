#include "onnx/DataTypes.h"

#include "stablehlo/RuntimeTypes.h"

using namespace mlir;
using faltung::runtime::ElementType;

namespace faltung::onnx {
namespace {

struct DataType {
  StringLiteral name;
  std::optional<ElementType> element = std::nullopt;
};

/// By ONNX's number.
constexpr DataType dataTypes[] = {{"UNDEFINED"},
                                  {"FLOAT", ElementType::F32},
                                  {"UINT8", ElementType::U8},
                                  {"INT8", ElementType::I8},
                                  {"UINT16", ElementType::U16},
                                  {"INT16", ElementType::I16},
                                  {"INT32", ElementType::I32},
                                  {"INT64", ElementType::I64},
                                  {"STRING"},
                                  {"BOOL", ElementType::Bool},
                                  {"FLOAT16", ElementType::F16},
                                  {"DOUBLE", ElementType::F64},
                                  {"UINT32", ElementType::U32},
                                  {"UINT64", ElementType::U64},
                                  {"COMPLEX64", ElementType::Complex64},
                                  {"COMPLEX128", ElementType::Complex128},
                                  {"BFLOAT16", ElementType::BF16},
                                  {"FLOAT8E4M3FN"},
                                  {"FLOAT8E4M3FNUZ"},
                                  {"FLOAT8E5M2"},
                                  {"FLOAT8E5M2FNUZ"},
                                  {"UINT4"},
                                  {"INT4"},
                                  {"FLOAT4E2M1"},
                                  {"FLOAT8E8M0"},
                                  {"UINT2"},
                                  {"INT2"},
                                  {"FLOAT6E2M3"},
                                  {"FLOAT6E3M2"}};

bool isListed(int64_t dataType) { return dataType >= 0 && dataType < std::ssize(dataTypes); }

} // namespace

std::optional<ElementType> elementTypeOf(int64_t dataType) {
  return isListed(dataType) ? dataTypes[dataType].element : std::nullopt;
}

Type typeOf(int64_t dataType, MLIRContext &context) {
  std::optional<ElementType> element = elementTypeOf(dataType);
  return element ? stablehlo::mlirTypeOf(*element, context) : Type();
}

int32_t dataTypeOf(ElementType element) {
  const DataType *found =
      llvm::find_if(dataTypes, [&](const DataType &type) { return type.element == element; });
  return static_cast<int32_t>(found - dataTypes);
}

std::optional<int32_t> dataTypeOf(Type element) {
  std::optional<ElementType> known = stablehlo::runtimeTypeOf(element);
  return known ? std::optional(dataTypeOf(*known)) : std::nullopt;
}

std::string nameOfDataType(int64_t dataType) {
  return isListed(dataType) ? dataTypes[dataType].name.str() : "number " + std::to_string(dataType);
}

} // namespace faltung::onnx
