#include "graph/axes/Passage.h"

#include "graph/axes/Rules.h"
#include "stablehlo/ops/ShapeOps.h"
#include "support/Invariant.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// From the first tap of a range of the result to its last, in the operand once it is dilated.
Range tapsOf(const Reach &reach, Range result) {
  const WindowAxis &window = reach.window;
  auto firstTap = [&](int64_t position) {
    return llvm::divideFloorSigned(position, reach.sharers) * window.stride - window.padLow;
  };
  return {firstTap(result.begin), firstTap(result.end - 1) + window.span()};
}

bool canBeCut(Operation *op) {
  return op->getNumResults() > 0 && hasStaticShapes(op) &&
         tensorTypeOf(op->getResult(0)).getNumElements() > 0;
}

/// The axes of the result that `axis` of an operand might become.
SmallVector<Axis> candidatesFor(OpOperand &operand, Axis axis) {
  Operation *op = operand.getOwner();
  if (isa<ReshapeOp>(op))
    return findReshapedAxes(operand.get(), axis, op->getResult(0));
  SmallVector<Axis> candidates;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(op->getResult(0))))
    for (const Passage &passage : findPassages(op, {static_cast<int64_t>(dimension)}))
      if (const std::optional<Reach> &reach = passage.operands[operand.getOperandNumber()];
          reach && axis.runs % reach->axis.runs == 0 && size % (axis.runs / reach->axis.runs) == 0)
        candidates.push_back({passage.axis.dimension, axis.runs / reach->axis.runs});
  return candidates;
}

} // namespace

Range Reach::of(Range result) const {
  auto firstFrom = [&](int64_t tap) {
    int64_t first = llvm::divideCeilSigned(tap, window.inputDilation);
    return isEndless ? first : std::clamp<int64_t>(first, 0, length);
  };
  Range taps = tapsOf(*this, result), range{firstFrom(taps.begin), firstFrom(taps.end)};
  if (isEndless)
    range.end = std::max(range.end, range.begin + 1);
  return isMirrored ? Range{length - range.end, length - range.begin} : range;
}

WindowAxis Reach::windowFor(Range result) const {
  Range taps = tapsOf(*this, result), range = of(result);
  WindowAxis piece = window;
  piece.padLow = range.size() == 0 ? 0 : range.begin * window.inputDilation - taps.begin;
  piece.padHigh = 0;
  piece.padHigh = taps.size() - piece.paddedSize(range.size());
  return piece;
}

bool Passage::isOneToOne() const {
  return isSeparable && llvm::all_of(operands, [](const std::optional<Reach> &reach) {
           return !reach || reach->window == WindowAxis();
         });
}

SmallVector<Value> Passage::build(TensorBuilder &b, Range range, ValueRange pieces) const {
  invariant(range.size() > 0 && pieces.size() == operands.size(),
            "a piece has positions, and is built from a piece of each operand");
  for (auto [operand, reach, piece] : llvm::zip_equal(op->getOperands(), operands, pieces))
    invariant(reach ? isSeparable || reach->axis.lengthIn(piece) == reach->of(range).size()
                    : piece.getType() == operand.getType(),
              "the piece of an operand is as long as its reach");
  return findRule(op->getName())->build({b, *this, range, pieces});
}

Passages findPassages(Operation *op, Axis axis) {
  const Rule *rule = findRule(op->getName());
  if (!rule || !canBeCut(op))
    return {};
  invariant(shapeOf(op->getResult(0))[axis.dimension] % axis.runs == 0,
            "the runs of an axis are of one length");
  Passages passages = rule->find(op, axis);
  llvm::erase_if(passages, [&](const Passage &passage) {
    // Any other op would take the end of one run and the start of the next for neighbours.
    return (axis.runs > 1 && !passage.isSeparable) ||
           llvm::any_of(passage.operands, [](const std::optional<Reach> &reach) {
             return reach && reach->window.size == 0;
           });
  });
  return passages;
}

std::optional<Passage> followAxis(OpOperand &operand, Axis axis) {
  if (!canBeCut(operand.getOwner()))
    return std::nullopt;
  for (Axis candidate : candidatesFor(operand, axis))
    for (const Passage &passage : findPassages(operand.getOwner(), candidate))
      if (const std::optional<Reach> &reach = passage.operands[operand.getOperandNumber()];
          reach && reach->axis == axis)
        return passage;
  return std::nullopt;
}

} // namespace faltung::graph
