// Stages that can share a loop: each has an axis and a rate that agree with those of its readers.
#pragma once

#include "graph/stream/Cone.h"

namespace faltung::graph {

/// What has a slab in each step.
struct Track {
  /// The results of a stage, or else a tensor that comes from outside a slab at a time.
  llvm::SmallVector<mlir::Value, 1> values;
  Axis axis;
  int64_t length = 0;
  /// Against the flow's first axis.
  Rate rate;
  /// Null if the slabs come from outside.
  const Cone *cone = nullptr;
  /// Pairs of a leaf of the cone and the track that it is.
  llvm::SmallVector<std::pair<size_t, size_t>, 4> reads;
  /// The last track that reads this one, or else itself.
  size_t lastReader = 0;
  /// Whether anything after the loop needs it.
  bool escapes = false;
  /// The tensor from outside in whose memory its first value is kept.
  mlir::Value overwrites;

  bool isTotal() const { return cone && cone->root().kind == Cone::Kind::Total; }
};

struct Flow {
  /// Each comes after those that it reads.
  std::vector<Track> tracks;
  llvm::DenseMap<mlir::Value, size_t> trackOf{0};
  /// The fewest rows at the rate 1 that make a whole number of rows of every tensor.
  int64_t period = 1;
  /// Whether the first track is an input whose length is not known.
  bool isOpen = false;

  /// Fills in `trackOf`, `period` and who reads whom. Fails if the period is absurdly long.
  bool link();
};

/// Stages `first` to `last`, where `seed` is a cone of the last. Nothing if one of them needs all
/// of another, or if they disagree on an axis or a rate.
std::optional<Flow> findFlow(Cones &cones, size_t first, size_t last, const Cone &seed);

/// The stages that depend on `input`. The error is at the first op that needs all of `axis`.
mlir::FailureOr<Flow> findOpenFlow(Cones &cones, mlir::Value input, Axis axis);

} // namespace faltung::graph
