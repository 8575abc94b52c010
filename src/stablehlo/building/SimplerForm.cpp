// The simplifications that the builder makes as it goes. Each takes a verified op.
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

RankedTensorType typeLike(Value x, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(x));
}

DenseElementsAttr constantOf(Value x) {
  auto op = x.getDefiningOp<ConstantOp>();
  if (!op || op.getValue().getType() != x.getType())
    return {};
  return dyn_cast<DenseElementsAttr>(op.getValue());
}

Shape stridesOf(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

/// The elements of the constant `x` at `offset + index · strides`. Null if `x` is no constant, or
/// if its elements are not whole bytes.
DenseElementsAttr stridedView(Value x, ArrayRef<int64_t> shape, int64_t offset,
                              ArrayRef<int64_t> strides) {
  DenseElementsAttr source = constantOf(x);
  if (!source || productOf(shape) == 0)
    return {};
  if (source.isSplat())
    return source.resizeSplat(typeLike(x, shape));
  Type element = source.getElementType();
  if (element.isIntOrFloat() && element.getIntOrFloatBitWidth() % 8 != 0)
    return {};

  ArrayRef<char> bytes = source.getRawData();
  int64_t width = static_cast<int64_t>(bytes.size()) / source.getNumElements();
  std::vector<char> result(productOf(shape) * width);
  Shape index(shape.size(), 0);
  for (size_t written = 0; written < result.size(); written += width) {
    std::copy_n(&bytes[offset * width], width, &result[written]);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      offset -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return DenseElementsAttr::getFromRawBuffer(typeLike(x, shape), result);
}

/// The op that defines `x`, if it is an `Op` with static shapes.
template <typename Op>
Op staticProducer(Value x) {
  auto op = x.getDefiningOp<Op>();
  return op && hasStaticShapes(op) ? op : Op();
}

/// Whether a reshape of `op` to `shape` only takes away again the axes that `op` adds to a tensor
/// of that rank, so that it repeats axes of size 1. JAX writes edge padding so.
bool repeatsInPlace(BroadcastInDimOp op, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> source = shapeOf(op.getOperand()), wide = shapeOf(op);
  if (source.size() != shape.size() || !llvm::is_sorted(op.getBroadcastDimensions()))
    return false;
  for (auto [axis, place] : llvm::enumerate(op.getBroadcastDimensions()))
    if (source[axis] != 1 && (source[axis] != shape[axis] || productOf(wide.take_front(place)) !=
                                                                 productOf(shape.take_front(axis))))
      return false;
  return true;
}

Value simplify(TensorBuilder &b, TransposeOp op) {
  Value x = op.getOperand();
  ArrayRef<int64_t> permutation = op.getPermutation();
  if (isIdentityPermutation(permutation))
    return x;
  if (auto inner = staticProducer<TransposeOp>(x))
    return b.transpose(inner.getOperand(), applyPermutation(inner.getPermutation(), permutation));
  if (auto inner = staticProducer<BroadcastInDimOp>(x)) {
    auto inverse = invertPermutationVector(permutation);
    Shape axes;
    for (int64_t axis : inner.getBroadcastDimensions())
      axes.push_back(inverse[axis]);
    return b.broadcast(inner.getOperand(), shapeOf(op), axes);
  }
  Shape strides = stridesOf(shapeOf(x));
  if (auto folded =
          stridedView(x, shapeOf(op), 0, applyPermutation(ArrayRef(strides), permutation)))
    return b.constant(folded);
  return {};
}

Value simplify(TensorBuilder &b, ReshapeOp op) {
  Value x = op.getOperand();
  ArrayRef<int64_t> shape = shapeOf(op);
  if (shapeOf(x) == shape)
    return x;
  if (auto inner = staticProducer<ReshapeOp>(x))
    return b.reshape(inner.getOperand(), shape);
  if (auto inner = staticProducer<BroadcastInDimOp>(x); inner && repeatsInPlace(inner, shape))
    return b.broadcast(inner.getOperand(), shape,
                       llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape))));
  if (DenseElementsAttr value = constantOf(x))
    return b.constant(value.reshape(typeLike(x, shape)));
  return {};
}

