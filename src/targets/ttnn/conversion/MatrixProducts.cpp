#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/ContractionOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Refusal checkDot(stablehlo::DotGeneralOp op) {
  bool isFloat = llvm::all_of(ValueRange{op.getLhs(), op.getRhs(), op.getResult()},
                              [](Value x) { return isa<FloatType>(getElementTypeOrSelf(x)); });
  return isFloat ? "" : "TTNN multiplies only matrices of floats";
}

/// An operand as [1, batch, rows, columns], with the summed axes as its columns or as its rows.
Value asMatrices(Converter &c, Value x, ArrayRef<int64_t> batch, ArrayRef<int64_t> summed,
                 bool sumsColumns) {
  Shape free = stablehlo::otherAxes(x, batch, summed), order(batch), shape{1};
  ArrayRef<int64_t> rows = summed, columns = free;
  if (sumsColumns)
    std::swap(rows, columns);
  llvm::append_range(order, rows);
  llvm::append_range(order, columns);
  for (ArrayRef<int64_t> axes : {batch, rows, columns})
    shape.push_back(
        productOf(llvm::map_to_vector(axes, [&](int64_t axis) { return shapeOf(x)[axis]; })));
  return c.reshape(c.permute(x, order), shape);
}

Value lowerDot(Converter &c, stablehlo::DotGeneralOp op) {
  Type element = storedTypeOf(op);
  if (productOf(shapeOf(op.getLhs())) == 0)
    return c.full(Shape(shapeOf(op).size(), 1), 0, element);
  auto axes = op.getDotDimensionNumbers();
  Value lhs = asMatrices(c, c[op.getLhs()], axes.getLhsBatchingDimensions(),
                         axes.getLhsContractingDimensions(), /*sumsColumns=*/true);
  Value rhs = asMatrices(c, c[op.getRhs()], axes.getRhsBatchingDimensions(),
                         axes.getRhsContractingDimensions(), /*sumsColumns=*/false);
  Shape result(shapeOf(lhs));
  result.back() = shapeOf(rhs).back();
  if (result[1] == 1)
    rhs = c.reshape(rhs, shapeOf(rhs).take_back(2));
  return c.reshape(c.create<LinearOp>(result, element, lhs, rhs, Value()), shapeOf(op));
}

} // namespace

void addMatrixProductLowerings(Lowerings &lowerings) { lowerings.add(lowerDot, checkDot); }

} // namespace faltung::ttnn
