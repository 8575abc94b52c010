#pragma once

#include "graph/rank/Limiter.h"

namespace faltung::graph::rank {

/// One axis of a view as one axis of its holder, for an op that works along it.
class Along {
public:
  /// With `mayShare`, the holder's axis may go on with other factors, as frames do with the batch.
  /// An axis of size 1 is put where the wish for `result` has it.
  Along(Limiter &limiter, View view, int64_t axis, bool mayShare, mlir::Value result = {});

  /// The holder of the view.
  mlir::Value read() { return read(own); }
  /// That of another, which may differ in the length of the axis.
  mlir::Value read(const View &view);
  /// The view of a result that has the holder's axes.
  View finish(mlir::Value holder) const;

  /// The holder's axis, and how many of its positions are one of the view's.
  int64_t heldAxis = 0, scale = 1;

  /// The view's parts, with one for the whole axis.
  Parts parts;
  size_t place = 0;

private:
  void placeAxis(mlir::Value result);
  void chooseShape(bool mayShare);
  Layout layoutFor(Sizes sizes) const;

  Limiter &limiter;
  View own;
  int64_t axis;
  Shape shape;
};

} // namespace faltung::graph::rank