Value simplify(TensorBuilder &b, ReverseOp op) {
  Value x = op.getOperand();
  ArrayRef<int64_t> shape = shapeOf(x);
  Shape strides = stridesOf(shape), flipped;
  int64_t offset = 0;
  for (int64_t axis : op.getDimensions()) {
    if (shape[axis] <= 1)
      continue;
    flipped.push_back(axis);
    offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  if (flipped.empty())
    return x;
  if (!op.getDimensions().equals(flipped))
    return b.reverse(x, flipped);
  if (auto inner = staticProducer<ReverseOp>(x); inner && inner.getDimensions().equals(flipped))
    return inner.getOperand();
  if (auto folded = stridedView(x, shape, offset, strides))
    return b.constant(folded);
  return {};
}

Value simplify(TensorBuilder &b, BroadcastInDimOp op) {
  Value x = op.getOperand();
  ArrayRef<int64_t> axes = op.getBroadcastDimensions();
  if (shapeOf(x) == shapeOf(op) && isIdentityPermutation(axes))
    return x;
  auto inner = staticProducer<BroadcastInDimOp>(x);
  if (!inner)
    return {};
  Shape composed;
  for (int64_t axis : inner.getBroadcastDimensions())
    composed.push_back(axes[axis]);
  return b.broadcast(inner.getOperand(), shapeOf(op), composed);
}

Value simplify(TensorBuilder &b, SliceOp op) {
  Value x = op.getOperand();
  ArrayRef<int64_t> sizes = shapeOf(op);
  if (shapeOf(x) == sizes)
    return x;
  if (productOf(sizes) == 0)
    return b.zeros(sizes, getElementTypeOrSelf(x));
  Shape first(op.getStartIndices()), step(op.getStrides());
  // Equal slices are spelled alike, so that they can be merged.
  for (auto [start, limit, size, stride] :
       llvm::zip_equal(first, op.getLimitIndices(), sizes, step))
    if (limit != start + (size - 1) * stride + 1 || (size == 1 && stride != 1))
      return b.slice(x, first, sizes, step);
  if (auto inner = staticProducer<SliceOp>(x)) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      first[axis] = inner.getStartIndices()[axis] + first[axis] * inner.getStrides()[axis];
      step[axis] *= inner.getStrides()[axis];
    }
    return b.slice(inner.getOperand(), first, sizes, step);
  }
  Shape strides = stridesOf(shapeOf(x));
  int64_t offset = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    offset += first[axis] * strides[axis];
    strides[axis] *= step[axis];
  }
  if (auto folded = stridedView(x, sizes, offset, strides))
    return b.constant(folded);
  return {};
}

Value simplify(TensorBuilder &b, ConcatenateOp op) {
  auto filled = llvm::filter_to_vector(ValueRange(op.getInputs()), [&](Value part) {
    return shapeOf(part)[op.getDimension()] != 0;
  });
  if (filled.size() <= 1)
    return filled.empty() ? op.getInputs().front() : filled.front();
  return filled.size() == op.getInputs().size() ? Value()
                                                : b.concatenate(filled, op.getDimension());
}

/// Negative amounts become a slice.
Value simplify(TensorBuilder &b, PadOp op) {
  if (llvm::any_of(op.getInteriorPadding(), [](int64_t gap) { return gap != 0; }))
    return {};
  Value x = op.getOperand();
  Shape starts, kept, before, after;
  for (auto [size, front, back] :
       llvm::zip_equal(shapeOf(x), op.getEdgePaddingLow(), op.getEdgePaddingHigh())) {
    kept.push_back(size + std::min<int64_t>(front, 0) + std::min<int64_t>(back, 0));
    if (kept.back() <= 0)
      return b.broadcast(op.getPaddingValue(), shapeOf(op), {});
    starts.push_back(std::max<int64_t>(-front, 0));
    before.push_back(std::max<int64_t>(front, 0));
    after.push_back(std::max<int64_t>(back, 0));
  }
  if (!shapeOf(x).equals(kept))
    return b.pad(b.slice(x, starts, kept, Shape(kept.size(), 1)), before, after,
                 op.getPaddingValue());
  return shapeOf(op).equals(kept) ? x : Value();
}

Value simplify(TensorBuilder &, ConvertOp op) {
  return op.getOperand().getType() == op.getType() ? op.getOperand() : Value();
}

} // namespace

DenseElementsAttr splatOf(Value tensor) {
  while (isa_and_nonnull<BroadcastInDimOp, ReshapeOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  DenseElementsAttr value = constantOf(tensor);
  if (!value || !value.isSplat() || value.empty())
    return {};
  return value.resizeSplat(typeLike(tensor, {}));
}

Value simplerForm(TensorBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<TransposeOp, ReshapeOp, ReverseOp, BroadcastInDimOp, SliceOp, ConcatenateOp, PadOp,
            ConvertOp>([&](auto typed) { return simplify(b, typed); })
      .Default(Value());
}

void eraseUnusedMovement(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() && isa<ConstantOp, TransposeOp, ReshapeOp, ReverseOp, BroadcastInDimOp,
                               SliceOp, ConcatenateOp, PadOp>(op))
      op->erase();
  });
}

} // namespace faltung::stablehlo
