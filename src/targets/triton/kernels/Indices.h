#pragma once

#include "targets/triton/kernels/KernelText.h"

namespace faltung::triton {

/// An index that runs along one axis of the tile.
struct Lanes {
  mlir::AffineExpr index;
  /// Those that do not overhang.
  Mask mask;
};

/// The size of the tile along an axis: a number, or a parameter of the kernel.
struct BlockSize {
  std::string text;
  /// A multiple of any value that it can have.
  int64_t most = 1;

  static BlockSize of(int64_t size) { return {llvm::itostr(size), size}; }
  /// The blocks that cover an extent.
  std::string count(int64_t extent) const;
};

/// A kernel's indices stay expressions of a few variables until an address or a test needs them.
/// So the reshapes between a tile and a tensor cancel, and ranges decide which tests are needed,
/// and where 64 bits are.
class Indices {
public:
  Indices(mlir::MLIRContext *context, KernelText &text) : space(context), text(text) {}

  kernel::IndexSpace space;

  /// `term` is an index, with its range.
  mlir::AffineExpr addVariable(Term term);
  /// For the variable of a Python loop over `range(extent)`.
  mlir::AffineExpr addCounter(const std::string &name, int64_t extent);

  /// Splits the next digit off the program's number, the fastest first.
  std::string takeFromProgram(llvm::StringRef stem, const std::string &count);
  mlir::AffineExpr takeFromProgram(llvm::StringRef stem, int64_t count);

  /// The positions of the block with that number. `reach` is how far blocks go, if that is further
  /// than they must.
  Lanes addLanes(llvm::StringRef stem, Axes axis, const BlockSize &size, const std::string &block,
                 int64_t extent, int64_t reach = 0);

  Term materialize(mlir::AffineExpr index);
  /// Adds what varies along rows, along columns and along neither apart, the last of them last.
  /// Within a loop, the rest is then computed once.
  Term point(llvm::StringRef pointer, mlir::AffineExpr address);

  /// The nearest index from zero to `most`.
  mlir::AffineExpr clamp(mlir::AffineExpr index, int64_t most);

  bool isWithin(mlir::AffineExpr index, int64_t extent);
  /// The lanes in which the index is at least zero and below `extent`.
  Mask within(mlir::AffineExpr index, int64_t extent);

private:
  Term materialize(const kernel::Digit &digit);
  Term addUp(const kernel::IndexForm &form);

  KernelText &text;
  llvm::SmallVector<Term> variables;
  /// What is left of the program's number.
  std::string program = "tl.program_id(0)";
};

} // namespace faltung::triton
