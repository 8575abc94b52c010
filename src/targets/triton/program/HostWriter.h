#pragma once

#include "kernel/ir/KernelOps.h"
#include "targets/PythonText.h"
#include "targets/triton/kernels/LoopKernels.h"
#include "targets/triton/program/Layers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace faltung::triton {

/// Writes the Python statements of one function: allocations, launches, loops and branches. Each
/// tensor is deleted after its last use.
class HostWriter {
public:
  /// Gives the expression of a layer's chosen method.
  using Chooser = std::function<std::string(mlir::Operation *, const Layer &)>;

  HostWriter(mlir::func::FuncOp function, Definitions &definitions, bool isStrict, Chooser choose);

  /// For a tensor that is there already, and stays.
  void bind(mlir::Value tensor, std::string expression);
  /// For one that is fetched just before its first use.
  void fetch(mlir::Value tensor, std::string expression);

  /// Writes all but the return, and gives the expression of each result.
  llvm::SmallVector<std::string> writeBody();
  std::string nameOf(mlir::Value value);
  void line(const llvm::Twine &statement);

  std::string text;

private:
  void writeBlock(mlir::Block &block);
  void writeOp(mlir::Operation *op);
  void writeLaunch(mlir::Operation *op, const Launch &launch, llvm::ArrayRef<std::string> results);
  void writeReduction(kernel::ReduceOp op);
  void writeLayer(mlir::Operation *op);
  void writeLoop(mlir::Operation *op, mlir::ValueRange inits);
  void writeBranch(mlir::scf::IfOp op);
  void writeNested(const llvm::Twine &header, mlir::Block &block, mlir::ValueRange results);

  std::string define(mlir::Value tensor);
  /// Allocates a result, or hands it the tensor that it overwrites.
  std::string placeResult(mlir::OpResult result);
  void fetchOperands(mlir::Operation *op);
  void deleteDead(mlir::Operation *op, llvm::ArrayRef<std::string> kept = {});
  std::string tupleOf(mlir::ValueRange tensors);

  mlir::func::FuncOp function;
  Definitions &definitions;
  bool isStrict;
  Chooser choose;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value>> deaths;
  llvm::DenseMap<mlir::Value, std::string> names, unfetched;
  llvm::DenseSet<mlir::Value> lasting;
  std::string lastPlace;
  size_t depth = 1;
  int64_t variables = 0;
};

} // namespace faltung::triton
