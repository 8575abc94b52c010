#include "targets/cpu/tile/TileDecompose.h"

#include "targets/cpu/tile/Offsets.h"
#include "targets/cpu/tile/Pieces.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::tile {
namespace {

void replaceByPieces(Operation *op, Rewriter &rewriter, const Pieces &pieces,
                     function_ref<Value(Box, Type)> makePiece) {
  Value result = op->getResult(0);
  SmallVector<Value> values;
  for (Box box : pieces.getBoxes(result))
    values.push_back(makePiece(box, box.getType(result.getType())));
  rewriter.replaceOpWithMultiple(op, {values});
}

/// A bound as seen from a piece that starts at `start`.
Value shiftBound(OpBuilder &builder, Location loc, ValueRange bound, int64_t start) {
  return bound.empty() ? Value() : addOffset(builder, loc, bound.front(), -start);
}

void splitCreate(CreateOp op, Adaptor<CreateOp> adaptor, Rewriter &rewriter, const Pieces &pieces) {
  Location loc = op.getLoc();
  ArrayRef<ValueRange> indices = adaptor.getIndices();
  replaceByPieces(op, rewriter, pieces, [&](Box box, Type type) {
    SmallVector<int64_t, 2> steps = {box.row, box.column};
    if (std::optional<ArrayRef<int64_t>> strides = op.getStrides())
      steps = {box.row * strides->front() + box.column * strides->back()};
    SmallVector<Value, 2> start;
    for (auto [index, step] : llvm::zip_equal(indices, steps))
      start.push_back(addOffset(rewriter, loc, index.front(), step));
    return CreateOp::create(rewriter, loc, type, adaptor.getSource().front(), start,
                            op.getStridesAttr(), /*decompose=*/false);
  });
}

void splitCreateRows(CreateRowsOp op, Adaptor<CreateRowsOp> adaptor, Rewriter &rewriter,
                     const Pieces &pieces) {
  Location loc = op.getLoc();
  replaceByPieces(op, rewriter, pieces, [&](Box box, Type type) {
    SmallVector<Value> offsets;
    for (ValueRange offset : adaptor.getOffsets().slice(box.row, box.rows))
      offsets.push_back(addOffset(rewriter, loc, offset.front(), box.column * op.getStrides()[1]));
    return CreateRowsOp::create(rewriter, loc, type, adaptor.getSource().front(), offsets,
                                op.getStrides(), /*decompose=*/false);
  });
}

void splitAdvance(AdvanceOp op, Adaptor<AdvanceOp> adaptor, Rewriter &rewriter,
                  const Pieces & /*pieces*/) {
  SmallVector<Value> moved;
  for (Value piece : adaptor.getTile())
    moved.push_back(AdvanceOp::create(rewriter, op.getLoc(), piece, adaptor.getRows().front(),
                                      adaptor.getColumns().front()));
  rewriter.replaceOpWithMultiple(op, {moved});
}

void splitLoad(LoadOp op, Adaptor<LoadOp> adaptor, Rewriter &rewriter, const Pieces &pieces) {
  Location loc = op.getLoc();
  replaceByPieces(op, rewriter, pieces, [&](Box box, Type) {
    Value tile = pieces.getSlice(rewriter, loc, op.getTile(), adaptor.getTile(), box);
    Value rows = shiftBound(rewriter, loc, adaptor.getValidRows(), box.row);
    Value columns = shiftBound(rewriter, loc, adaptor.getValidColumns(), box.column);
    return LoadOp::create(rewriter, loc, tile, rows, columns, op.getPairs());
  });
}

void splitStore(StoreOp op, Adaptor<StoreOp> adaptor, Rewriter &rewriter, const Pieces &pieces) {
  Location loc = op.getLoc();
  for (auto [box, tile] : llvm::zip_equal(pieces.getBoxes(op.getTile()), adaptor.getTile())) {
    Value value = pieces.isSplit(op.getTile())
                      ? pieces.getSlice(rewriter, loc, op.getValue(), adaptor.getValue(), box)
                      : pieces.getWhole(rewriter, loc, op.getValue(), adaptor.getValue());
    Value rows = shiftBound(rewriter, loc, adaptor.getValidRows(), box.row);
    Value columns = shiftBound(rewriter, loc, adaptor.getValidColumns(), box.column);
    StoreOp::create(rewriter, loc, value, tile, rows, columns);
  }
  rewriter.eraseOp(op);
}

/// Pieces that are narrower than a cache line share one prefetch.
void splitPrefetch(PrefetchOp op, Adaptor<PrefetchOp> adaptor, Rewriter &rewriter,
                   const Pieces &pieces) {
  int64_t elementBytes = op.getTile().getType().getElementType().getIntOrFloatBitWidth() / 8;
  int64_t step =
      elementBytes * std::abs(pieces.columnStrides.lookup(op.getTile()).value_or(cacheLineBytes));
  auto lineOf = [&](int64_t column) { return column * step / cacheLineBytes; };
  for (auto [box, tile] : llvm::zip_equal(pieces.getBoxes(op.getTile()), adaptor.getTile()))
    if (box.column == 0 || lineOf(box.column - 1) != lineOf(box.column + box.columns - 1))
      PrefetchOp::create(rewriter, op.getLoc(), tile, op.getLocality(), op.getWrite());
  rewriter.eraseOp(op);
}

void splitMac(MacOp op, Adaptor<MacOp> adaptor, Rewriter &rewriter, const Pieces &pieces) {
  Location loc = op.getLoc();
  SmallVector<Box> boxes = pieces.getBoxes(op);
  SmallVector<Value> sums =
      pieces.getParts(rewriter, loc, op.getAccumulator(), adaptor.getAccumulator(), op);
  // The shared axis is cut as columns on the left and as rows on the right; a step ends at either.
  Shape piece = pieces.getPieceShape(op);
  int64_t depth = getShape(op.getLhs().getType()).columns;
  for (int64_t k = 0, step = 0; k < depth; k += step) {
    step = std::min({depth - k, piece.rows - k % piece.rows, piece.columns - k % piece.columns});
    DenseMap<int64_t, Value> lefts, rights;
    for (auto [box, sum] : llvm::zip_equal(boxes, sums)) {
      Value &left = lefts[box.row], &right = rights[box.column];
      if (!left)
        left = pieces.getSlice(rewriter, loc, op.getLhs(), adaptor.getLhs(),
                               {box.row, k, box.rows, step});
      if (!right)
        right = pieces.getSlice(rewriter, loc, op.getRhs(), adaptor.getRhs(),
                                {k, box.column, step, box.columns});
      sum = MacOp::create(rewriter, loc, left, right, sum);
    }
  }
  rewriter.replaceOpWithMultiple(op, {sums});
}

void splitBroadcast(vector::BroadcastOp op, Adaptor<vector::BroadcastOp> adaptor,
                    Rewriter &rewriter, const Pieces &pieces) {
  Shape shape = getShape(op.getSourceType());
  replaceByPieces(op, rewriter, pieces, [&](Box box, Type type) -> Value {
    if (shape.rows == 1)
      box = {0, box.column, 1, box.columns};
    if (shape.columns == 1)
      box = {box.row, 0, box.rows, 1};
    Value source = pieces.getSlice(rewriter, op.getLoc(), op.getSource(), adaptor.getSource(), box);
    if (source.getType() == type)
      return source;
    return vector::BroadcastOp::create(rewriter, op.getLoc(), type, source);
  });
}

} // namespace

LogicalResult decomposeTiles(Operation *root, NativeShape nativeShape) {
  IRRewriter rewriter(root->getContext());
  (void)eraseUnreachableBlocks(rewriter, root->getRegions());
  Pieces pieces(root, nativeShape);
  if (failed(checkTilesAreTraceable(root, "split", [&](Value v) { return pieces.isSplit(v); })))
    return failure();

  return convertToParts(root, pieces, splitCreate, splitCreateRows, splitAdvance, splitLoad,
                        splitStore, splitPrefetch, splitMac, splitBroadcast);
}

LogicalResult decomposeTilesToRegisters(Operation *root, int64_t vectorBytes) {
  return decomposeTiles(root, [&](Type element) {
    int64_t bytes = element.isIntOrFloat() ? (element.getIntOrFloatBitWidth() + 7) / 8 : 8;
    return Shape{1, std::max<int64_t>(1, vectorBytes / bytes)};
  });
}

} // namespace faltung::tile
