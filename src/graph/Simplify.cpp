#include "graph/Simplify.h"

#include "graph/InlineCalls.h"
#include "graph/MergeEqualOps.h"
#include "stablehlo/TensorBuilder.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool hasOrdinaryElements(Value tensor) {
  return isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(tensor));
}

} // namespace

void simplifyMovement(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !hasStaticShapes(op) || !hasOrdinaryElements(op->getResult(0)))
      return;
    rewriter.setInsertionPoint(op);
    TensorBuilder builder(rewriter, op->getLoc());
    Value simpler = simplerForm(builder, op);
    if (simpler && simpler.getType() == op->getResult(0).getType())
      rewriter.replaceOp(op, simpler);
  });
  eraseDeadOps(root);
}

LogicalResult simplify(ModuleOp module) {
  simplifyMovement(module);
  return mergeEqualOps(module);
}

} // namespace faltung::graph
