#pragma once

#include "kernel/lowering/Lowering.h"

namespace faltung::kernel {

/// Computes one result of a `reduce` or a `reduce_window`.
///
/// If the body makes that result by a single commutative op from its own input alone, it is
/// *simple*: the other inputs are not read, and f16 and bf16 accumulate in f32. Otherwise the state
/// is that of the whole body.
class Reducer {
public:
  Reducer(Lowering &lowering, mlir::OpResult result);

  /// How a simple result combines, and nothing for any other.
  std::optional<mlir::arith::AtomicRMWKind> getKind() const { return kind; }
  /// The StableHLO element type in which a simple result accumulates.
  mlir::Type getAccumulatorType() const { return stateType(position); }
  /// Whether the initial value of a simple result is a constant that changes nothing.
  bool startsAtIdentity() const;

  Values start();
  Values read(mlir::ValueRange indices);
  Values combine(mlir::ValueRange state, mlir::ValueRange elements);
  mlir::Value finish(mlir::ValueRange state);

private:
  mlir::Type stateType(size_t input) const;
  Values readState(mlir::ValueRange tensors, mlir::ValueRange indices);

  Lowering &lowering;
  mlir::Operation *op;
  size_t position;
  mlir::ValueRange inputs, inits;
  std::optional<mlir::arith::AtomicRMWKind> kind;
};

} // namespace faltung::kernel
