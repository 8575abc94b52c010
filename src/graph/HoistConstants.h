#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// The unit attribute that marks the function which `hoistConstants` makes.
inline constexpr llvm::StringLiteral prepareAttributeName = "faltung.prepare";

/// Whether the results of an op on weights alone are worth keeping between calls.
enum class Hoisting {
  /// Unless they have more elements than the data they are made from, as a broadcast's do.
  UnlessInflating,
  Always,
  /// For an op that costs nothing. It still moves along with a user that is hoisted.
  Never,
};

/// Moves the ops on weights alone (WeightAnalysis.h) out of each public function, its loops and
/// branches included. Calls must have been inlined.
///
/// The module computes what it did, with the same signature. If anything moved, the function now
/// starts with a call whose operands are all arguments, which a target runs once per set of
/// weights:
///
///   func.func @main(%x: ..., %w: ... {faltung.argument_type = "parameter"}) {
///     %prepared = call @main_prepare(%w)
///     ...
///   func.func private @main_prepare(%w: ...) attributes {faltung.prepare}
mlir::LogicalResult hoistConstants(mlir::ModuleOp module,
                                   llvm::function_ref<Hoisting(mlir::Operation *)> policy = {});

} // namespace faltung::graph
