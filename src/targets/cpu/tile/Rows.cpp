#include "targets/cpu/tile/Rows.h"

#include "targets/cpu/tile/Joins.h"
#include "targets/cpu/tile/SplitAnalysis.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace faltung::tile {

Rows::Rows(Operation *root, bool hasMaskedMemoryOps)
    : columnStrides(root), hasMaskedMemoryOps(hasMaskedMemoryOps) {
  auto addMatrices = [&](ValueRange values) {
    for (Value value : values)
      if (isMatrix(value.getType()))
        split.insert(value);
  };
  root->walk([&](Operation *op) {
    for (const Join &join : getJoins(op))
      addMatrices(join.targets);
    if (isa_and_present<TileDialect>(op->getDialect()) || isElementwise(op) ||
        isa<vector::BroadcastOp, vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp>(op))
      addMatrices(op->getResults());
  });
}

VectorType Rows::getRowType(Type matrix) {
  if (auto tile = dyn_cast<TileType>(matrix))
    return VectorType::get(tile.getColumns(), tile.getElementType());
  return VectorType::Builder(cast<VectorType>(matrix)).dropDim(0);
}

SmallVector<Type> Rows::getPartTypes(Value original) const {
  int64_t rows = getShape(original.getType()).rows;
  auto tile = dyn_cast<TileType>(original.getType());
  if (!tile)
    return SmallVector<Type>(rows, getRowType(original.getType()));
  SmallVector<Type> types(3 + rows, IndexType::get(tile.getContext()));
  types.front() = MemRefType::get(ShapedType::kDynamic, tile.getElementType());
  return types;
}

SmallVector<Value> Rows::getParts(OpBuilder &builder, Location loc, Value original,
                                  ValueRange current, Value /*like*/) const {
  if (isSplit(original)) {
    SmallVector<Value> parts = current;
    // Tiles of buffers of different sizes can meet.
    if (isa<TileType>(original.getType()))
      if (Type any = getPartTypes(original).front(); any != parts.front().getType())
        parts.front() = memref::CastOp::create(builder, loc, any, parts.front());
    return parts;
  }
  int64_t count = getShape(original.getType()).rows;
  if (SplatElementsAttr splat; matchPattern(original, m_Constant(&splat))) {
    TypedAttr row = splat.resizeSplat(getRowType(original.getType()));
    return SmallVector<Value>(count, arith::ConstantOp::create(builder, loc, row));
  }
  SmallVector<Value> rows;
  for (int64_t row = 0; row < count; ++row)
    rows.push_back(vector::ExtractOp::create(builder, loc, current.front(), row));
  return rows;
}

Value Rows::join(OpBuilder &builder, Location loc, Value original, ValueRange current) const {
  if (current.size() == 1)
    return vector::ShapeCastOp::create(builder, loc, original.getType(), current.front());
  Value whole = arith::ConstantOp::create(builder, loc, builder.getZeroAttr(original.getType()));
  for (auto [index, row] : llvm::enumerate(current))
    whole = vector::InsertOp::create(builder, loc, row, whole, static_cast<int64_t>(index));
  return whole;
}

} // namespace faltung::tile
