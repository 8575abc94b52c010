#pragma once

#include "graph/rank/Layout.h"
#include "graph/rank/LimitRank.h"
#include "stablehlo/TensorBuilder.h"

namespace faltung::graph::rank {

/// A tensor of the model, and the tensor of low rank that holds it. Transposes, reshapes and
/// broadcasts change only the view.
struct View {
  Shape shape;
  /// Its shape, the *home*, is kept where that is possible, so that layers need no reshapes.
  mlir::Value holder;
  Layout layout;
  bool isWeight = false;

  Sizes home() const { return stablehlo::shapeOf(holder); }
};

/// Creates the ops that hold a view in another way. None has more axes than the limit.
class Mover {
public:
  Mover(stablehlo::TensorBuilder &b, const RankLimit &limit) : b(b), limit(limit) {}

  /// Brings the factors to `order`. What is spread stays so, if it can.
  View align(View view, const Layout &order);
  /// Repeats what is spread.
  View densify(View view, Sizes wantedHome = {});
  /// Both, and a reshape to `home`. With `isForLayer`, the last two axes of that are a frame's.
  mlir::Value hold(View view, const Layout &order, Sizes home, bool isForLayer = false);
  /// The parts of a view, which is first made row-major if it has none.
  Parts partsOf(View &view);

  /// Broadcasts `x` along the axes of `shape` that are spread.
  mlir::Value spread(mlir::Value x, Sizes shape, llvm::ArrayRef<bool> isSpread);

  stablehlo::TensorBuilder &b;
  const RankLimit &limit;

private:
  View align(View view, const Layout &order, Sizes home, bool isForLayer);
};

struct Destination {
  /// The shape that the result is going to get, if that is known.
  Sizes shape;
  /// Whether whole frames of that shape move by a gather.
  bool gathersFrames = false;
};

/// A tensor, of any shape, that holds `x` in the layout `order` (Permute.cpp).
mlir::Value permute(Mover &mover, mlir::Value x, Layout order, const Destination &destination = {});

/// If `x` comes from convolutions and their biases and has no other use, a copy of those ops that
/// gives its channels in the layout `order`. Otherwise null (ReorderChannels.cpp).
mlir::Value reorderChannels(Mover &mover, mlir::Value x, const Layout &order);

} // namespace faltung::graph::rank
