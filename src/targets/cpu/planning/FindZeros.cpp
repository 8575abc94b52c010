#include "targets/cpu/planning/FindZeros.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Bounds the work on long chains and on graphs that branch and join.
constexpr int64_t mostVisits = 64;

Value yieldOf(Region &region, size_t number = 0) {
  return region.front().getTerminator()->getOperand(number);
}

bool isZero(Value value) { return matchPattern(value, m_AnyZeroFloat()); }

/// Follows a scalar, or the elements of a tensor, back to where they were made.
class ZeroFinder {
public:
  bool isRectified(Value value) {
    if (!value.getDefiningOp() || ++visits > mostVisits)
      return false;
    auto follow = [&](Value source) { return isRectified(source); };
    size_t number = cast<OpResult>(value).getResultNumber();
    return TypeSwitch<Operation *, bool>(value.getDefiningOp())
        .Case<arith::MaximumFOp, arith::MaxNumFOp>(
            [](Operation *op) { return llvm::any_of(op->getOperands(), isZero); })
        // An upper limit, a gate or a scale.
        .Case<arith::MinimumFOp, arith::MinNumFOp, arith::MulFOp>(
            [&](Operation *op) { return llvm::any_of(op->getOperands(), follow); })
        .Case<arith::DivFOp, arith::ExtFOp, arith::TruncFOp, tensor::ExtractOp, ViewOp>(
            [&](Operation *op) { return follow(op->getOperand(0)); })
        .Case([&](arith::SelectOp op) { return isChoice(op.getTrueValue(), op.getFalseValue()); })
        .Case([&](scf::IfOp op) {
          return isChoice(yieldOf(op.getThenRegion(), number), yieldOf(op.getElseRegion(), number));
        })
        .Case([&](MapOp op) { return follow(yieldOf(op.getBody())); })
        .Case([&](ConvOp op) { return number == 0 && follow(yieldOf(op.getOutput())); })
        .Default(false);
  }

private:
  /// Padding or a concatenation.
  bool isChoice(Value one, Value other) {
    return (isZero(one) || isRectified(one)) && (isZero(other) || isRectified(other));
  }

  int64_t visits = 0;
};

} // namespace

bool hasRectifiedInput(ConvOp conv) { return ZeroFinder().isRectified(yieldOf(conv.getInput())); }

} // namespace faltung::cpu
