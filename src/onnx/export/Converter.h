#pragma once

#include "graph/Bodies.h"
#include "graph/patterns/Patterns.h"
#include "onnx/export/Builder.h"

namespace faltung::onnx::writing {

using namespace graph::patterns;

/// Writes StableHLO's ops in their order. A rule that recognises a layer at its last op writes it
/// from the layer's operands, and the nodes of its other ops are left unused. A rule may also build
/// more StableHLO with `b`, and ask for that.
class Converter : public Builder {
public:
  using Builder::Builder;

  /// Makes an argument of the entry a weight.
  void markKnown(mlir::Value argument);
  /// Whether a value depends only on weights and constants, and is not far larger than those.
  bool isKnown(mlir::Value value);

  /// Converts the ops, and gives what the block returns.
  Edges convert(mlir::Block &block, llvm::ArrayRef<Edge *> arguments);

  /// Says what a value is, for a rule that goes on in StableHLO from nodes of its own.
  void define(mlir::Value value, Edge *edge);
  Edge *operator[](mlir::Value value);
  /// The same elements, in whichever shape needs no Reshape.
  Edge *any(mlir::Value value);
  /// The operands of an elementwise op, in shapes that broadcast to one with all its elements.
  Edges operands(mlir::ValueRange values);

private:
  void convert(mlir::Operation *op);
  Edges applyRules(mlir::Operation *op);
  bool isInitializer(mlir::Value value);
  Edge *compact(mlir::Value value, Sizes shape);

  llvm::DenseMap<mlir::Value, Edge *> converted;
  /// How many stored elements a known value is made from, and -1 for any other.
  llvm::DenseMap<mlir::Value, int64_t> sourceCounts;
};

// Each rule gives an op's result in any shape, or null for an op that is not its own. It may
// refuse.

// These recognise several ops as one.
Edge *writeActivation(Converter &c, mlir::Operation *op);
Edge *writeNorm(Converter &c, mlir::Operation *op);
Edge *writeSoftmax(Converter &c, mlir::Operation *op);
Edge *writeBias(Converter &c, mlir::Operation *op);
Edge *writeMean(Converter &c, mlir::Operation *op);
Edge *writeResize(Converter &c, mlir::Operation *op);
Edge *writeDepthToSpace(Converter &c, mlir::Operation *op);
Edge *writePaddingMode(Converter &c, mlir::Operation *op);

Edge *writeSelection(Converter &c, mlir::Operation *op);
Edge *writeFloatOp(Converter &c, mlir::Operation *op);
Edge *writeIntegerOp(Converter &c, mlir::Operation *op);
Edge *writeConversion(Converter &c, mlir::Operation *op);
Edge *writeMovement(Converter &c, mlir::Operation *op);
Edge *writeLookup(Converter &c, mlir::Operation *op);
Edge *writeProduct(Converter &c, mlir::Operation *op);

// These give all results, or none.
Edges writeReduction(Converter &c, mlir::Operation *op);
Edges writeWindow(Converter &c, mlir::Operation *op);
Edges writeSort(Converter &c, mlir::Operation *op);
Edges writeControlFlow(Converter &c, mlir::Operation *op);

/// ONNX has no op with a body of the model's own, so such a body is applied to whole tensors
/// (graph/Bodies.h). This refuses one that cannot be.
inline void requireElementwise(mlir::Region &body) {
  if (mlir::Operation *op = graph::findScalarOnlyOp(body))
    Builder::refuse("its body has " + op->getName().stripDialect() + ", which is not elementwise");
}

/// Whether a float's sign bit is set. A NaN counts as positive, since no op of ONNX can tell.
Edge *isNegative(Builder &c, Edge *x);

inline mlir::Type elementOf(mlir::Value x) { return stablehlo::tensorTypeOf(x).getElementType(); }

} // namespace faltung::onnx::writing
