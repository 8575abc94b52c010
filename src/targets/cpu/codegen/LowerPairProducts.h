#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// LLVM's names of the instruction that multiplies pairs of bf16, and of its extension.
inline constexpr llvm::StringLiteral pairIntrinsic = "llvm.x86.avx512bf16.dpbf16ps.512";
inline constexpr llvm::StringLiteral pairFeature = "avx512bf16";

/// Makes each `tile.mac_pairs` that instruction, if it may flush and the CPU has quick pair
/// products. Any other becomes two multiply-adds of widened numbers.
mlir::LogicalResult lowerPairProducts(mlir::ModuleOp module);

} // namespace faltung::cpu
