// Builds one step: the slab of each track, and the rows that it leaves to the next step.
#pragma once

#include "graph/stream/Layouts.h"
#include "graph/stream/Rows.h"
#include "graph/stream/Schedule.h"
#include "graph/stream/Wholes.h"

namespace faltung::graph {

/// The lengths that are known only at run time.
using NodeLengths = llvm::DenseMap<const Cone::Node *, mlir::Value>;

class Slabs {
public:
  /// Computes what the steps need whole, so it is made before the loop.
  Slabs(stablehlo::TensorBuilder &b, const Schedule &schedule, const Layouts &layouts,
        Wholes &wholes);

  /// Of the tensors that one step leaves to the next. Any finite values do at first.
  llvm::SmallVector<mlir::RankedTensorType> historyTypes() const;

  void startStep(mlir::Value number, mlir::ValueRange histories,
                 NodeLengths nodeLengths = NodeLengths());
  /// One of these two must follow for each track in turn. Slabs are in the track's kept form. For a
  /// total, that is the slab's share of it, as wide as sums are taken.
  void give(size_t track, stablehlo::Tensor slab);
  llvm::SmallVector<stablehlo::Tensor> compute(size_t track);
  llvm::SmallVector<mlir::Value> finishStep() const;

  Form formOf(size_t track, mlir::Value value) const;
  MovingRows rowsOf(size_t track) const;

private:
  class ConeBuilder;
  struct Held {
    stablehlo::Tensor history, slab;
  };

  llvm::SmallVector<mlir::Value> buildCone(size_t track);
  void hold(size_t track, llvm::ArrayRef<stablehlo::Tensor> slabs);
  stablehlo::Tensor read(mlir::Value value, Axis axis, const MovingRows &rows);

  stablehlo::TensorBuilder &b;
  const Schedule &schedule;
  const Flow &flow;
  const Layouts &layouts;
  Wholes &wholes;
  /// The values that have a history, in the order of the state.
  llvm::SmallVector<mlir::Value> carried;
  stablehlo::Tensor step;
  llvm::DenseMap<mlir::Value, Held> held;
  NodeLengths lengths;
};

} // namespace faltung::graph
