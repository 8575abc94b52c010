#pragma once

#include "targets/cpu/kernels/TransformTile.h"

namespace faltung::cpu {

/// There are as many rows as each has lanes.
void transposeSquare(KernelBuilder &kernel, llvm::MutableArrayRef<mlir::Value> rows);

/// Scratch memory for one vector's worth of channels, each with a run of positions. A
/// channels-first tensor is read and written through it by whole vectors, which are transposed in
/// registers.
class ChannelStrip {
public:
  ChannelStrip(KernelBuilder &kernel, mlir::Type type, int64_t lanes, Index positions);

  mlir::Value load(Index channel, Index position, const Lanes &used) const;
  /// Writes all lanes, so up to a vector past the last position.
  void store(mlir::Value value, Index channel, Index position, const Lanes &all) const;
  void clear() const;

  /// `vectors` has one axis, with a vector of channels at each position.
  void transposeInto(const StridedView &vectors) const;
  void transposeFrom(const StridedView &vectors) const;

private:
  KernelBuilder &kernel;
  mlir::Type type;
  int64_t lanes;
  Index positions;
  int64_t pitch;
  mlir::Value buffer;
};

} // namespace faltung::cpu
