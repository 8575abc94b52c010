#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#include <functional>
#include <memory>

namespace faltung {

/// A transformation is a plain function on a module. It reports a failure through diagnostics.
using Transform = std::function<mlir::LogicalResult(mlir::ModuleOp)>;

/// Wraps a transformation as a pass. Every dialect in the context's registry is loaded before it
/// runs.
std::unique_ptr<mlir::Pass> createTransformPass(llvm::StringLiteral flag,
                                                llvm::StringLiteral summary, Transform transform,
                                                bool mayRefuse = false);

/// Makes a transformation available as `faltung-opt --FLAG`.
void registerTransform(llvm::StringLiteral flag, llvm::StringLiteral summary,
                       const Transform &transform);

/// A transformation with its flag, so that pipelines and `faltung-opt` spell it alike.
struct Step {
  llvm::StringLiteral flag;
  llvm::StringLiteral summary;
  mlir::LogicalResult (*transform)(mlir::ModuleOp);
  /// Whether its errors are the fault of the model or of an option, even where a pipeline's failure
  /// is otherwise a bug.
  bool mayRefuse = false;
};

/// Whether a diagnostic comes from a step that may refuse.
bool isRefusal(mlir::Diagnostic &diagnostic);

void addSteps(mlir::OpPassManager &passes, llvm::ArrayRef<Step> steps);
void registerSteps(llvm::ArrayRef<Step> steps);

} // namespace faltung
