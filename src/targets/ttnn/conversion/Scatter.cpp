#include "conv/Pooling.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// The library's word for how updates combine, which is empty if they replace.
std::optional<StringRef> reductionOf(stablehlo::ScatterOp op) {
  Block &body = op.getUpdateComputation().front();
  if (body.getTerminator()->getOperand(0) == body.getArgument(1))
    return "";
  Operation *step = conv::soleStepOf(op.getUpdateComputation());
  if (!isa_and_nonnull<stablehlo::AddOp, stablehlo::MulOp>(step) ||
      getElementTypeOrSelf(op.getResult(0)).isInteger(1))
    return std::nullopt;
  return step->getName().stripDialect();
}

Refusal checkScatter(stablehlo::ScatterOp op) {
  if (op.getNumResults() != 1 || !reductionOf(op))
    return "TTNN scatters one tensor, and only replaces, adds or multiplies";
  auto numbers = op.getScatterDimensionNumbers();
  bool takesRows =
      shapeOf(op.getResult(0)).size() == 2 && shapeOf(op.getScatterIndices()).size() == 2 &&
      numbers.getIndexVectorDim() == 1 && numbers.getScatterDimsToOperandDims().equals({0}) &&
      numbers.getInsertedWindowDims().equals({0}) && numbers.getUpdateWindowDims().equals({1});
  return takesRows ? "" : "it is not one of whole rows; expand it for TTNN first";
}

/// The updates that are dropped have the index of one more row (graph/Lookups.h).
Value lowerScatter(Converter &c, stablehlo::ScatterOp op) {
  StringRef reduction = *reductionOf(op);
  Value result = op.getResult(0);
  Type stored = storedTypeOf(result);
  Type element = reduction.empty() || stored.isInteger() ? stored : c.builder.getF32Type();
  auto columnsOf = [&](Value x) {
    return c.reshape(c.permute(x, {1, 0}), {1, 1, shapeOf(x)[1], shapeOf(x)[0]});
  };
  Value x = columnsOf(c.pad(c.typecast(c[op.getInputs().front()], element), {0, 0}, {1, 0}, 0));
  Value updates = columnsOf(c.typecast(c[op.getUpdates().front()], element));
  Value rows = c.typecast(c[op.getScatterIndices()], c.builder.getIntegerType(32, false));
  x = c.create<PutAlongOp>(shapeOf(x), element, x, c.broadcast(columnsOf(rows), shapeOf(updates)),
                           updates,
                           reduction.empty() ? nullptr : c.builder.getStringAttr(reduction));
  x = c.permute(c.reshape(x, shapeOf(x).take_back(2)), {1, 0});
  x = c.typecast(c.sliceAxis(x, 0, 0, shapeOf(result)[0]), stored);
  return reduction.empty() ? x : wrapAround(c, x, getElementTypeOrSelf(result));
}

} // namespace

void addScatterLowerings(Lowerings &lowerings) { lowerings.add(lowerScatter, checkScatter); }

} // namespace faltung::ttnn
