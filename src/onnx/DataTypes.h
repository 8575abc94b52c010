// ONNX numbers its element types. These functions translate the numbers.
#pragma once

#include "runtime/TensorType.h"

#include "mlir/IR/Types.h"

namespace faltung::onnx {

/// Nothing for a type that Faltung lacks.
std::optional<runtime::ElementType> elementTypeOf(int64_t dataType);
/// Null for such a type.
mlir::Type typeOf(int64_t dataType, mlir::MLIRContext &context);

int32_t dataTypeOf(runtime::ElementType element);
/// Nothing for a type that has no runtime::ElementType.
std::optional<int32_t> dataTypeOf(mlir::Type element);

/// ONNX's own name, such as "FLOAT8E5M2", for messages.
std::string nameOfDataType(int64_t dataType);

} // namespace faltung::onnx
