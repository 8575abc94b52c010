#include "graph/rank/Wishes.h"

#include "graph/Lookups.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/Ops.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// The wish for an operand whose axes are the result's, some of them with other sizes. `sources`
/// has the operand's axis for each of the result's, or -1.
std::optional<Wish> carryBack(Wish wish, Sizes result, Sizes operand, Sizes sources) {
  std::optional<Parts> parts = partsOf(wish.order, result);
  if (!parts)
    return std::nullopt;
  Parts carried;
  for (Part part : *parts) {
    int64_t source = sources[part.axis], size = source < 0 ? 1 : operand[source];
    if (size != result[part.axis]) {
      if (countParts(*parts, part.axis) > 1)
        return std::nullopt;
      if (!wish.home.empty()) {
        int64_t outer = countBefore(carried, carried.size());
        std::optional<Shape> home = resizeRun(wish.home, outer, part.size, size);
        if (!home)
          return std::nullopt;
        wish.home = *home;
      }
      part.size = size;
    }
    part.axis = source;
    if (source >= 0)
      carried.push_back(part);
  }
  // Nothing says where an axis goes that the result has only once.
  if (countBefore(carried, carried.size()) != productOf(operand))
    return std::nullopt;
  wish.order = layoutOf(carried, operand);
  return wish;
}

std::optional<Wish> wishFor(OpOperand &use, const Wish &wish) {
  Operation *op = use.getOwner();
  Sizes result = shapeOf(op->getResult(0)), operand = shapeOf(use.get());
  if (isa<ReshapeOp>(op))
    return wish;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return wish.home.empty() ? std::nullopt
                             : carryBack(wish, result, operand, transpose.getPermutation());
  if (auto gather = dyn_cast<GatherOp>(op)) {
    std::optional<Take> take = use.getOperandNumber() == 0 ? Take::of(gather) : std::nullopt;
    if (!take || take->indexAxes.empty())
      return std::nullopt;
    Shape sources(result.size(), -1);
    for (auto [axis, place] : llvm::enumerate(take->places))
      sources[place < 0 ? take->indexAxes.front() : place] = int64_t(axis);
    return carryBack(wish, result, operand, sources);
  }
  if (operand.size() != result.size())
    return std::nullopt;
  if (isPointwise(op))
    return wish;
  if (!isa<SliceOp, PadOp, ConcatenateOp, ReverseOp, ReduceWindowOp, DynamicSliceOp,
           DynamicUpdateSliceOp>(op))
    return std::nullopt;
  return carryBack(wish, result, operand, llvm::to_vector(llvm::seq<int64_t>(result.size())));
}

} // namespace

bool Wish::isMetBy(const Layout &layout) const {
  if (layout == order || !hasBatch)
    return layout == order;
  int64_t count = productOf(Sizes(home).drop_front());
  std::optional<Layout> tail = tailOf(layout, count);
  return tail && tail == tailOf(order, count);
}

bool isPointwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() || isa<SelectOp, ClampOp>(op) ||
         (isa<BitcastConvertOp>(op) && shapeOf(op->getOperand(0)) == shapeOf(op->getResult(0)));
}

bool hasElements(Operation *op) {
  auto isFilled = [](Value x) { return productOf(shapeOf(x)) > 0; };
  return hasStaticShapes(op) && llvm::all_of(op->getOperands(), isFilled) &&
         llvm::all_of(op->getResults(), isFilled);
}

DenseMap<Value, Wish> findWishes(Operation *function) {
  DenseMap<Value, Wish> wishes;
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumResults() != 1 || !hasElements(op))
      return;
    if (auto convolution = dyn_cast<ConvolutionOp>(op)) {
      Convolution layer = Convolution::of(convolution);
      Sizes shape = shapeOf(convolution.getLhs());
      wishes[convolution.getLhs()] = {rowMajor(shape), Shape(shape),
                                      layer.input.batch == 0 && layer.batchGroups == 1};
    } else if (isa<DotGeneralOp>(op)) {
      for (Value operand : op->getOperands())
        wishes[operand] = {.order = rowMajor(shapeOf(operand))};
    } else if (auto found = wishes.find(op->getResult(0)); found != wishes.end()) {
      Wish own = found->second;
      for (OpOperand &use : op->getOpOperands())
        if (std::optional<Wish> wish = wishFor(use, own))
          wishes[use.get()] = std::move(*wish);
    }
  });
  return wishes;
}

} // namespace faltung::graph::rank
