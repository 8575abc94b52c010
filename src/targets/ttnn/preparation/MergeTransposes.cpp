#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/ShapeOps.h"
#include "targets/ttnn/preparation/Preparation.h"
#include "targets/ttnn/preparation/Regrouping.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {

static void merge(TransposeOp first, ReshapeOp reshape, TransposeOp second) {
  std::optional<Regrouping> regrouping = Regrouping::of(shapeOf(first), shapeOf(reshape));
  if (!regrouping)
    return;
  // The factors, in the order in which they lie before the first and after the second transpose.
  ArrayRef<Regrouping::Factor> factors = regrouping->factors;
  Shape before = axesBetween(0, std::ssize(factors)), after = before;
  llvm::sort(before, [&](int64_t a, int64_t b) {
    return std::pair(first.getPermutation()[factors[a].fromAxis], a) <
           std::pair(first.getPermutation()[factors[b].fromAxis], b);
  });
  llvm::sort(after, [&](int64_t a, int64_t b) {
    return std::pair(llvm::find(second.getPermutation(), factors[a].toAxis), a) <
           std::pair(llvm::find(second.getPermutation(), factors[b].toAxis), b);
  });
  auto split = llvm::map_to_vector(before, [&](int64_t factor) { return factors[factor].size; });
  auto order = llvm::map_to_vector(after, [&](int64_t factor) -> int64_t {
    return llvm::find(before, factor) - before.begin();
  });

  OpBuilder builder(second);
  TensorBuilder b(builder, second.getLoc());
  second.getResult().replaceAllUsesWith(
      b.reshape(b.transpose(b.reshape(first.getOperand(), split), order), shapeOf(second)));
  second.erase();
  reshape.erase();
  first.erase();
}

LogicalResult mergeTransposes(ModuleOp module) {
  module.walk([](TransposeOp second) {
    auto reshape = second.getOperand().getDefiningOp<ReshapeOp>();
    if (!reshape || !reshape->hasOneUse() || !hasStaticShapes(reshape) || !hasStaticShapes(second))
      return;
    // An earlier merge ends in a reshape of its own.
    if (auto inner = reshape.getOperand().getDefiningOp<ReshapeOp>();
        inner && inner->hasOneUse() && hasStaticShapes(inner)) {
      reshape->setOperand(0, inner.getOperand());
      inner.erase();
    }
    auto first = reshape.getOperand().getDefiningOp<TransposeOp>();
    if (first && first->hasOneUse() && hasStaticShapes(first))
      merge(first, reshape, second);
  });
  return success();
}

} // namespace faltung::ttnn
