#include "graph/Expand.h"

#include "graph/Bodies.h"

using namespace mlir;

namespace faltung::graph {
namespace {

using namespace stablehlo;

void expandMap(MapOp op) {
  if (!hasStaticShapes(op) || findScalarOnlyOp(op.getComputation()))
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  Block &body = op.getComputation().front();
  op->replaceAllUsesWith(applyBody(b, body, op.getInputs(), body.getTerminator()->getOperands()));
  op.erase();
}

} // namespace

LogicalResult expandMaps(ModuleOp module) {
  module.walk(expandMap);
  return success();
}

} // namespace faltung::graph
