#pragma once

#include "mlir/Pass/PassManager.h"

namespace faltung::onnx {

/// From a simplified module to what onnx/export/Export.h needs. `profile` is as `conv::loadProfile`
/// takes it.
void buildPipeline(mlir::OpPassManager &passes, const std::string &profile);

void registerPasses();

} // namespace faltung::onnx
