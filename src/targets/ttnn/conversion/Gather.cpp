#include "targets/ttnn/RowLookup.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/ir/Indices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Refusal checkGather(stablehlo::GatherOp op) {
  return RowLookup::of(op) ? "" : "it does not take whole rows; expand it for TTNN first";
}

/// The number of each row, as [1, count]. The indices are clamped, as StableHLO demands.
Value rowNumbers(Converter &c, stablehlo::GatherOp op, ArrayRef<int64_t> indexedSizes) {
  Value indices = c[op.getStartIndices()], rows;
  int64_t vectorAxis = op.getDimensionNumbers().getIndexVectorDim();
  for (auto [component, size] : llvm::enumerate(indexedSizes)) {
    Value index = indexedSizes.size() == 1
                      ? indices
                      : c.sliceAxis(indices, vectorAxis, int64_t(component), 1);
    index = c.apply("minimum", c.reshape(index, {1, productOf(shapeOf(index))}), double(size - 1));
    if (!getElementTypeOrSelf(index).isUnsignedInteger())
      index = c.apply("maximum", index, 0);
    rows = rows ? c.apply("add", {c.apply("multiply", rows, double(size)), index}) : index;
  }
  return c.typecast(rows, c.builder.getIntegerType(32, /*isSigned=*/false));
}

Value lookUp(Converter &c, Value rows, Value table) {
  Type bf16 = c.builder.getBF16Type();
  Value found = c.create<EmbeddingOp>({1, shapeOf(rows)[1], shapeOf(table)[1]}, bf16, rows,
                                      c.typecast(table, bf16));
  return c.typecast(found, getElementTypeOrSelf(table));
}

/// The library's table is bf16, which holds a byte exactly. So each byte is looked up by itself.
Value lookUpBytes(Converter &c, Value rows, Value table) {
  Value words = c.bitcast(table, c.builder.getI32Type()), result;
  for (int shift = 0; shift < 32; shift += 8) {
    Value bytes =
        c.apply("bitwise_and", shift ? c.apply("bitwise_right_shift", words, shift) : words, 255);
    Value found = lookUp(c, rows, bytes);
    result = shift ? c.apply("bitwise_or", {result, c.apply("bitwise_left_shift", found, shift)})
                   : found;
  }
  return c.bitcast(result, getElementTypeOrSelf(table));
}

Value gatherByCounter(Converter &c, stablehlo::GatherOp op, const RowLookup &lookup) {
  Value x = c.gatherRows(c[op.getOperand()], lookup.tableOrder.front(), op.getStartIndices());
  bool staysInPlace =
      shapeOf(x) == shapeOf(op) &&
      ArrayRef(lookup.resultOrder).equals(invertPermutationVector(lookup.tableOrder));
  return staysInPlace ? x
                      : c.permute(c.reshape(c.permute(x, lookup.tableOrder), lookup.rowsShape),
                                  lookup.resultOrder);
}

Value lowerGather(Converter &c, stablehlo::GatherOp op) {
  RowLookup lookup = *RowLookup::of(op);
  if (lookup.indexedAxes == 1 && isCounted(op.getStartIndices()))
    return gatherByCounter(c, op, lookup);
  Value table = c.permute(c[op.getOperand()], lookup.tableOrder);
  ArrayRef<int64_t> indexed = shapeOf(table).take_front(lookup.indexedAxes);
  Value rows = rowNumbers(c, op, indexed);
  table = c.reshape(table,
                    {productOf(indexed), productOf(shapeOf(table).drop_front(lookup.indexedAxes))});
  Value found = (storedTypeOf(op).isBF16() ? lookUp : lookUpBytes)(c, rows, table);
  return c.permute(c.reshape(found, lookup.rowsShape), lookup.resultOrder);
}

} // namespace

void addGatherLowerings(Lowerings &lowerings) { lowerings.add(lowerGather, checkGather); }

} // namespace faltung::ttnn
