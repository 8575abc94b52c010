#include "graph/stream/FoldIndices.h"

#include "graph/shapes/EvaluateSizes.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

constexpr int64_t longestTable = 1 << 22;
constexpr size_t mostOps = 256;

bool isFloat(Value tensor) { return isa<FloatType>(getElementTypeOrSelf(tensor)); }

/// Whether it has one row, whichever way that lies, of a type whose numbers a double holds.
bool isPlainVector(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return type && type.hasStaticShape() &&
         llvm::count_if(type.getShape(), [](int64_t size) { return size != 1; }) <= 1 &&
         (type.getElementType().isSignlessInteger() || type.getElementType().isF32() ||
          type.getElementType().isF64());
}

std::optional<double> applyToFloats(Operation *op, ArrayRef<double> x) {
  // clang-format off
  if (isa<ConvertOp>(op)) return x[0];
  if (isa<FloorOp>(op)) return std::floor(x[0]);
  if (isa<AddOp>(op)) return x[0] + x[1];
  if (isa<SubtractOp>(op)) return x[0] - x[1];
  if (isa<MulOp>(op)) return x[0] * x[1];
  if (isa<DivOp>(op) && x[1] != 0) return x[0] / x[1];
  // clang-format on
  return std::nullopt;
}

std::optional<double> apply(Operation *op, ArrayRef<double> x, int64_t position) {
  Value result = op->getResult(0);
  if (auto iota = dyn_cast<IotaOp>(op))
    return shapeOf(result)[iota.getIotaDimension()] == 1 ? 0 : static_cast<double>(position);
  if (isa<BroadcastInDimOp, ReshapeOp>(op))
    return x[0];
  if (DenseElementsAttr splat = isa<ConstantOp>(op) ? splatOf(result) : nullptr)
    return isFloat(result) ? splat.getSplatValue<APFloat>().convertToDouble()
                           : splat.getSplatValue<APInt>().signedRoundToDouble();
  if (isFloat(result) || llvm::any_of(op->getOperands(), isFloat))
    return applyToFloats(op, x);
  std::optional<__int128> exact = evaluateIntegerElement(op, llvm::to_vector_of<__int128, 3>(x));
  // A negative product comes modulo 2^64.
  return exact ? std::optional<double>(static_cast<int64_t>(*exact)) : std::nullopt;
}

/// The number as the tensor holds it. Nothing if it is too large to be an index, or for the type.
std::optional<double> fitTo(Value tensor, double number) {
  Type element = getElementTypeOrSelf(tensor);
  if (element.isInteger(1))
    return number != 0;
  if (isFloat(tensor))
    return element.isF32() ? static_cast<float>(number) : number;
  int bits = std::min<int>(element.getIntOrFloatBitWidth(), 32);
  return std::abs(number) < std::ldexp(1, bits - 1) ? std::optional(std::trunc(number))
                                                    : std::nullopt;
}

/// Appends the ops that compute `vector`, each after its operands.
bool collect(Value vector, SetVector<Operation *> &ops, size_t depth) {
  Operation *op = vector.getDefiningOp();
  if (ops.contains(op))
    return true;
  return op && op->getNumResults() == 1 && isPlainVector(vector) && ops.size() + depth < mostOps &&
         llvm::all_of(
             op->getOperands(), [&](Value x) { return collect(x, ops, depth + 1); }) &&
         ops.insert(op);
}

std::optional<Shape> evaluate(Value indices) {
  SetVector<Operation *> ops;
  if (!collect(indices, ops, 0) || productOf(shapeOf(indices)) > longestTable)
    return std::nullopt;
  Shape table;
  DenseMap<Value, double> numbers;
  for (int64_t position : llvm::seq(productOf(shapeOf(indices)))) {
    for (Operation *op : ops) {
      auto x = llvm::map_to_vector<3>(op->getOperands(), [&](Value v) { return numbers.at(v); });
      std::optional<double> number = apply(op, x, position);
      number = number ? fitTo(op->getResult(0), *number) : std::nullopt;
      if (!number)
        return std::nullopt;
      numbers[op->getResult(0)] = *number;
    }
    table.push_back(static_cast<int64_t>(numbers.at(indices)));
  }
  return table;
}

} // namespace

void foldIndices(func::FuncOp entry) {
  for (GatherOp gather : entry.getOps<GatherOp>()) {
    Value indices = gather.getStartIndices();
    if (std::optional<Shape> table = evaluate(indices)) {
      OpBuilder builder(gather);
      gather.getStartIndicesMutable().assign(
          TensorBuilder(builder, indices.getLoc())
              .table(ArrayRef(*table), shapeOf(indices), getElementTypeOrSelf(indices)));
    }
  }
}

} // namespace faltung::graph
