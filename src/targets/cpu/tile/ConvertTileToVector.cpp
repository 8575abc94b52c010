#include "targets/cpu/tile/ConvertTileToVector.h"

#include "targets/cpu/tile/Offsets.h"
#include "targets/cpu/tile/RowAccess.h"
#include "targets/cpu/tile/Rows.h"
#include "targets/cpu/tile/TileDecompose.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::tile {
namespace {

Value getIndex(OpBuilder &builder, Location loc, int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

/// Returns the matrix as a flat buffer, and its row stride.
std::pair<Value, Value> flattenMatrix(OpBuilder &builder, Location loc, Value matrix) {
  Value rows = builder.createOrFold<memref::DimOp>(loc, matrix, 0);
  Value columns = builder.createOrFold<memref::DimOp>(loc, matrix, 1);
  OpFoldResult size = getAsOpFoldResult(scaleOffset(builder, loc, rows, columns));
  auto type = MemRefType::get(getConstantIntValue(size).value_or(ShapedType::kDynamic),
                              getElementTypeOrSelf(matrix));
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
  return {memref::ReinterpretCastOp::create(builder, loc, type, matrix, zero, size, one), columns};
}

void lowerCreate(CreateOp op, Adaptor<CreateOp> adaptor, Rewriter &rewriter, const Rows &) {
  Location loc = op.getLoc();
  Value buffer = adaptor.getSource().front(), offset = adaptor.getIndices()[0].front();
  Value rowStride, columnStride;
  if (std::optional<ArrayRef<int64_t>> strides = op.getStrides()) {
    rowStride = getIndex(rewriter, loc, strides->front());
    columnStride = getIndex(rewriter, loc, strides->back());
  } else {
    std::tie(buffer, rowStride) = flattenMatrix(rewriter, loc, buffer);
    columnStride = getIndex(rewriter, loc, 1);
    offset = addOffset(rewriter, loc, scaleOffset(rewriter, loc, offset, rowStride),
                       adaptor.getIndices()[1].front());
  }
  SmallVector<Value> parts = {buffer, rowStride, columnStride, offset};
  for (int64_t row = 1; row < op.getType().getRows(); ++row)
    parts.push_back(addOffset(rewriter, loc, parts.back(), rowStride));
  rewriter.replaceOpWithMultiple(op, {parts});
}

void lowerCreateRows(CreateRowsOp op, Adaptor<CreateRowsOp> adaptor, Rewriter &rewriter,
                     const Rows &) {
  SmallVector<Value> parts = adaptor.getSource();
  for (int64_t stride : op.getStrides())
    parts.push_back(getIndex(rewriter, op.getLoc(), stride));
  for (ValueRange offset : adaptor.getOffsets())
    parts.push_back(offset.front());
  rewriter.replaceOpWithMultiple(op, {parts});
}

void lowerAdvance(AdvanceOp op, Adaptor<AdvanceOp> adaptor, Rewriter &rewriter, const Rows &) {
  Location loc = op.getLoc();
  TileAddress tile(adaptor.getTile());
  Value down = scaleOffset(rewriter, loc, adaptor.getRows().front(), tile.rowStride);
  Value across = scaleOffset(rewriter, loc, adaptor.getColumns().front(), tile.columnStride);
  Value step = addOffset(rewriter, loc, down, across);
  SmallVector<Value> parts = {tile.buffer, tile.rowStride, tile.columnStride};
  for (Value offset : tile.rowOffsets)
    parts.push_back(addOffset(rewriter, loc, offset, step));
  rewriter.replaceOpWithMultiple(op, {parts});
}

template <typename Op>
RowAccess getAccess(Op op, Adaptor<Op> adaptor, const Rows &rows, int row) {
  TileAddress tile(adaptor.getTile());
  return {.buffer = tile.buffer,
          .offset = tile.rowOffsets[row],
          .type = Rows::getRowType(op.getTile().getType()),
          .stride = rows.columnStrides.lookup(op.getTile()),
          .dynamicStride = tile.columnStride,
          .row = row,
          .validRows = getUnsplit(adaptor.getValidRows()),
          .validColumns = getUnsplit(adaptor.getValidColumns()),
          .hasMaskedMemoryOps = rows.hasMaskedMemoryOps};
}

void lowerLoad(LoadOp op, Adaptor<LoadOp> adaptor, Rewriter &rewriter, const Rows &rows) {
  SmallVector<Value> loaded;
  for (int row = 0; row < op.getTile().getType().getRows(); ++row)
    loaded.push_back((op.getPairs() ? loadPairs : loadRow)(rewriter, op.getLoc(),
                                                           getAccess(op, adaptor, rows, row)));
  rewriter.replaceOpWithMultiple(op, {loaded});
}

void lowerStore(StoreOp op, Adaptor<StoreOp> adaptor, Rewriter &rewriter, const Rows &rows) {
  SmallVector<Value> values =
      rows.getParts(rewriter, op.getLoc(), op.getValue(), adaptor.getValue());
  for (auto [row, value] : llvm::enumerate(values))
    storeRow(rewriter, op.getLoc(), getAccess(op, adaptor, rows, row), value);
  rewriter.eraseOp(op);
}

void lowerPrefetch(PrefetchOp op, Adaptor<PrefetchOp> adaptor, Rewriter &rewriter,
                   const Rows &rows) {
  Location loc = op.getLoc();
  TileAddress tile(adaptor.getTile());
  TileType type = op.getTile().getType();
  int64_t stride = std::abs(rows.columnStrides.lookup(op.getTile()).value_or(cacheLineBytes));
  int64_t bytes = stride * type.getElementType().getIntOrFloatBitWidth() / 8;
  int64_t perLine = bytes == 0 ? type.getColumns() : std::max<int64_t>(1, cacheLineBytes / bytes);
  for (Value start : tile.rowOffsets) {
    for (int64_t column = 0; column < type.getColumns(); column += perLine) {
      Value step = scaleOffset(rewriter, loc, getIndex(rewriter, loc, column), tile.columnStride);
      memref::PrefetchOp::create(rewriter, loc, tile.buffer, addOffset(rewriter, loc, start, step),
                                 op.getWrite(), op.getLocality(), /*isDataCache=*/true);
    }
  }
  rewriter.eraseOp(op);
}

Value getLane(OpBuilder &builder, Location loc, Value row, int64_t lane) {
  auto broadcast = row.getDefiningOp<vector::BroadcastOp>();
  if (broadcast && !isa<VectorType>(broadcast.getSourceType()))
    return broadcast.getSource();
  return vector::ExtractOp::create(builder, loc, row, lane);
}

void lowerMac(MacOp op, Adaptor<MacOp> adaptor, Rewriter &rewriter, const Rows &rows) {
  Location loc = op.getLoc();
  SmallVector<Value> lefts = rows.getParts(rewriter, loc, op.getLhs(), adaptor.getLhs());
  SmallVector<Value> rights = rows.getParts(rewriter, loc, op.getRhs(), adaptor.getRhs());
  SmallVector<Value> sums =
      rows.getParts(rewriter, loc, op.getAccumulator(), adaptor.getAccumulator());
  for (auto [k, right] : llvm::enumerate(rights)) {
    for (auto [left, sum] : llvm::zip_equal(lefts, sums)) {
      Value factor = vector::BroadcastOp::create(rewriter, loc, sum.getType(),
                                                 getLane(rewriter, loc, left, k));
      if (isa<FloatType>(op.getType().getElementType()))
        sum = vector::FMAOp::create(rewriter, loc, factor, right, sum);
      else
        sum = arith::AddIOp::create(rewriter, loc, sum,
                                    arith::MulIOp::create(rewriter, loc, factor, right));
    }
  }
  rewriter.replaceOpWithMultiple(op, {sums});
}

void lowerBroadcast(vector::BroadcastOp op, Adaptor<vector::BroadcastOp> adaptor,
                    Rewriter &rewriter, const Rows &rows) {
  Location loc = op.getLoc();
  SmallVector<Value> parts = adaptor.getSource();
  if (isMatrix(op.getSourceType()))
    parts = rows.getParts(rewriter, loc, op.getSource(), adaptor.getSource());
  VectorType type = Rows::getRowType(op.getType());
  for (Value &part : parts)
    if (part.getType() != type)
      part = vector::BroadcastOp::create(rewriter, loc, type, part);
  parts.resize(getShape(op.getType()).rows, parts.front());
  rewriter.replaceOpWithMultiple(op, {parts});
}

int64_t getEntry(ArrayAttr list, size_t index) {
  return index < list.size() ? cast<IntegerAttr>(list[index]).getInt() : 0;
}

void lowerExtractSlice(vector::ExtractStridedSliceOp op,
                       Adaptor<vector::ExtractStridedSliceOp> adaptor, Rewriter &rewriter,
                       const Rows &rows) {
  Shape shape = getShape(op.getType());
  SmallVector<Value> source =
      rows.getParts(rewriter, op.getLoc(), op.getSource(), adaptor.getSource());
  SmallVector<Value> parts(ArrayRef(source).slice(getEntry(op.getOffsets(), 0), shape.rows));
  for (Value &part : parts)
    if (part.getType() != Rows::getRowType(op.getType()))
      part = vector::ExtractStridedSliceOp::create(
          rewriter, op.getLoc(), part, getEntry(op.getOffsets(), 1), shape.columns, int64_t{1});
  rewriter.replaceOpWithMultiple(op, {parts});
}

void lowerInsertSlice(vector::InsertStridedSliceOp op,
                      Adaptor<vector::InsertStridedSliceOp> adaptor, Rewriter &rewriter,
                      const Rows &rows) {
  Location loc = op.getLoc();
  SmallVector<Value> inserted = adaptor.getValueToStore();
  if (isMatrix(op.getSourceVectorType()))
    inserted = rows.getParts(rewriter, loc, op.getValueToStore(), adaptor.getValueToStore());
  SmallVector<Value> parts = rows.getParts(rewriter, loc, op.getDest(), adaptor.getDest());
  for (auto [index, value] : llvm::enumerate(inserted)) {
    Value &part = parts[getEntry(op.getOffsets(), 0) + index];
    part = value.getType() == part.getType()
               ? value
               : vector::InsertStridedSliceOp::create(rewriter, loc, value, part,
                                                      getEntry(op.getOffsets(), 1), int64_t{1});
  }
  rewriter.replaceOpWithMultiple(op, {parts});
}

} // namespace

LogicalResult convertTileToVector(Operation *root, bool hasMaskedMemoryOps) {
  IRRewriter rewriter(root->getContext());
  (void)eraseUnreachableBlocks(rewriter, root->getRegions());
  if (failed(checkTilesAreTraceable(root, "lower", [](Value) { return true; })))
    return failure();

  Rows rows(root, hasMaskedMemoryOps);
  return convertToParts(root, rows, lowerCreate, lowerCreateRows, lowerAdvance, lowerLoad,
                        lowerStore, lowerPrefetch, lowerMac, lowerBroadcast, lowerExtractSlice,
                        lowerInsertSlice);
}

} // namespace faltung::tile
