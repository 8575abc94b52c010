#pragma once

#include "onnx/export/Export.h"

namespace faltung::onnx::writing {

/// The bytes of known values, without the module that they come from.
class Initializers {
public:
  /// `arguments` are those of the entry that the values are in.
  Initializers(llvm::ArrayRef<mlir::Value> values, const runtime::ArgumentValues &arguments,
               const ExportOptions &options);

  /// Gives each value's index and bytes, in order. It holds only one batch of them at a time.
  void forEach(llvm::function_ref<void(size_t, std::string_view)> visit) const;

private:
  /// Values that one module computes, with those that lie among them and are there already.
  struct Batch {
    std::string module;
    std::vector<runtime::Tensor> inputs;
    std::vector<std::optional<runtime::Tensor>> values;
  };

  std::vector<Batch> batches;
  decltype(ExportOptions::evaluate) evaluate;
};

/// The largest argument that a known value is made from, or null.
mlir::BlockArgument mainWeightOf(mlir::Value value);

int64_t byteSizeOf(mlir::Value value);

} // namespace faltung::onnx::writing
