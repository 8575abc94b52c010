#pragma once

#include "conv/Rewrites.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::conv {

/// One kind of rewrite on one op of the model, or on the ops that came from it.
struct RewriteRecord {
  mlir::Location location;
  std::string subject; ///< The op of the model, such as `convolution f32[1,4,8] * f32[2,4,3]`.
  llvm::StringLiteral flag;
  int64_t count = 0;
  double flopsBefore = 0;
  double flopsAfter = 0;
};

using Records = std::vector<RewriteRecord>;

/// Calls `rewrite` for each `Op`, which it may replace. It goes on after a failure, so that all
/// are reported.
template <typename Op>
mlir::FailureOr<Records>
rewriteEach(mlir::ModuleOp module, llvm::function_ref<mlir::LogicalResult(Op, Records &)> rewrite) {
  Records records;
  bool allDone = true;
  module.walk([&](Op op) { allDone &= succeeded(rewrite(op, records)); });
  if (!allDone)
    return mlir::failure();
  if (!records.empty())
    stablehlo::eraseUnusedMovement(module);
  return records;
}

/// The next rewrite for a layer, whose shapes may be dynamic, or none if it is to stay.
using RewritePolicy = llvm::function_ref<std::optional<Rewrite>(const Layer &)>;

/// Rewrites each convolution, and those that it becomes, until `policy` asks for no more. A
/// rewrite's obstacles are removed before it. Fails, naming all of them, if convolutions that need
/// a rewrite have dynamic shapes or quantised types.
mlir::FailureOr<Records> applyRewrites(mlir::ModuleOp module, RewritePolicy policy);

} // namespace faltung::conv
