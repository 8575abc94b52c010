#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// The sizes of a convolution that share a plan, and so a packed filter and a kernel. They differ
/// only in the blocks that their tasks take.
///
/// What decides a plan is how many positions share the filter, so a class is a factor of four in
/// those, and all large layers are one. An axis keeps its extent only where a Winograd tile that
/// does not fit it would cost much: if it is very short, or short beside the others, as frames are.
class SizeClass {
public:
  explicit SizeClass(kernel::GeometryAttr geometry);

  /// The member that plans are searched for.
  kernel::GeometryAttr usual() const { return scaledBy(1); }
  kernel::GeometryAttr usualWithOwnLastAxis() const;
  /// Members that divide in different ways, so that a plan is not chosen for its luck with one.
  llvm::SmallVector<kernel::GeometryAttr> samples() const;
  /// A member of the class of the largest layers, if this one is near it.
  std::optional<kernel::GeometryAttr> findLarge() const;
  /// The tile with its sizes above 1 in rising order, among axes whose extents differ within the
  /// class and that are alike in all else. `patterns` is as in `ConvProblem`.
  llvm::SmallVector<int64_t, 4> sortAlongLikeAxes(llvm::SmallVector<int64_t, 4> tile,
                                                  llvm::ArrayRef<int64_t> patterns) const;

private:
  kernel::GeometryAttr scaledBy(double factor) const;

  kernel::GeometryAttr geometry;
  llvm::SmallVector<int64_t> extents;
  /// The axes whose extents differ within the class.
  llvm::SmallVector<size_t> freeAxes;
};

/// With a 1 for every extent.
kernel::GeometryAttr withoutExtents(kernel::GeometryAttr geometry);

/// How many outputs each output channel has.
int64_t countPositions(kernel::GeometryAttr geometry);
/// Whether its class has no largest size.
bool hasManyPositions(kernel::GeometryAttr geometry);

} // namespace faltung::cpu
