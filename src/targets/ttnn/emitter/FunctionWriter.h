#pragma once

#include "stablehlo/ops/ControlFlowOps.h"
#include "targets/ttnn/emitter/EmitPython.h"
#include "targets/ttnn/emitter/PythonText.h"

#include <map>

namespace faltung::ttnn {

/// Writes the statements of one Python function.
class FunctionWriter {
public:
  FunctionWriter(std::string &text, const EmitterOptions &options) : text(text), options(options) {}

  /// A value that the caller owns, and that has to be checked before its first use. `modelType`
  /// is null if the model's element type is the stored one.
  void addArgument(mlir::Value value, mlir::Type modelType, const std::string &expression,
                   llvm::StringRef name);
  void addPrepared(mlir::OpResult value);
  void writeBody(mlir::func::FuncOp function);

private:
  using Names = llvm::SmallVector<std::string>;

  void writeOps(mlir::Block &block);
  void writeCall(mlir::Operation *op);
  void writeIndex(mlir::Operation *op);
  void writeLoop(stablehlo::WhileOp loop);
  void writeBranches(stablehlo::IfOp op);
  /// A step or a branch, which ends by assigning what it returns at `places` to `targets`.
  void writeNested(mlir::Block &block, llvm::ArrayRef<unsigned> places, const Names &targets);
  void writeLocation(mlir::Operation *op);
  void writeLine(const llvm::Twine &line);
  void writeDeletion(const Names &unneeded);

  Names namesOf(mlir::ValueRange values);
  std::string nameAnew(mlir::Value value);

  std::string &text;
  const EmitterOptions &options;
  llvm::DenseMap<mlir::Value, Bracketed> arguments;
  /// For an index, it may be an expression.
  llvm::DenseMap<mlir::Value, std::string> names;
  std::map<char, int64_t> nameCounts;
  std::string lastPlace;
  size_t depth = 1;
};

} // namespace faltung::ttnn
