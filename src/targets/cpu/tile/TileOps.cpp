#include "targets/cpu/tile/TileOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "targets/cpu/tile/TileDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "targets/cpu/tile/TileTypes.cpp.inc"

#define GET_OP_CLASSES
#include "targets/cpu/tile/TileOps.cpp.inc"

namespace faltung::tile {
namespace {

LogicalResult verifySource(Operation *op, MemRefType source, TileType tile) {
  if (source.getElementType() != tile.getElementType())
    return op->emitOpError() << "makes a tile of " << tile.getElementType() << " from a buffer of "
                             << source.getElementType();
  if (!source.getLayout().isIdentity() || source.getMemorySpace())
    return op->emitOpError() << "needs a dense buffer in the default memory space, not " << source;
  return success();
}

LogicalResult verifyContents(Operation *op, TileType tile, VectorType contents,
                             bool asPairs = false) {
  if (contents == tile.getVectorType(asPairs))
    return success();
  return op->emitOpError() << tile << " holds " << tile.getVectorType(asPairs) << ", not "
                           << contents;
}

} // namespace

void TileDialect::initialize() {
  addTypes<TileType>();
  addOperations<
#define GET_OP_LIST
#include "targets/cpu/tile/TileOps.cpp.inc"
      >();
}

LogicalResult TileType::verify(function_ref<InFlightDiagnostic()> emitError, int64_t rows,
                               int64_t columns, Type elementType) {
  if (rows < 1 || columns < 1)
    return emitError() << "a tile needs at least one row and one column";
  if (!elementType.isSignlessIntOrFloat() || elementType.getIntOrFloatBitWidth() % 8 != 0)
    return emitError() << "a tile holds floats or signless integers of whole bytes, not "
                       << elementType;
  return success();
}

Type TileType::parse(AsmParser &parser) {
  SMLoc place = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  if (shape.size() != 2) {
    parser.emitError(place) << "a tile has 2 dimensions, not " << shape.size();
    return {};
  }
  return parser.getChecked<TileType>(place, shape[0], shape[1], elementType);
}

void TileType::print(AsmPrinter &printer) const {
  printer << '<' << getRows() << 'x' << getColumns() << 'x' << getElementType() << '>';
}

void CreateOp::build(OpBuilder &builder, OperationState &state, Value flatSource, Value offset,
                     int64_t rows, int64_t columns, int64_t rowStride, int64_t columnStride,
                     bool decompose) {
  build(builder, state, TileType::get(rows, columns, getElementTypeOrSelf(flatSource)), flatSource,
        ValueRange(offset), builder.getDenseI64ArrayAttr({rowStride, columnStride}), decompose);
}

LogicalResult CreateOp::verify() {
  MemRefType source = getSource().getType();
  if (source.getRank() != (getStrides() ? 1 : 2))
    return emitOpError() << "needs a matrix, or a flat buffer and strides; got " << source
                         << (getStrides() ? " with" : " without") << " strides";
  if (std::ssize(getIndices()) != source.getRank())
    return emitOpError() << "has " << getIndices().size() << " indices for " << source;
  return verifySource(*this, source, getType());
}

void CreateRowsOp::build(OpBuilder &builder, OperationState &state, Value source,
                         ValueRange offsets, int64_t columns, int64_t columnStride,
                         bool decompose) {
  build(builder, state, TileType::get(offsets.size(), columns, getElementTypeOrSelf(source)),
        source, offsets, ArrayRef<int64_t>{1, columnStride}, decompose);
}

LogicalResult CreateRowsOp::verify() {
  MemRefType source = getSource().getType();
  if (source.getRank() != 1)
    return emitOpError() << "needs a flat buffer, not " << source;
  if (std::ssize(getOffsets()) != getType().getRows())
    return emitOpError() << "has " << getOffsets().size() << " offsets for " << getType().getRows()
                         << " rows";
  return verifySource(*this, source, getType());
}

LogicalResult LoadOp::verify() {
  TileType tile = getTile().getType();
  if (getPairs() && !tile.getElementType().isBF16())
    return emitOpError() << "takes pairs of bf16, not of " << tile.getElementType();
  return verifyContents(*this, tile, getType(), getPairs());
}

LogicalResult StoreOp::verify() {
  return verifyContents(*this, getTile().getType(), getValue().getType());
}

LogicalResult MacOp::verify() {
  VectorType lhs = getLhs().getType(), rhs = getRhs().getType(), sum = getType();
  bool fits =
      lhs.getRank() == 2 && rhs.getRank() == 2 && lhs.getDimSize(1) == rhs.getDimSize(0) &&
      sum == VectorType::get({lhs.getDimSize(0), rhs.getDimSize(1)}, lhs.getElementType()) &&
      rhs.getElementType() == sum.getElementType();
  if (!fits)
    return emitOpError() << "needs MxK, KxN and MxN vectors of one element type; got " << lhs
                         << ", " << rhs << " and " << sum;
  return success();
}

} // namespace faltung::tile
