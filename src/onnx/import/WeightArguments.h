#pragma once

#include "stablehlo/TensorBuilder.h"

#include "llvm/ADT/MapVector.h"

namespace faltung::onnx {
struct StoredTensor;
} // namespace faltung::onnx

namespace faltung::onnx::reading {

/// Whether it is a weight that a checkpoint for the model would hold.
bool isParameter(const StoredTensor &stored);

/// Makes each stored tensor either a constant, or one more argument of the function.
class WeightArguments {
public:
  explicit WeightArguments(mlir::Block &entry) : entry(entry) {}

  /// A type that the importer lacks is a mistake.
  stablehlo::Tensor valueOf(stablehlo::TensorBuilder &b, const StoredTensor &stored);

  bool contains(mlir::Value value) const { return storedOf.contains(value); }
  /// The elements of a weight that the code is going to depend on, such as the scales of a
  /// resizing. It is then no weight any more, so nobody can bind another value.
  mlir::DenseElementsAttr freeze(mlir::Value weight);

  void replaceFrozen();
  /// Gives those that stay, in the order of the arguments.
  llvm::SmallVector<const StoredTensor *> eraseUnused();

private:
  mlir::Block &entry;
  llvm::MapVector<mlir::Value, const StoredTensor *> storedOf;
  llvm::DenseMap<const StoredTensor *, mlir::Value> argumentOf;
  llvm::MapVector<mlir::Value, mlir::DenseElementsAttr> frozen;
};

} // namespace faltung::onnx::reading
