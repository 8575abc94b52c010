#include "targets/cpu/tile/Pieces.h"

#include "support/Invariant.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace faltung::tile {
namespace {

/// Splats and repeated rows are made anew rather than cut, so no large vector need exist.
Value extractBox(OpBuilder &builder, Location loc, Value whole, Box box) {
  auto type = cast<VectorType>(box.getType(whole.getType()));
  if (SplatElementsAttr splat; matchPattern(whole, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, loc, splat.resizeSplat(type));
  auto broadcast = whole.getDefiningOp<vector::BroadcastOp>();
  if (broadcast && !isMatrix(broadcast.getSourceType())) {
    Value source = broadcast.getSource();
    auto row = dyn_cast<VectorType>(source.getType());
    if (row && row.getNumElements() > box.columns)
      source = vector::ExtractStridedSliceOp::create(builder, loc, source, box.column, box.columns,
                                                     int64_t{1});
    return vector::BroadcastOp::create(builder, loc, type, source);
  }
  return vector::ExtractStridedSliceOp::create(builder, loc, whole, {box.row, box.column},
                                               {box.rows, box.columns}, {1, 1});
}

} // namespace

Type Box::getType(Type whole) const {
  if (auto tile = dyn_cast<TileType>(whole))
    return TileType::get(rows, columns, tile.getElementType());
  return VectorType::get({rows, columns}, cast<VectorType>(whole).getElementType());
}

Shape Pieces::getPieceShape(Value original) const {
  auto found = shapes.find(original);
  return found == shapes.end() ? getShape(original.getType()) : found->second;
}

SmallVector<Box> Pieces::getBoxes(Value original) const {
  Shape whole = getShape(original.getType()), piece = getPieceShape(original);
  SmallVector<Box> boxes;
  for (int64_t row = 0; row < whole.rows; row += piece.rows)
    for (int64_t column = 0; column < whole.columns; column += piece.columns)
      boxes.push_back({row, column, std::min(piece.rows, whole.rows - row),
                       std::min(piece.columns, whole.columns - column)});
  return boxes;
}

Value Pieces::getSlice(OpBuilder &builder, Location loc, Value original, ValueRange current,
                       Box box) const {
  Shape shape = getPieceShape(original);
  Box inPiece = {box.row % shape.rows, box.column % shape.columns, box.rows, box.columns};
  invariant(inPiece.row + box.rows <= shape.rows && inPiece.column + box.columns <= shape.columns,
            "a slice lies within one piece");
  int64_t perRow = llvm::divideCeilSigned(getShape(original.getType()).columns, shape.columns);
  Value piece = current[box.row / shape.rows * perRow + box.column / shape.columns];
  if (box.getType(piece.getType()) == piece.getType())
    return piece;
  return extractBox(builder, loc, piece, inPiece);
}

SmallVector<Type> Pieces::getPartTypes(Value original) const {
  return llvm::map_to_vector(getBoxes(original),
                             [&](Box box) { return box.getType(original.getType()); });
}

SmallVector<Value> Pieces::getParts(OpBuilder &builder, Location loc, Value original,
                                    ValueRange current, Value like) const {
  return llvm::map_to_vector(
      getBoxes(like), [&](Box box) { return getSlice(builder, loc, original, current, box); });
}

Value Pieces::join(OpBuilder &builder, Location loc, Value original, ValueRange current) const {
  if (current.size() == 1)
    return current.front();
  Value whole = arith::ConstantOp::create(builder, loc, builder.getZeroAttr(original.getType()));
  for (auto [box, piece] : llvm::zip_equal(getBoxes(original), current))
    whole = vector::InsertStridedSliceOp::create(builder, loc, piece, whole, {box.row, box.column},
                                                 {1, 1});
  return whole;
}

} // namespace faltung::tile
