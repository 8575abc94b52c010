#pragma once

#include "stablehlo/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

struct DynamicAxis {
  unsigned argument, axis;
  /// Such as "x.shape[0]".
  std::string name;
};

/// A model as it is built for arguments of one size.
struct Sample {
  mlir::func::FuncOp function;
  /// For each dynamic axis.
  stablehlo::Shape sizes;
};

struct Samples {
  /// Those of the arguments' axes whose sizes differ, in order.
  llvm::SmallVector<DynamicAxis> axes;
  llvm::SmallVector<Sample, 0> samples;
};

/// The one function of a module, if that has static shapes throughout. Otherwise null, with a
/// message.
mlir::func::FuncOp builtFunction(mlir::ModuleOp module);

/// There must be a module. Fails with a message unless the arguments differ in their sizes, and in
/// nothing else.
mlir::FailureOr<Samples> readSamples(llvm::ArrayRef<mlir::ModuleOp> modules);

} // namespace faltung::graph
