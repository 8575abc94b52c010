#include "kernel/ir/OpParts.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::kernel {

void addRegion(OpBuilder &builder, OperationState &state, size_t indices, TypeRange others,
               ElementsBuilder fill) {
  OpBuilder::InsertionGuard guard(builder);
  SmallVector<Type> types(indices, builder.getIndexType());
  llvm::append_range(types, others);
  Block *block = builder.createBlock(state.addRegion(), {}, types,
                                     SmallVector<Location>(types.size(), state.location));
  SmallVector<Value> values = fill(builder, state.location, block->getArguments());
  YieldOp::create(builder, state.location, values);
}

void addElementRegion(OpBuilder &builder, OperationState &state, size_t indices, TypeRange others,
                      ElementBuilder element) {
  addRegion(builder, state, indices, others, [&](OpBuilder &b, Location loc, ValueRange arguments) {
    return SmallVector<Value>{element(b, loc, arguments)};
  });
}

LogicalResult verifyInputs(Region &region, TypeRange others) {
  Operation *op = region.getParentOp();
  SmallVector<Type> expected(getIndexExtents(region).size(), IndexType::get(op->getContext()));
  llvm::append_range(expected, others);
  if (!llvm::equal(region.getArgumentTypes(), expected))
    return op->emitOpError() << "region " << region.getRegionNumber() << " must take (" << expected
                             << ")";
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(region, region, captures);
  for (Value capture : captures)
    if (!isa<RankedTensorType>(capture.getType()))
      return op->emitOpError() << "captures a value of type " << capture.getType()
                               << ", but a kernel takes only tensors";
  return success();
}

LogicalResult verifyRegion(Region &region, TypeRange others, TypeRange yielded) {
  if (failed(verifyInputs(region, others)))
    return failure();
  if (YieldOp yield = findYield(region); !yield || !llvm::equal(yield.getOperandTypes(), yielded))
    return region.getParentOp()->emitOpError()
           << "region " << region.getRegionNumber() << " must yield (" << yielded << ")";
  return success();
}

YieldOp findYield(Region &region) {
  return region.front().empty() ? nullptr : dyn_cast<YieldOp>(region.front().back());
}

SmallVector<Type> getElementTypes(TypeRange tensors) {
  return llvm::map_to_vector(tensors, [](Type type) { return getElementTypeOrSelf(type); });
}

LogicalResult verifyKinds(Operation *op, ArrayAttr kinds, TypeRange tensors) {
  constexpr StringLiteral ofFloats[] = {"addf", "mulf", "maximumf", "minimumf"};
  constexpr StringLiteral ofIntegers[] = {"addi", "muli", "maxs", "maxu", "mins",
                                          "minu", "andi", "ori",  "xori"};
  if (kinds.size() != tensors.size())
    return op->emitOpError() << "has " << kinds.size() << " kinds for " << tensors.size()
                             << " reductions";
  for (auto [name, type] :
       llvm::zip_equal(kinds.getAsValueRange<StringAttr>(), getElementTypes(tensors))) {
    ArrayRef<StringLiteral> known =
        isa<FloatType>(type) ? ArrayRef(ofFloats) : ArrayRef(ofIntegers);
    if (!llvm::is_contained(known, name))
      return op->emitOpError() << "cannot combine " << type << " by '" << name
                               << "'; the kinds for it are " << llvm::join(known, ", ");
  }
  return success();
}

SmallVector<arith::AtomicRMWKind> parseKinds(ArrayAttr kinds) {
  return llvm::map_to_vector(kinds.getAsValueRange<StringAttr>(),
                             [](StringRef name) { return *arith::symbolizeAtomicRMWKind(name); });
}

} // namespace faltung::kernel
