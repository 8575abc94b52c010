#include "graph/axes/PushSlices.h"

#include "graph/InlineCalls.h"
#include "graph/axes/Rules.h"
#include "stablehlo/ops/SlicingOps.h"
#include "support/Invariant.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

void checkBothWays(const Passage &passage, OpOperand &operand, const Reach &reach) {
  int64_t length = passage.axis.lengthIn(passage.op->getResult(0));
  invariant(reach.window.outputSize(reach.length) * reach.sharers == length,
            "the window of a reach takes as many places as the result has");
  if (length > 1 && reach.length > 1) {
    std::optional<Passage> forward = followAxis(operand, reach.axis);
    invariant(forward && forward->axis == passage.axis, "an axis passes an op both ways");
  }
}

Value computeRange(TensorBuilder &b, Value tensor, Axis axis, Range range, Diagnostic &steps) {
  auto note = [&](const Twine &subject) {
    steps.attachNote() << llvm::formatv("{0}: [{1}, {2}) of dimension {3}, runs = {4}",
                                        subject.str(), range.begin, range.end, axis.dimension,
                                        axis.runs)
                              .str();
  };
  auto result = dyn_cast<OpResult>(tensor);
  if (!result)
    note("argument " + Twine(cast<BlockArgument>(tensor).getArgNumber()));
  if (!result || range.size() == 0)
    return sliceRange(b, tensor, axis, range);

  Operation *op = result.getOwner();
  Passages passages = findPassages(op, axis);
  note((passages.empty() ? "stops at " : "passes ") + op->getName().getStringRef());
  if (passages.empty())
    return sliceRange(b, tensor, axis, range);

  const Passage &passage = passages.front();
  SmallVector<Value> pieces(op->getOperands());
  for (auto [operand, reach, piece] :
       llvm::zip_equal(op->getOpOperands(), passage.operands, pieces)) {
    if (reach) {
      checkBothWays(passage, operand, *reach);
      piece = computeRange(b, piece, reach->axis, reach->of(range), steps);
    }
  }
  return passage.build(b, range, pieces)[result.getResultNumber()];
}

void pushSlice(OpOperand &returned) {
  auto slice = returned.get().getDefiningOp<SliceOp>();
  if (!slice || !hasStaticShapes(slice))
    return;
  ArrayRef<int64_t> from = shapeOf(slice.getOperand()), to = shapeOf(slice);
  int64_t d = llvm::mismatch(from, to).first - from.begin();
  if (from == to || from.drop_front(d + 1) != to.drop_front(d + 1) || slice.getStrides()[d] != 1)
    return;
  OpBuilder builder(slice);
  TensorBuilder b(builder, slice.getLoc());
  Diagnostic steps(slice.getLoc(), DiagnosticSeverity::Remark);
  steps << "result " << returned.getOperandNumber();
  returned.set(computeRange(b, slice.getOperand(), {d},
                            {slice.getStartIndices()[d], slice.getLimitIndices()[d]}, steps));
  slice.getContext()->getDiagEngine().emit(std::move(steps));
}

} // namespace

LogicalResult pushSlices(ModuleOp module) {
  module.walk([](func::ReturnOp op) { llvm::for_each(op->getOpOperands(), pushSlice); });
  eraseDeadOps(module);
  return success();
}

LogicalResult listAxisRules(ModuleOp module) {
  for (RegisteredOperationName op : module.getContext()->getRegisteredOperations())
    if (llvm::is_contained<StringRef>({"stablehlo", "chlo"}, op.getDialectNamespace()) &&
        findRule(op))
      llvm::outs() << op.getStringRef()
                   << (op.hasTrait<OpTrait::Elementwise>() ? " elementwise\n" : " own\n");
  return success();
}

} // namespace faltung::graph
