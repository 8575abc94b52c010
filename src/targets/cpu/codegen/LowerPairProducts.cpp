#include "targets/cpu/codegen/LowerPairProducts.h"

#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int64_t instructionLanes = 16;

Value callInstruction(ImplicitLocOpBuilder &builder, tile::MacPairsOp op) {
  auto type = VectorType::get(2 * instructionLanes, builder.getBF16Type());
  SmallVector<Value> operands = {op.getAccumulator()};
  // Only the last factor can be broadcast from memory.
  for (Value pairs : {op.getRhs(), op.getLhs()})
    operands.push_back(LLVM::BitcastOp::create(builder, type, pairs));
  return LLVM::CallIntrinsicOp::create(builder, op.getType(), builder.getStringAttr(pairIntrinsic),
                                       operands)
      .getResult(0);
}

template <typename Op>
Value addHalves(ImplicitLocOpBuilder &builder, tile::MacPairsOp op, int32_t operand, Value sum) {
  Value constant =
      arith::ConstantOp::create(builder, DenseElementsAttr::get(op.getLhs().getType(), operand));
  auto widen = [&](Value pairs) {
    return arith::BitcastOp::create(builder, op.getType(), Op::create(builder, pairs, constant));
  };
  Value left = widen(op.getLhs()), right = widen(op.getRhs());
  return vector::FMAOp::create(builder, left, right, sum);
}

/// In the instruction's order.
Value multiplyWidened(ImplicitLocOpBuilder &builder, tile::MacPairsOp op) {
  Value sum = addHalves<arith::AndIOp>(builder, op, ~0xffff, op.getAccumulator());
  return addHalves<arith::ShLIOp>(builder, op, 16, sum);
}

} // namespace

LogicalResult lowerPairProducts(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  module.walk([&](tile::MacPairsOp op) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    bool isOneInstruction = op.getMayFlush() && cpu->hasQuickPairProducts &&
                            op.getType().getShape() == ArrayRef(instructionLanes);
    op.replaceAllUsesWith(isOneInstruction ? callInstruction(builder, op)
                                           : multiplyWidened(builder, op));
    op.erase();
  });
  return success();
}

} // namespace faltung::cpu
