#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Gives every tensor of the entry function, and of its `prepare` function, a place in memory.
///
/// Needs outlined kernels and one public function, made of calls, constants, `kernel.view`,
/// `tensor.extract`, `scf.while`, `scf.if`, `scf.index_switch` and scalar ops. Afterwards the two
/// functions are `@faltung_run` and `@faltung_prepare`, made of `host` ops:
///
/// - Intermediate tensors share an arena by their lifetimes. A view takes no memory.
/// - A kernel writes straight into the result, or the loop's slot, that its tensor ends in.
/// - A `kernel.update` and a loop overwrite their initial tensors, and a convolution its
///   destination, if nothing else needs them.
/// - A map or a convolution overwrites an input that dies there, if it reads each element only for
///   the one that replaces it.
/// - A step's state is updated in its block, and tensors that are marked for a file share one.
/// - Each result of `prepare` is a piece with memory of its own (DescribePieces.h).
/// - Everywhere else there is a `host.copy`. Arguments and constants are never written.
mlir::LogicalResult planMemory(mlir::ModuleOp module);

} // namespace faltung::cpu
