#include "graph/shapes/FindDifference.h"

#include "graph/Simplify.h"
#include "graph/SpecializeShapes.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/CallOps.h"
#include "stablehlo/ops/ShapeOps.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Operation *firstReader(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() && !op->use_empty() ? *op->user_begin() : op;
}

/// A copy of a function for the arguments of `sample`, in the one form that a general function and
/// a sample have in common. `function` is null if it does not suit them.
struct NormalForm {
  NormalForm(func::FuncOp original, func::FuncOp sample)
      : module(original->getParentOfType<ModuleOp>().clone()) {
    auto copy = cast<func::FuncOp>(module->getBody()->front());
    // Specializing also folds small integers, so a sample goes through it too.
    module.get()->setAttr("jax.uses_shape_polymorphism", BoolAttr::get(copy.getContext(), true));
    copy.walk([](CustomCallOp call) {
      if (call.getCallTargetName() == "shape_assertion" && call.use_empty())
        call.erase();
    });
    ScopedDiagnosticHandler silence(copy.getContext(), [](Diagnostic &) {});
    for (BlockArgument argument : sample.getArguments())
      if (shapeOf(argument) != shapeOf(copy.getArgument(argument.getArgNumber())) &&
          failed(setArgumentShape(copy, argument.getArgNumber(), shapeOf(argument))))
        return;
    if (failed(specializeShapes(*module)))
      return;
    module->walk(squeeze);
    simplifyMovement(*module);
    function = cast<func::FuncOp>(module->getBody()->front());
  }

  /// PyTorch's `einsum` puts an axis in another place when it has one element.
  static void squeeze(TransposeOp op) {
    IRRewriter rewriter(op);
    TensorBuilder b(rewriter, op.getLoc());
    Shape squeezed, places, permutation;
    for (int64_t size : shapeOf(op.getOperand())) {
      places.push_back(size == 1 ? -1 : std::ssize(squeezed));
      if (size != 1)
        squeezed.push_back(size);
    }
    for (int64_t axis : op.getPermutation())
      if (places[axis] >= 0)
        permutation.push_back(places[axis]);
    Value moved = b.transpose(b.reshape(op.getOperand(), squeezed), permutation);
    rewriter.replaceOp(op, b.reshape(moved, shapeOf(op)));
  }

  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
};

/// Goes back from two ops that differ to where their operands' shapes part.
Operation *causeOf(Operation *left, Operation *right) {
  while (left && right && left->getName() == right->getName()) {
    auto [one, other] = std::mismatch(left->operand_begin(), left->operand_end(),
                                      right->operand_begin(), right->operand_end(),
                                      [](Value x, Value y) { return x.getType() == y.getType(); });
    if (one == left->operand_end() || other == right->operand_end() ||
        (isa<BlockArgument>(*one) && isa<BlockArgument>(*other)))
      break;
    std::tie(left, right) = std::pair((*one).getDefiningOp(), (*other).getDefiningOp());
  }
  return left ? left : right;
}

/// An op whose counterpart differs, going back from the results. So it does not matter in
/// which order ops stand, nor how often.
Operation *compareFromResults(func::FuncOp one, func::FuncOp other) {
  DenseSet<std::pair<Value, Value>> met;
  for (auto pair : llvm::zip_equal(one.getArguments(), other.getArguments()))
    met.insert({std::get<0>(pair), std::get<1>(pair)});
  SmallVector<std::pair<Operation *, Operation *>> pending = {
      {one.front().getTerminator(), other.front().getTerminator()}};
  auto meet = [&](Value left, Value right) { met.insert({left, right}); };
  auto follow = [&](Value left, Value right) {
    if (!met.insert({left, right}).second)
      return success();
    if (DenseElementsAttr splat = splatOf(left))
      return success(splat == splatOf(right));
    auto leftResult = dyn_cast<OpResult>(left), rightResult = dyn_cast<OpResult>(right);
    if (!leftResult || !rightResult ||
        leftResult.getResultNumber() != rightResult.getResultNumber())
      return failure();
    pending.emplace_back(leftResult.getOwner(), rightResult.getOwner());
    return success();
  };
  while (!pending.empty())
    if (auto [left, right] = pending.pop_back_val(); !OperationEquivalence::isEquivalentTo(
            left, right, follow, meet, OperationEquivalence::IgnoreLocations))
      return causeOf(left, right);
  return nullptr;
}

/// The first op of `one` that `other` does not have in that place.
Operation *firstOtherOp(func::FuncOp one, func::FuncOp other) {
  for (auto [op, counterpart] : llvm::zip(one.front(), other.front()))
    if (op.getName() != counterpart.getName())
      return op.getLoc() == UnknownLoc::get(op.getContext()) ? &counterpart : &op;
  return one.front().getTerminator();
}

} // namespace

Culprit::Culprit(Operation *op)
    : location(firstReader(op)->getLoc()), name(firstReader(op)->getName()) {}

std::optional<Culprit> findDifference(func::FuncOp general, func::FuncOp sample,
                                      func::FuncOp origin) {
  NormalForm got(general, sample), wanted(sample, sample);
  Operation *op = got.function && wanted.function
                      ? compareFromResults(got.function, wanted.function)
                      : firstOtherOp(sample, origin);
  return op ? std::optional(Culprit(op)) : std::nullopt;
}

} // namespace faltung::graph
