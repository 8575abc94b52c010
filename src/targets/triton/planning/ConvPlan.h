// The ways in which a convolution can be computed. The program times them on its GPU.
#pragma once

#include "kernel/ir/KernelOps.h"

#include <optional>

namespace faltung::triton {

/// On a convolution that may take Winograd's way: the axis of its tiles.
inline constexpr llvm::StringLiteral winogradAttributeName = "triton.winograd_axis";
inline constexpr int64_t winogradOutputs = 4, winogradPoints = 6;

struct Tile {
  int64_t rows = 0, columns = 0, warps = 0, stages = 0;
};

/// No tile is larger along either axis.
inline constexpr int64_t largestTile = 256;

/// A convolution's outputs as matrices with a row for each position and a column for each channel.
/// A position along an axis is `place * period + phase`, and rows run over the places.
struct Tiling {
  struct Axis {
    int64_t places = 1, period = 1, phases = 1;
    /// Totals tell its positions apart, so each has a matrix to itself.
    bool isApart = false;
  };
  llvm::SmallVector<Axis> axes;
  /// On tensor cores each group has a matrix. Otherwise columns run over all of them.
  int64_t groups = 1, columns = 1;

  enum class Phases : uint8_t {
    None,
    /// Those of a transposed convolution, in each of which the same taps meet real elements.
    OfTaps,
    /// The outputs of a tile of Winograd's, which one program takes together.
    OfWinograd
  };
  Phases phases = Phases::None;

  static Tiling of(kernel::ConvOp conv, Phases phases);

  int64_t countRows() const;
  int64_t countMatrices() const;
  /// The parts in which a total comes, for each block of rows.
  int64_t countParts() const;
};

struct ConvPlan {
  /// Of both factors.
  mlir::Type operandType;
  /// The terms that one step adds on tensor cores. It is one where those are not used.
  int64_t depth = 1;
  /// Whether the product's kernel may evaluate the input region, and whether one before it may.
  bool readsDirectly = false, isStaged = false;
  std::optional<unsigned> winogradAxis;

  static ConvPlan of(kernel::ConvOp conv);
  bool usesTensorCores() const { return depth > 1; }
};

/// The first fits the shared memory of every GPU since sm_80. `evaluatesInput` is for a kernel that
/// has the input region inside its loop.
llvm::SmallVector<Tile> listTiles(kernel::ConvOp conv, const Tiling &tiling,
                                  bool evaluatesInput = false);

/// For a kernel that only applies the output region.
Tile chooseFinishingTile(const Tiling &tiling);

/// The tensor that `packOperands` has made: (group, output channel, tap..., input channel).
mlir::Value filterOf(kernel::ConvOp conv);

/// Whether the model itself rounds each sum to the factors' type, with at most something added.
/// Only then may a method be that coarse.
bool roundsItsSums(kernel::ConvOp conv);

/// The input with Winograd's axis cut into tiles: (point, x..., channel).
llvm::SmallVector<int64_t> transformedShapeOf(kernel::ConvOp conv, unsigned axis);

int64_t stagedBytesOf(kernel::ConvOp conv);
/// What Winograd's filter takes, beside the plain one.
int64_t winogradFilterBytesOf(kernel::ConvOp conv);
/// What the methods that memory is planned for need while they run.
int64_t scratchBytesOf(kernel::ConvOp conv);

} // namespace faltung::triton
