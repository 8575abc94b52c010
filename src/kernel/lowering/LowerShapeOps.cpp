// Ops that move elements to places that are known at compile time.
#include "kernel/lowering/Lowering.h"
#include "kernel/lowering/PaddedAxis.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The result of `op`, whose element (d0, d1, ...) is its operand's at `indexOf(axis)` on each
/// axis.
Value rearrange(Lowering &lowering, Operation *op, function_ref<AffineExpr(size_t)> indexOf) {
  Value operand = op->getOperand(0);
  return lowering.map(op->getResult(0).getType(), [&](ValueRange indices) {
    Values from;
    for (size_t axis = 0; axis < shapeOf(operand).size(); ++axis)
      from.push_back(lowering.builder.apply(indexOf(axis), indices));
    return lowering.read(operand, from);
  });
}

Value lowerBroadcast(Lowering &lowering, stablehlo::BroadcastOp op) {
  return rearrange(lowering, op, [&](size_t axis) {
    return lowering.builder.dim(op.getBroadcastSizes().size() + axis);
  });
}

Value lowerBroadcastInDim(Lowering &lowering, stablehlo::BroadcastInDimOp op) {
  ScalarBuilder &b = lowering.builder;
  return rearrange(lowering, op, [&](size_t axis) {
    return shapeOf(op.getOperand())[axis] == 1 ? b.getAffineConstantExpr(0)
                                               : b.dim(op.getBroadcastDimensions()[axis]);
  });
}

Value lowerTranspose(Lowering &lowering, stablehlo::TransposeOp op) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  return rearrange(lowering, op, [&](size_t axis) {
    return lowering.builder.dim(llvm::find(permutation, axis) - permutation.begin());
  });
}

Value lowerReverse(Lowering &lowering, stablehlo::ReverseOp op) {
  return rearrange(lowering, op, [&](size_t axis) {
    AffineExpr index = lowering.builder.dim(axis);
    return llvm::is_contained(op.getDimensions(), axis) ? shapeOf(op)[axis] - 1 - index : index;
  });
}

Value lowerSlice(Lowering &lowering, stablehlo::SliceOp op) {
  return rearrange(lowering, op, [&](size_t axis) {
    return lowering.builder.dim(axis) * op.getStrides()[axis] + op.getStartIndices()[axis];
  });
}

/// Splits both shapes into the shortest runs of axes that hold equally many elements, so that an
/// axis that the reshape leaves alone keeps a plain index.
Value lowerReshape(Lowering &lowering, stablehlo::ReshapeOp op) {
  ScalarBuilder &b = lowering.builder;
  ArrayRef<int64_t> from = shapeOf(op.getOperand()), to = shapeOf(op);
  SmallVector<AffineExpr> indices;
  size_t toEnd = 0;
  while (indices.size() < from.size()) {
    size_t fromBegin = indices.size(), fromEnd = fromBegin + 1, toBegin = toEnd;
    for (int64_t fromCount = from[fromBegin], toCount = 1; fromCount != toCount;) {
      if (toCount < fromCount)
        toCount *= to[toEnd++];
      else
        fromCount *= from[fromEnd++];
    }
    SmallVector<AffineExpr> run;
    for (size_t axis = toBegin; axis < toEnd; ++axis)
      run.push_back(b.dim(axis));
    AffineExpr position = linearize(b.getContext(), run, to.slice(toBegin, run.size()));
    indices.append(delinearize(position, from.slice(fromBegin, fromEnd - fromBegin)));
  }
  return rearrange(lowering, op, [&](size_t axis) { return indices[axis]; });
}

Value lowerPad(Lowering &lowering, stablehlo::PadOp op) {
  ScalarBuilder &b = lowering.builder;
  SmallVector<PaddedAxis> axes;
  SmallVector<AffineExpr> positions;
  for (auto [axis, size] : llvm::enumerate(shapeOf(op.getOperand()))) {
    axes.push_back({size, op.getEdgePaddingLow()[axis], op.getEdgePaddingHigh()[axis],
                    size == 1 ? 1 : op.getInteriorPadding()[axis] + 1});
    positions.push_back(b.dim(axis));
  }
  return lowering.map(op.getType(), [&](ValueRange indices) {
    Value fill = lowering.read(op.getPaddingValue());
    if (isEmpty(op.getOperand()))
      return fill;
    auto inside = [&](ValueRange from) { return Values{lowering.read(op.getOperand(), from)}; };
    return branchOnPadding(b, axes, positions, indices, inside, fill).front();
  });
}

struct Part {
  /// A lowered one.
  Value tensor;
  int64_t start;
};

/// Finds the part that holds an element by binary search.
Values readParts(Lowering &lowering, ArrayRef<Part> parts, size_t axis, ValueRange indices) {
  ScalarBuilder &b = lowering.builder;
  if (parts.size() == 1) {
    Values from(indices);
    from[axis] = b.apply(b.dim(axis) - parts.front().start, indices);
    return {b.make<tensor::ExtractOp>(parts.front().tensor, from)};
  }
  size_t half = parts.size() / 2;
  return b.branch(
      b.isBelow(indices[axis], parts[half].start),
      [&] { return readParts(lowering, parts.take_front(half), axis, indices); },
      [&] { return readParts(lowering, parts.drop_front(half), axis, indices); });
}

/// Joins lowered tensors that have elements.
Value concatenate(Lowering &lowering, ArrayRef<Value> tensors, size_t axis) {
  // LLVM's time for one kernel grows far quicker than the number of its parts.
  constexpr size_t maxParts = 64, groupSize = 16;
  if (tensors.size() > maxParts) {
    Values groups;
    for (size_t first = 0; first < tensors.size(); first += groupSize)
      groups.push_back(
          concatenate(lowering, tensors.drop_front(first).take_front(groupSize), axis));
    return concatenate(lowering, groups, axis);
  }
  SmallVector<Part> parts;
  auto type = cast<RankedTensorType>(tensors.front().getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] = 0;
  for (Value tensor : tensors) {
    parts.push_back({tensor, shape[axis]});
    shape[axis] += shapeOf(tensor)[axis];
  }
  return lowering.map(type.clone(shape), [&](ValueRange indices) {
    return readParts(lowering, parts, axis, indices).front();
  });
}

Value lowerConcatenate(Lowering &lowering, stablehlo::ConcatenateOp op) {
  Values tensors;
  for (Value input : op.getInputs())
    if (!isEmpty(input))
      tensors.push_back(lowering.lowered(input));
  return tensors.empty() ? lowering.zeros(op.getType())
                         : concatenate(lowering, tensors, op.getDimension());
}

} // namespace

void addShapeRules(Rules &rules) {
  rules.add(lowerBroadcast);
  rules.add(lowerBroadcastInDim);
  rules.add(lowerConcatenate);
  rules.add(lowerPad);
  rules.add(lowerReshape);
  rules.add(lowerReverse);
  rules.add(lowerSlice);
  rules.add(lowerTranspose);
}

} // namespace faltung::kernel
