#pragma once

#include "onnx/import/Contents.h"
#include "stablehlo/Model.h"

namespace faltung::onnx::reading {

/// Does the work of `ModelFile::import`. An input without a type has been reported: the nodes that
/// depend on it are then only checked for support. Errors without a better place are at `file`.
mlir::FailureOr<stablehlo::Model>
buildModule(const Contents &contents, llvm::ArrayRef<runtime::Argument> inputs,
            llvm::ArrayRef<std::optional<runtime::TensorType>> types, mlir::Location file);

} // namespace faltung::onnx::reading
