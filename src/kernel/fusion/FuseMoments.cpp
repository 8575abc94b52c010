#include "kernel/fusion/FuseMoments.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

Value summandOf(ReduceOp reduce) {
  if (reduce.getNumResults() != 1 || reduce.getCombiners().front() != arith::AtomicRMWKind::addf)
    return nullptr;
  Value summand = reduce.getBody().front().getTerminator()->getOperand(0);
  return summand.getType().isF32() ? summand : nullptr;
}

/// Whether values in two regions with the same indices are always equal.
class Equivalence {
public:
  bool holds(Value a, Value b) {
    if (a == b)
      return true;
    auto [entry, isNew] = known.try_emplace({a, b}, false);
    if (!isNew)
      return entry->second;
    bool result = compare(a, b);
    return known[{a, b}] = result;
  }

private:
  bool compare(Value a, Value b) {
    if (isa<ShapedType>(a.getType()) || a.getType() != b.getType())
      return false;
    Operation *first = a.getDefiningOp();
    Operation *second = b.getDefiningOp();
    if (!first || !second)
      return !first && !second &&
             cast<BlockArgument>(a).getArgNumber() == cast<BlockArgument>(b).getArgNumber();
    if (isa<scf::IfOp>(first) && isa<scf::IfOp>(second)) {
      auto yielded = [](Value result, unsigned side) {
        return result.getDefiningOp()->getRegion(side).front().getTerminator()->getOperand(
            cast<OpResult>(result).getResultNumber());
      };
      return holds(first->getOperand(0), second->getOperand(0)) &&
             holds(yielded(a, 0), yielded(b, 0)) && holds(yielded(a, 1), yielded(b, 1));
    }
    return first->getName() == second->getName() && first->getNumRegions() == 0 &&
           first->getNumResults() == 1 &&
           first->getAttrDictionary() == second->getAttrDictionary() &&
           llvm::equal(first->getOperands(), second->getOperands(),
                       [&](Value x, Value y) { return holds(x, y); });
  }

  DenseMap<std::pair<Value, Value>, bool> known;
};

/// Whether the value is the same all along the reduction.
bool isPerResult(Value value, size_t rank) {
  return dependsOnlyOn(value, [&](Value leaf) {
    return isa<ShapedType>(leaf.getType()) || cast<BlockArgument>(leaf).getArgNumber() < rank;
  });
}

/// An earlier reduction like `squares` that sums `element`.
ReduceOp findSum(ReduceOp squares, Value element) {
  for (Operation *op = squares->getPrevNode(); op; op = op->getPrevNode()) {
    auto sum = dyn_cast<ReduceOp>(op);
    if (sum && summandOf(sum) && sum.getShape() == squares.getShape() &&
        sum.getExtents() == squares.getExtents() && Equivalence().holds(summandOf(sum), element))
      return sum;
  }
  return nullptr;
}

void takeInOnePass(ReduceOp sum, ReduceOp squares, Value center) {
  OpBuilder builder(sum);
  Type wide = builder.getF64Type();
  auto narrowType = cast<RankedTensorType>(sum.getType(0));
  Type wideType = narrowType.clone(wide);
  auto moments = ReduceOp::create(
      builder, sum.getLoc(), TypeRange{wideType, wideType},
      SmallVector(2, arith::AtomicRMWKind::addf), sum.getExtents(),
      [&](OpBuilder &b, Location loc, ValueRange indices) -> SmallVector<Value> {
        Value x = arith::ExtFOp::create(b, loc, wide, cloneRegion(b, sum.getBody(), indices)[0]);
        // The square is exact, so a multiply-add gives the same sum.
        return {x, arith::MulFOp::create(b, loc, x, x, arith::FastMathFlags::contract)};
      });
  auto replace = [&](ReduceOp old, ElementBuilder compute) {
    builder.setInsertionPoint(old);
    auto rounded = [&](OpBuilder &b, Location loc, ValueRange indices) -> Value {
      return arith::TruncFOp::create(b, loc, b.getF32Type(), compute(b, loc, indices));
    };
    old.replaceAllUsesWith(MapOp::create(builder, old.getLoc(), narrowType, rounded));
    old.erase();
  };
  auto count = static_cast<double>(productOf(sum.getExtents()));
  replace(squares, [&](OpBuilder &b, Location loc, ValueRange indices) -> Value {
    IRMapping mapping;
    mapping.map(squares.getBody().getArguments(), indices);
    Value m = arith::ExtFOp::create(b, loc, wide, cloneExpression(b, center, mapping));
    Value first = tensor::ExtractOp::create(b, loc, moments.getResult(0), indices);
    Value second = tensor::ExtractOp::create(b, loc, moments.getResult(1), indices);
    auto number = [&](double v) { return arith::ConstantOp::create(b, loc, b.getF64FloatAttr(v)); };
    Value slope = arith::SubFOp::create(b, loc, arith::MulFOp::create(b, loc, number(count), m),
                                        arith::AddFOp::create(b, loc, first, first));
    Value total = arith::AddFOp::create(b, loc, second, arith::MulFOp::create(b, loc, m, slope));
    return arith::MaximumFOp::create(b, loc, total, number(0));
  });
  replace(sum, [&](OpBuilder &b, Location loc, ValueRange indices) -> Value {
    return tensor::ExtractOp::create(b, loc, moments.getResult(0), indices);
  });
}

} // namespace

LogicalResult fuseMoments(ModuleOp module, const Policy &policy) {
  // A sum comes before its squares, so the reductions that this erases have been visited.
  for (ReduceOp squares : collectOps<ReduceOp>(module)) {
    Value summand = summandOf(squares);
    auto square = summand ? summand.getDefiningOp<arith::MulFOp>() : nullptr;
    auto centered = square && square.getLhs() == square.getRhs()
                        ? square.getLhs().getDefiningOp<arith::SubFOp>()
                        : nullptr;
    if (!centered || productOf(squares.getExtents()) < policy.fusion.minOnePassMoments ||
        !isPerResult(centered.getRhs(), squares.getShape().size()))
      continue;
    if (ReduceOp sum = findSum(squares, centered.getLhs()))
      takeInOnePass(sum, squares, centered.getRhs());
  }
  return success();
}

} // namespace faltung::kernel
