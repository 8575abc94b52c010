// Runs a graph in slabs of one axis, from StableHLO to StableHLO. docs/streaming.md says what that
// means for users, and docs/architecture.md how it works.
//
// Every function here needs a simplified entry (graph/Pipeline.h). Its *working memory* is that of
// the tensors between its arguments and its results, without those and without what is computed
// from weights alone.
#pragma once

#include "stablehlo/Steps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// What planning must know of whoever runs the result.
struct BackEnd {
  /// Whether elementwise ops and data movement take no memory of their own.
  bool fuses = true;
  /// Whether it can keep a tensor in a file, as `inFileAttributeName` asks.
  bool hasFiles = false;
  /// Whether a tensor may be computed again. Without this and files, no plan is costly.
  bool recomputes = true;
  /// Whether arguments and results take working memory while an op reads or writes them whole, as
  /// on a device with memory of its own.
  bool copiesEnds = false;
};

/// An estimate from shapes alone, for the entry as it is.
int64_t estimateWorkingBytes(mlir::func::FuncOp entry, const BackEnd &backEnd);

struct Streamed {
  /// The estimate for the new entry. It is above the budget if no plan fits.
  int64_t workingBytes = 0;
  /// Whether the plan computes a tensor again or keeps one in a file.
  bool isCostly = false;
  /// The op that needs most, such as "convolution", and where it came from.
  std::string tightestOp;
  mlir::LocationAttr tightestPlace;
};

/// Takes the fastest plan whose working memory is within `budget`, or else the smallest there is.
/// The signature stays, and so do the results, but for the order of sums.
Streamed streamToFit(mlir::func::FuncOp entry, int64_t budget, const BackEnd &backEnd);

// What streaming leaves for later passes. Only the last is not an attribute of an op in the entry.

using stablehlo::stepsAttributeName;
/// On a `while`: the places in its state whose first values no result depends on. They are zeros.
inline constexpr llvm::StringLiteral unsetAttributeName = "faltung.unset";
/// On a `while`: those of the unset places that go in a temporary file. Only loops read or write
/// such a tensor, a slab in each step.
inline constexpr llvm::StringLiteral inFileAttributeName = "faltung.in_file";
/// On the module: the plan for the user, as an array of dictionaries of strings and integers.
///
///     kind = "region", first, last (places), dimension, length, slab, steps, carried (bytes)
///     kind = "barrier", op, place
///     kind = "tensor", type, place, bytes, kept = "whole" | "in place" | "again" | "file"
inline constexpr llvm::StringLiteral planAttributeName = "faltung.streaming";

} // namespace faltung::graph
