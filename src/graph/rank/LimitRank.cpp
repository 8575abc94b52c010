#include "graph/rank/LimitRank.h"

#include "graph/FoldEmpty.h"
#include "graph/InlineCalls.h"
#include "graph/Lookups.h"
#include "graph/rank/Limiter.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool exceeds(Type type, int64_t maxRank) {
  if (auto tuple = dyn_cast<TupleType>(type))
    return llvm::any_of(tuple.getTypes(), [&](Type part) { return exceeds(part, maxRank); });
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() > maxRank;
}

/// The first of an op's types that has too many axes, or null.
Type findExcess(Operation *op, int64_t maxRank) {
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (exceeds(type, maxRank))
      return type;
  return {};
}

/// What an op gives that has an empty operand or result. Null if that is not known.
Value foldEmpty(TensorBuilder &b, Operation *op, unsigned index, int64_t maxRank) {
  RankedTensorType type = tensorTypeOf(op->getResult(index));
  if (!isa<IntegerType, FloatType, ComplexType>(type.getElementType()))
    return {};
  if (type.getNumElements() == 0)
    return b.full(0, rank::mergeLeading(type.getShape(), maxRank), type.getElementType());
  return foldEmptyOperand(b, op->getResult(index));
}

/// The same result from ops that the limiter has rules for, or null.
Value respell(TensorBuilder &b, Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op); gather && !Take::of(gather))
    return flattenGather(b, gather);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return flattenScatter(b, scatter);
  if (auto slice = dyn_cast<DynamicSliceOp>(op))
    return sliceAxisByAxis(b, slice);
  if (auto update = dyn_cast<DynamicUpdateSliceOp>(op))
    return updateAxisByAxis(b, update);
  return {};
}

void prepare(TensorBuilder &b, Operation *op, int64_t maxRank) {
  if (op->getNumResults() == 0 || !hasStaticShapes(op) || isa<WhileOp, IfOp, CaseOp>(op) ||
      !isMemoryEffectFree(op))
    return;
  b.builder.setInsertionPoint(op);
  b.loc = op->getLoc();
  for (OpResult result : op->getResults()) {
    Value other;
    if (!rank::hasElements(op))
      other = foldEmpty(b, op, result.getResultNumber(), maxRank);
    else if (op->getNumResults() == 1 && findExcess(op, maxRank))
      other = respell(b, op);
    // The builder would fold this reshape into its constant.
    if (other && other.getType() != result.getType())
      other = ReshapeOp::create(b.builder, b.loc, result.getType(), other);
    if (other)
      result.replaceAllUsesWith(other);
  }
  if (op->use_empty())
    op->erase();
}

} // namespace

void limitRank(ModuleOp module, const RankLimit &limit) {
  OpBuilder builder(module.getContext());
  TensorBuilder b(builder, module.getLoc());
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.getBody().hasOneBlock())
      continue;
    function.walk([&](Operation *op) { prepare(b, op, limit.maxRank); });
    eraseDeadOps(function);
    rank::Limiter(b, limit, function).run();
    eraseDeadOps(function);
  }
}

LogicalResult checkRank(ModuleOp module, int64_t maxRank) {
  bool allFit = true;
  module.walk([&](Operation *op) {
    Type type = findExcess(op, maxRank);
    // A reshape between two high ranks stands at the signature, or beside an op that is reported.
    if (!type || isa<func::ReturnOp, ReturnOp, ReshapeOp>(op) ||
        (isa<ConstantOp>(op) && llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>)))
      return;
    allFit = false;
    emitError(op->getLoc()) << op->getName().stripDialect() << ": " << describe(type)
                            << " has more than the profile's " << maxRank << " axes, and "
                            << (hasStaticShapes(op)
                                    ? "this op cannot be rewritten to fewer; reshape its operands"
                                    : "only tensors of static shapes can be rewritten to fewer; "
                                      "give the shapes of the arguments, as with --shape");
  });
  return success(allFit);
}

} // namespace faltung::graph
