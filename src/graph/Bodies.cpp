#include "graph/Bodies.h"

#include "stablehlo/Ops.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using Values = TensorBuilder::Values;

/// Windows of 2, 4, 8... elements are each made of two of the size before, and a window of any
/// size of some of those.
Values slideAlong(TensorBuilder &b, Region &body, Values runs, int64_t axis,
                  const WindowAxis &window, int64_t count) {
  auto slice = [&](int64_t tap, int64_t size, int64_t step) {
    return llvm::map_to_vector(runs, [&](Value x) -> Value {
      return b.sliceAxis(x, axis, tap * window.windowDilation, size, step);
    });
  };
  Values total;
  for (int64_t taps = 1, done = 0; done < window.size; taps *= 2) {
    if ((window.size & taps) != 0) {
      Values part = slice(done, count, window.stride);
      total = done == 0 ? part : combine(b, body, total, part);
      done += taps;
    }
    if (int64_t length = shapeOf(runs[0])[axis] - taps * window.windowDilation; done < window.size)
      runs = combine(b, body, slice(0, length, 1), slice(taps, length, 1));
  }
  return total;
}

/// Whether `right` is of the second elements what `left` is of the first.
bool isMirrorImage(Value left, Value right, Block &body) {
  if (auto argument = dyn_cast<BlockArgument>(left); argument && argument.getOwner() == &body)
    return argument.getArgNumber() % 2 == 0 &&
           right == body.getArgument(argument.getArgNumber() + 1);
  if (left.getParentBlock() != &body)
    return left == right;
  Operation *one = left.getDefiningOp(), *other = right.getDefiningOp();
  return other && one->getName() == other->getName() && left.getType() == right.getType() &&
         one->getAttrDictionary() == other->getAttrDictionary() &&
         llvm::equal(one->getOperands(), other->getOperands(),
                     [&](Value x, Value y) { return isMirrorImage(x, y, body); });
}

} // namespace

Operation *findScalarOnlyOp(Region &body) {
  auto isScalar = [](Type type) { return cast<ShapedType>(type).getRank() == 0; };
  for (Operation &op : body.front().without_terminator())
    if (!(op.hasTrait<OpTrait::Elementwise>() ||
          isa<ConstantOp, SelectOp, ClampOp, BitcastConvertOp>(op)) ||
        !llvm::all_of(op.getOperandTypes(), isScalar) ||
        !llvm::all_of(op.getResultTypes(), isScalar))
      return &op;
  return nullptr;
}

Values applyBody(TensorBuilder &b, Block &body, ValueRange arguments, ValueRange wanted) {
  ArrayRef<int64_t> shape = shapeOf(arguments.front());
  IRMapping tensors;
  tensors.map(body.getArguments(), arguments);
  auto tensorOf = [&](Value scalar) -> Value {
    return tensors.contains(scalar) ? tensors.lookup(scalar) : b.broadcast(scalar, shape, {});
  };
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp>(op)) {
      tensors.map(op.getResult(0), tensorOf(b.builder.clone(op)->getResult(0)));
      continue;
    }
    auto operands = llvm::map_to_vector(op.getOperands(), tensorOf);
    Operation *copy = b.builder.clone(op, tensors);
    copy->setOperands(operands);
    copy->getResult(0).setType(tensorTypeOf(op.getResult(0)).clone(shape));
  }
  return llvm::map_to_vector(wanted, tensorOf);
}

Values combine(TensorBuilder &b, Region &body, ValueRange left, ValueRange right) {
  Block &block = body.front();
  Values arguments(left);
  llvm::append_range(arguments, right);
  ArrayRef<int64_t> shape = shapeOf(right.front());
  for (auto [x, scalar] : llvm::zip_equal(arguments, block.getArguments()))
    x = b.convert(shapeOf(x).empty() ? b.broadcast(x, shape, {}) : x, getElementTypeOrSelf(scalar));
  return applyBody(b, block, arguments, block.getTerminator()->getOperands());
}

Values reduceInPairs(TensorBuilder &b, ReduceOp op) {
  Values parts(op.getInputs());
  for (int64_t axis : op.getDimensions()) {
    auto slice = [&](int64_t start, int64_t size, int64_t step) {
      return llvm::map_to_vector(
          parts, [&](Value x) -> Value { return b.sliceAxis(x, axis, start, size, step); });
    };
    SmallVector<Values> leftOver;
    for (int64_t length = shapeOf(parts[0])[axis]; length > 1; length /= 2) {
      if (length % 2 != 0)
        leftOver.push_back(slice(length - 1, 1, 1));
      parts = combine(b, op.getBody(), slice(0, length / 2, 2), slice(1, length / 2, 2));
    }
    for (const Values &last : llvm::reverse(leftOver))
      parts = combine(b, op.getBody(), parts, last);
  }
  return combine(b, op.getBody(), op.getInitValues(), parts);
}

Values slide(TensorBuilder &b, ReduceWindowOp op) {
  Window window = op.getWindow();
  Shape low, high, gaps;
  for (const WindowAxis &axis : window) {
    low.push_back(axis.padLow);
    high.push_back(axis.padHigh);
    gaps.push_back(axis.inputDilation - 1);
  }
  Values parts;
  for (auto [input, init] : llvm::zip_equal(op.getInputs(), op.getInitValues()))
    parts.push_back(b.pad(input, low, high, gaps, init));
  for (auto [axis, sliding] : llvm::enumerate(window))
    parts =
        slideAlong(b, op.getBody(), parts, int64_t(axis), sliding, shapeOf(op.getResult(0))[axis]);
  return combine(b, op.getBody(), op.getInitValues(), parts);
}

CompareOp findKeyComparison(SortOp op) {
  using enum ComparisonDirection;
  constexpr size_t maxBodyOps = 64;
  Block &body = op.getComparator().front();
  auto test = body.getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  bool isOneKey = test && llvm::is_contained({LT, GT}, test.getComparisonDirection()) &&
                  body.getOperations().size() <= maxBodyOps &&
                  isMirrorImage(test.getLhs(), test.getRhs(), body);
  return isOneKey ? test : CompareOp();
}

Value buildKeys(TensorBuilder &b, SortOp op) {
  Values arguments;
  for (Value input : op.getInputs())
    arguments.append(2, input);
  return applyBody(b, op.getComparator().front(), arguments, findKeyComparison(op).getLhs())
      .front();
}

} // namespace faltung::graph
