#include "targets/cpu/tile/PartConversion.h"

#include "targets/cpu/tile/Joins.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::tile {
namespace {

/// Handles whatever has no pattern of its own.
class GeneralPattern : public ConversionPattern {
public:
  GeneralPattern(MLIRContext *context, const Partition &partition,
                 const DenseMap<OpOperand *, Value> &joinTargets, DenseSet<Operation *> &pending)
      : ConversionPattern(MatchAnyOpTypeTag(), /*benefit=*/1, context), partition(partition),
        joinTargets(joinTargets), pending(pending) {}

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<ValueRange> current,
                                Rewriter &rewriter) const override {
    pending.erase(op);
    if (isElementwise(op) && partition.isSplit(op->getResult(0))) {
      repeatForEachPart(op, current, rewriter);
      return success();
    }
    SmallVector<SmallVector<Value>> operands = convertOperands(op, current, rewriter);
    if (isStructuredControlFlow(op)) {
      rebuild(op, flatten(operands), rewriter);
      return success();
    }
    rewriter.modifyOpInPlace(op, [&] { setOperands(op, operands); });
    convertBlocks(op, rewriter);
    return success();
  }

private:
  static SmallVector<Value> flatten(ArrayRef<SmallVector<Value>> lists) {
    SmallVector<Value> values;
    for (ArrayRef<Value> list : lists)
      llvm::append_range(values, list);
    return values;
  }

  SmallVector<Type> getTypes(Value value) const {
    return partition.isSplit(value) ? partition.getPartTypes(value)
                                    : SmallVector<Type>{value.getType()};
  }

  void repeatForEachPart(Operation *op, ArrayRef<ValueRange> current, Rewriter &rewriter) const {
    Value result = op->getResult(0);
    SmallVector<Type> types = partition.getPartTypes(result);
    SmallVector<SmallVector<Value>> operands;
    for (auto [original, values] : llvm::zip_equal(op->getOperands(), current))
      operands.push_back(isa<VectorType, TileType>(original.getType())
                             ? partition.getParts(rewriter, op->getLoc(), original, values, result)
                             : SmallVector<Value>(types.size(), values.front()));
    SmallVector<Value> parts;
    for (auto [index, type] : llvm::enumerate(types)) {
      OperationState state(op->getLoc(), op->getName());
      for (ArrayRef<Value> operand : operands)
        state.addOperands(operand[index]);
      state.addTypes(type);
      state.addAttributes(op->getAttrs());
      parts.push_back(rewriter.create(state)->getResult(0));
    }
    rewriter.replaceOpWithMultiple(op, {parts});
  }

  /// Parts where an operand flows into a split value, and the whole elsewhere.
  SmallVector<SmallVector<Value>> convertOperands(Operation *op, ArrayRef<ValueRange> current,
                                                  OpBuilder &builder) const {
    SmallVector<SmallVector<Value>> operands;
    for (auto [operand, values] : llvm::zip_equal(op->getOpOperands(), current)) {
      if (Value target = joinTargets.lookup(&operand))
        operands.push_back(
            partition.getParts(builder, op->getLoc(), operand.get(), values, target));
      else
        operands.push_back({partition.getWhole(builder, op->getLoc(), operand.get(), values)});
    }
    return operands;
  }

  static void setOperands(Operation *op, ArrayRef<SmallVector<Value>> operands) {
    auto branch = dyn_cast<BranchOpInterface>(op);
    if (!branch)
      return op->setOperands(flatten(operands));
    // Going through the successors keeps the sizes of operand groups right. Last first, so that
    // the positions of the others hold.
    for (auto [operand, values] : llvm::zip_equal(op->getOpOperands(), operands))
      operand.set(values.front());
    for (unsigned index : llvm::reverse(llvm::seq(op->getNumSuccessors()))) {
      MutableOperandRange group = branch.getSuccessorOperands(index).getMutableForwardedOperands();
      if (!group.empty())
        group.assign(flatten(operands.slice(group[0].getOperandNumber(), group.size())));
    }
  }

  void rebuild(Operation *op, ValueRange operands, Rewriter &rewriter) const {
    OperationState state(op->getLoc(), op->getName(), operands, {}, op->getAttrs());
    for (Value result : op->getResults())
      state.addTypes(getTypes(result));
    for (unsigned index = 0; index < op->getNumRegions(); ++index)
      state.addRegion();
    Operation *rebuilt = rewriter.create(state);
    for (auto [from, to] : llvm::zip_equal(op->getRegions(), rebuilt->getRegions()))
      rewriter.inlineRegionBefore(from, to, to.end());
    convertBlocks(rebuilt, rewriter);

    SmallVector<ValueRange> replacements;
    ValueRange rest = rebuilt->getResults();
    for (Value result : op->getResults()) {
      replacements.push_back(rest.take_front(getTypes(result).size()));
      rest = rest.drop_front(replacements.back().size());
    }
    rewriter.replaceOpWithMultiple(op, replacements);
  }

  void convertBlocks(Operation *op, Rewriter &rewriter) const {
    for (Region &region : op->getRegions()) {
      for (Block &block : llvm::make_early_inc_range(region)) {
        if (llvm::none_of(block.getArguments(), [&](Value v) { return partition.isSplit(v); }))
          continue;
        TypeConverter::SignatureConversion signature(block.getNumArguments());
        for (BlockArgument argument : block.getArguments())
          signature.addInputs(argument.getArgNumber(), getTypes(argument));
        rewriter.applySignatureConversion(&block, signature);
      }
    }
  }

  const Partition &partition;
  const DenseMap<OpOperand *, Value> &joinTargets;
  DenseSet<Operation *> &pending;
};

} // namespace

bool isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         op->getNumRegions() == 0;
}

LogicalResult convertToParts(Operation *root, const Partition &partition,
                             RewritePatternSet patterns) {
  DenseMap<OpOperand *, Value> joinTargets;
  DenseSet<Operation *> pending;
  auto isSplit = [&](Value value) { return partition.isSplit(value); };
  root->walk([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), isSplit) || llvm::any_of(op->getResults(), isSplit))
      pending.insert(op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (llvm::any_of(block.getArguments(), isSplit))
          pending.insert(op);
    for (const Join &join : getJoins(op)) {
      if (isSplit(join.targets.front())) {
        joinTargets[join.source] = join.targets.front();
        pending.insert(op);
      }
    }
  });
  if (pending.empty())
    return success();

  MLIRContext *context = root->getContext();
  patterns.add<GeneralPattern>(context, partition, joinTargets, pending);
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([&](Operation *op) { return !pending.contains(op); });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(root, target, std::move(patterns), config)))
    return failure();

  // Constants and broadcasts are made anew in the shape of each part, which strands the originals.
  root->walk([](Operation *op) {
    if (isa<arith::ConstantOp, vector::BroadcastOp>(op) && op->use_empty())
      op->erase();
  });
  return success();
}

} // namespace faltung::tile
