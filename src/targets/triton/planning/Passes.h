// The Triton target's own passes, but for `insertCopies` (Lifetimes.h).
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::triton {

/// Stores a tensor that was only widened in its narrower type, and lets its readers widen it. A
/// norm in f32 then reads half the bytes. An attention stays in f16 or bf16 where the model has all
/// four of its tensors in that type, so that its products run on tensor cores.
///
/// Run it after fusion.
mlir::LogicalResult narrowTensors(mlir::ModuleOp module);

/// Gives both factors of each convolution one type, and moves its filter region into a map of
/// (group, output channel, tap..., input channel). That is the order in which tensor cores read a
/// filter, and cuDNN's channels last.
///
/// Run it before views are made and weights are hoisted.
mlir::LogicalResult packOperands(mlir::ModuleOp module);

/// Marks the convolutions that may take Winograd's way (ConvPlan.h), for as long as their filters
/// stay within the module's spare memory.
///
/// Run it after weights are hoisted.
mlir::LogicalResult offerWinograd(mlir::ModuleOp module);

/// Runs each loop's counter ahead. A loop whose steps are then known becomes an `scf.for`, and a
/// branch that is taken in one run of steps tests the loop's index. So the host never waits for the
/// GPU in a streamed model. No loop keeps state that it never changes.
///
/// Run it after all passes of the kernel layer, which know only `scf.while`.
mlir::LogicalResult countLoops(mlir::ModuleOp module);

} // namespace faltung::triton
