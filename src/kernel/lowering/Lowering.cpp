#include "kernel/lowering/Lowering.h"

#include "kernel/ir/KernelOps.h"
#include "support/Invariant.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

constexpr int64_t minRowLength = 8;

} // namespace

Type toSignless(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return RankedTensorType::get(tensor.getShape(), toSignless(tensor.getElementType()));
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

SmallVector<Type> toSignless(TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) { return toSignless(type); });
}

Type computedType(Type type) {
  return isHalfFloat(type) ? Float32Type::get(type.getContext()) : type;
}

TypedAttr getSplatValue(Value source) {
  SplatElementsAttr splat;
  if (!matchPattern(source, m_Constant(&splat)))
    return {};
  if (isa<IntegerType>(splat.getElementType()))
    return IntegerAttr::get(toSignless(splat.getElementType()), splat.getSplatValue<APInt>());
  return splat.getSplatValue<FloatAttr>();
}

Values Lowering::lowerRegion(Region &source, ValueRange arguments) {
  Location outer = builder.getLoc();
  tensors.map(source.getArguments(), arguments);
  for (Operation &op : source.front().without_terminator()) {
    builder.setLoc(op.getLoc());
    tensors.map(op.getResults(), lowerOp(&op));
  }
  builder.setLoc(outer);
  return llvm::map_to_vector(source.front().back().getOperands(),
                             [&](Value result) { return lowered(result); });
}

Values Lowering::lowerOp(Operation *op) {
  if (llvm::all_of(op->getResults(), isEmpty))
    return llvm::map_to_vector(op->getResultTypes(), [&](Type type) { return zeros(type); });

  const Rules &rules = getRules();
  StringRef name = op->getName().getStringRef();
  if (auto rule = rules.tensor.find(name); rule != rules.tensor.end())
    if (Values results = rule->second(*this, op); !results.empty())
      return results;
  invariant(rules.scalar.contains(name), name + " has a lowering, as the support check found");
  return {map(op->getResult(0).getType(), [&](ValueRange indices) {
    Values operands;
    for (Value operand : op->getOperands()) // select and clamp may have scalar operands
      operands.push_back(read(operand, indices.take_front(shapeOf(operand).size())));
    return emitScalar(op, operands);
  })};
}

Values Lowering::evaluate(Region &source, ValueRange arguments) {
  IRMapping scalars;
  scalars.map(source.getArguments(), arguments);
  auto operandsOf = [&](Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      if (Value known = scalars.lookupOrNull(operand))
        return known;
      if (TypedAttr splat = getSplatValue(operand))
        return builder.constant(splat);
      return read(operand, Values(shapeOf(operand).size(), builder.index(0)));
    });
  };
  for (Operation &op : source.front().without_terminator()) {
    invariant(isScalarOp(&op), "a body holds only ops on scalars, as the support check found");
    if (getRules().scalar.contains(op.getName().getStringRef())) {
      scalars.map(op.getResult(0), emitScalar(&op, operandsOf(op)));
    } else if (op.getNumOperands() == 1) { // Moving a single element does nothing.
      scalars.map(op.getResult(0), operandsOf(op).front());
    }
  }
  return operandsOf(source.front().back());
}

Value Lowering::emitScalar(Operation *op, ValueRange operands) {
  Rules::Scalar rule = getRules().scalar.at(op->getName().getStringRef());
  if (!rule.widens)
    return rule.emit(builder, {op, operands});
  Values wide = llvm::map_to_vector(operands, [&](Value x) {
    return convertScalar(builder, x, x.getType(), computedType(x.getType()));
  });
  Type type = getElementTypeOrSelf(op->getResult(0));
  return convertScalar(builder, rule.emit(builder, {op, wide}), computedType(type), type);
}

Value Lowering::read(Value source, ValueRange indices) {
  return builder.make<tensor::ExtractOp>(lowered(source), indices);
}

Value Lowering::readAs(Type type, Value source, ValueRange indices) {
  return convertScalar(builder, read(source, indices), getElementTypeOrSelf(source), type);
}

Value Lowering::readPosition(Value source, ValueRange indices) {
  Value position = readAs(builder.getI64Type(), source, indices);
  if (!getElementTypeOrSelf(source).isUnsignedInteger(64))
    return position;
  return builder.make<arith::MinUIOp>(position, builder.integerLike(position, INT64_MAX));
}

Value Lowering::readClamped(int64_t last, Value source, ValueRange indices) {
  if (last == 0)
    return builder.index(0);
  Value position = readPosition(source, indices);
  position = builder.make<arith::MaxSIOp>(position, builder.integerLike(position, 0));
  position = builder.make<arith::MinSIOp>(position, builder.integerLike(position, last));
  return builder.make<arith::IndexCastOp>(builder.getIndexType(), position);
}

Value Lowering::map(Type type, Element element) {
  auto tensor = cast<RankedTensorType>(toSignless(type));
  return builder.make<MapOp>(tensor, inRegion([&](ValueRange indices) {
                               return tensor.getNumElements() == 0
                                          ? builder.zero(tensor.getElementType())
                                          : element(indices);
                             }));
}

Value Lowering::zeros(Type type) {
  return map(type,
             [&](ValueRange) { return builder.zero(toSignless(getElementTypeOrSelf(type))); });
}

Values Lowering::updateEach(ValueRange inits, ArrayRef<int64_t> extents, ArrayRef<bool> isParallel,
                            function_ref<void(ValueRange, ValueRange)> body, bool hasRows) {
  // The last axis is contiguous, so it stays in the innermost loop even if it is parallel, unless
  // a target can take it in vectors.
  bool isLastInGrid = hasRows && !extents.empty() && extents.back() >= minRowLength;
  auto isInGrid = [&](size_t axis) {
    return isParallel[axis] && (axis + 1 < extents.size() || isLastInGrid);
  };
  SmallVector<int64_t> grid, serial;
  for (auto [axis, extent] : llvm::enumerate(extents))
    (isInGrid(axis) ? grid : serial).push_back(extent);

  auto visit = [&](ValueRange gridPoint, ValueRange buffers) {
    builder.loops(serial, {}, [&](ValueRange serialPoint, ValueRange) {
      Values point;
      for (size_t axis = 0, inGrid = 0, inLoops = 0; axis < extents.size(); ++axis)
        point.push_back(isInGrid(axis) ? gridPoint[inGrid++] : serialPoint[inLoops++]);
      body(point, buffers);
      return Values();
    });
  };
  return UpdateOp::create(builder, inits, grid, inRegion(visit)).getResults();
}

} // namespace faltung::kernel
