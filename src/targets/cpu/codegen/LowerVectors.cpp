#include "targets/cpu/codegen/LowerVectors.h"

#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Compares lanes as i32, to fill whole registers. Clamping first keeps 64-bit bounds right.
LogicalResult lowerMask(vector::CreateMaskOp op, PatternRewriter &rewriter) {
  if (op.getType().getRank() != 1)
    return failure();
  Location loc = op.getLoc();
  int64_t lanes = op.getType().getNumElements();
  Value bound = op.getOperand(0);
  bound = arith::MaxSIOp::create(rewriter, loc, bound,
                                 arith::ConstantIndexOp::create(rewriter, loc, 0));
  bound = arith::MinSIOp::create(rewriter, loc, bound,
                                 arith::ConstantIndexOp::create(rewriter, loc, lanes));
  bound = arith::IndexCastOp::create(rewriter, loc, rewriter.getI32Type(), bound);
  Value numbers = arith::ConstantOp::create(
      rewriter, loc, rewriter.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(lanes))));
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(
      op, arith::CmpIPredicate::slt, numbers,
      vector::BroadcastOp::create(rewriter, loc, numbers.getType(), bound));
  return success();
}

/// The first of a row of additions whose values go nowhere else. A fused one is left out, since its
/// product may underflow to -0.
arith::AddFOp findFirstAddition(Value sum) {
  arith::AddFOp first;
  for (auto add = sum.getDefiningOp<arith::AddFOp>();
       add && add->hasOneUse() && add.getFastmath() == arith::FastMathFlags::none;
       add = add.getLhs().getDefiningOp<arith::AddFOp>())
    first = add;
  return first;
}

/// On x86 the general maximum takes three instructions, for NaN and the sign of zero. A ReLU needs
/// two, or one if its operand is never -0. A sum is not unless all its terms are, so adding +0 to
/// the first will do, and that is mostly a bias which many vectors share.
LogicalResult lowerRelu(arith::MaximumFOp op, PatternRewriter &rewriter) {
  Value value = op.getLhs(), zero = op.getRhs();
  if (!isa<VectorType>(op.getType()) || !matchPattern(zero, m_PosZeroFloat()))
    return failure();
  Location loc = op.getLoc();
  arith::AddFOp add = findFirstAddition(value);
  if (!add) {
    Value isKept = arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::UGT, value, zero);
    rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isKept, value, zero);
    return success();
  }
  Value isNegative = arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::OLT, value, zero);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isNegative, zero, value);
  rewriter.setInsertionPoint(add);
  Value term = arith::AddFOp::create(
      rewriter, add.getLoc(), add.getRhs(),
      arith::ConstantOp::create(rewriter, add.getLoc(), rewriter.getZeroAttr(add.getType())));
  rewriter.modifyOpInPlace(add, [&] { add.getRhsMutable().assign(term); });
  return success();
}

/// Loads lane by lane. LLVM would do that too, but from a vector of addresses, and too late to move
/// the offsets out of a loop in which only the base changes.
LogicalResult lowerGather(vector::GatherOp op, PatternRewriter &rewriter) {
  if (op.getType().getRank() != 1 || op.getOffsets().size() != 1 ||
      !matchPattern(op.getMask(), m_One()))
    return failure();
  Location loc = op.getLoc();
  SmallVector<Value> elements;
  for (Value offset : vector::ToElementsOp::create(rewriter, loc, op.getIndices()).getResults()) {
    if (!offset.getType().isIndex())
      offset = arith::IndexCastOp::create(rewriter, loc, rewriter.getIndexType(), offset);
    Value address = arith::AddIOp::create(rewriter, loc, op.getOffsets().front(), offset);
    elements.push_back(memref::LoadOp::create(rewriter, loc, op.getBase(), address));
  }
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, op.getType(), elements);
  return success();
}

} // namespace

void lowerVectors(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  patterns.add(lowerMask);
  patterns.add(lowerRelu);
  // From AVX-512 on, a gather is one fast instruction.
  if (FailureOr<CpuDescription> cpu = getTargetCpu(root); succeeded(cpu) && cpu->vectorBytes < 64)
    patterns.add(lowerGather);
  populateAffineToStdConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorFromElementsUnrollPatterns(patterns);
  vector::populateVectorGatherLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerParallel);
  vector::populateVectorRankReducingFMAPattern(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorToElementsUnrollPatterns(patterns);
  vector::populateVectorTransposeLoweringPatterns(patterns,
                                                  vector::VectorTransposeLowering::Shuffle16x16);
  // Whatever is left over is reported by the conversion that follows.
  (void)applyPatternsGreedily(
      root, std::move(patterns),
      GreedyRewriteConfig().setUseTopDownTraversal().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

} // namespace faltung::cpu
