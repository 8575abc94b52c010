#include "kernel/ir/KernelOps.h"

#include "kernel/ir/OpParts.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

SmallVector<Type> asMemRefs(TypeRange tensors) {
  return llvm::map_to_vector(tensors, [](Type type) -> Type {
    return MemRefType::get(cast<ShapedType>(type).getShape(), getElementTypeOrSelf(type));
  });
}

} // namespace

bool isKernelOp(Operation *op) {
  return isa<MapOp, ReduceOp, ConvOp, PackFilterOp, AttentionOp, UpdateOp>(op);
}

OperandRange getOverwrittenOperands(Operation *op) {
  if (auto update = dyn_cast<UpdateOp>(op))
    return update.getInits();
  auto conv = dyn_cast<ConvOp>(op);
  return op->getOperands().take_front(conv && conv.getDestination() ? 1 : 0);
}

int64_t getStorageBytes(Type elementType) {
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

SmallVector<int64_t> getIndexExtents(Region &region) {
  Operation *op = region.getParentOp();
  if (auto map = dyn_cast<MapOp>(op))
    return llvm::to_vector(map.getType().getShape());
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    SmallVector<int64_t> extents(reduce.getShape());
    llvm::append_range(extents, reduce.getExtents());
    return extents;
  }
  if (auto pack = dyn_cast<PackFilterOp>(op))
    return pack.getGeometry().getFilterExtents();
  if (auto attention = dyn_cast<AttentionOp>(op)) {
    ArrayRef<int64_t> shape = attention.getType().getShape();
    return {shape[0], shape[1], attention.getKeys().getType().getDimSize(1)};
  }
  if (auto update = dyn_cast<UpdateOp>(op))
    return llvm::to_vector(update.getGrid());
  auto conv = cast<ConvOp>(op);
  if (&region == &conv.getStart())
    return {};
  if (&region == &conv.getInput())
    return conv.getGeometry().getInputExtents();
  return &region == &conv.getFilter() ? conv.getGeometry().getFilterExtents()
                                      : conv.getGeometry().getOutputExtents();
}

void MapOp::build(OpBuilder &builder, OperationState &state, RankedTensorType type,
                  ElementBuilder element) {
  state.addTypes(type);
  addElementRegion(builder, state, type.getRank(), {}, element);
}

LogicalResult MapOp::verify() { return verifyRegion(getBody(), {}, getType().getElementType()); }

void ReduceOp::build(OpBuilder &builder, OperationState &state, TypeRange types,
                     ArrayRef<arith::AtomicRMWKind> kinds, ArrayRef<int64_t> extents,
                     ElementsBuilder elements) {
  state.addTypes(types);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kinds =
      builder.getStrArrayAttr(llvm::map_to_vector(kinds, arith::stringifyAtomicRMWKind));
  properties.extents = builder.getDenseI64ArrayAttr(extents);
  addRegion(builder, state, cast<ShapedType>(types.front()).getRank() + extents.size(), {},
            elements);
}

SmallVector<arith::AtomicRMWKind> ReduceOp::getCombiners() { return parseKinds(getKinds()); }

ArrayRef<int64_t> ReduceOp::getShape() { return cast<ShapedType>(getType(0)).getShape(); }

LogicalResult ReduceOp::verify() {
  if (getNumResults() == 0)
    return emitOpError("needs a result");
  if (failed(verifyCompatibleShapes(getResultTypes())))
    return emitOpError("has results of different shapes");
  return success(succeeded(verifyKinds(*this, getKinds(), getResultTypes())) &&
                 succeeded(verifyRegion(getBody(), {}, getElementTypes(getResultTypes()))));
}

void AttentionOp::build(OpBuilder &builder, OperationState &state, RankedTensorType type,
                        Value queries, Value keys, Value values, bool zeroesMaskedRows,
                        ElementBuilder score) {
  state.addOperands({queries, keys, values});
  state.addTypes(type);
  if (zeroesMaskedRows)
    state.getOrAddProperties<Properties>().zeroes_masked_rows = builder.getUnitAttr();
  addElementRegion(builder, state, type.getRank(), type.getElementType(), score);
}

LogicalResult AttentionOp::verify() {
  ArrayRef<int64_t> result = getType().getShape(), keys = getKeys().getType().getShape();
  if (getQueries().getType() != getType().clone({keys[0], result[1], keys[2]}) ||
      getValues().getType() != getType().clone({result[0], keys[1], result[2]}) ||
      keys[0] != result[0])
    return emitOpError("has queries, keys, values and a result that do not fit together");
  if (llvm::is_contained(result, 0) || llvm::is_contained(keys, 0))
    return emitOpError("has an empty tensor");
  Type score = Float32Type::get(getContext());
  return verifyRegion(getScore(), score, score);
}

void UpdateOp::build(OpBuilder &builder, OperationState &state, ValueRange inits,
                     ArrayRef<int64_t> grid, UpdateBuilder update) {
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  state.getOrAddProperties<Properties>().grid = builder.getDenseI64ArrayAttr(grid);
  addRegion(builder, state, grid.size(), asMemRefs(inits.getTypes()),
            [&](OpBuilder &b, Location loc, ValueRange arguments) {
              update(b, loc, arguments.take_front(grid.size()), arguments.drop_front(grid.size()));
              return SmallVector<Value>();
            });
}

LogicalResult UpdateOp::verify() {
  if (!llvm::equal(getInits().getTypes(), getResultTypes()))
    return emitOpError("must have the types of its inits");
  return verifyRegion(getBody(), asMemRefs(getResultTypes()), {});
}

LogicalResult ViewOp::verify() {
  auto bytes = [](ShapedType type) {
    return type.getNumElements() * getStorageBytes(type.getElementType());
  };
  if (bytes(getSource().getType()) != bytes(getType()))
    return emitOpError("changes the size in bytes");
  return success();
}

} // namespace faltung::kernel
