#include "targets/cpu/planning/SplitTotals.h"

#include "kernel/indexing/RegionIndices.h"
#include "support/Integers.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Makes the totals hold parts of their boxes, and gives their users the reduction of those. There
/// are `boxes` along each index, of `parts` each.
void combineParts(ConvOp conv, ArrayRef<int64_t> boxes, ArrayRef<int64_t> parts) {
  OpBuilder builder(conv.getContext());
  builder.setInsertionPointAfter(conv);
  auto first = cast<RankedTensorType>(conv.getTotals().front().getType());
  IndexSpace space(builder.getContext(), first.getShape());
  AffineExpr box = space.linearize(builder.getMultiDimIdentityMap(first.getRank()).getResults(),
                                   first.getShape());
  SmallVector<AffineExpr> place = space.delinearize(box, boxes);
  SmallVector<int64_t> shape;
  for (auto [index, count, each] : llvm::zip_equal(place, boxes, parts)) {
    index = space.simplify(index * each + space.addDimension(Interval::below(each)));
    shape.push_back(count * each);
  }
  SmallVector<Type> wanted(conv.getTotals().getTypes()), combined;
  for (Value total : conv.getTotals()) {
    auto type = cast<RankedTensorType>(total.getType());
    combined.push_back(type.clone(first.getShape()));
    total.setType(type.clone(shape));
  }

  auto readParts = [&](OpBuilder &b, Location loc, ValueRange point) {
    SmallVector<Value> indices = applyIndices(b, loc, place, point);
    return llvm::map_to_vector(conv.getTotals(), [&](Value total) -> Value {
      return tensor::ExtractOp::create(b, loc, total, indices);
    });
  };
  auto reduce = ReduceOp::create(builder, conv.getLoc(), combined, conv.getCombiners(), parts,
                                 ElementsBuilder(readParts));
  for (auto [total, type, result] :
       llvm::zip_equal(conv.getTotals(), wanted, reduce.getResults())) {
    Value whole = type == result.getType() ? Value(result)
                                           : ViewOp::create(builder, conv.getLoc(), type, result);
    total.replaceUsesWithIf(whole,
                            [&](OpOperand &use) { return !reduce->isAncestor(use.getOwner()); });
  }
}

} // namespace

void splitTotals(ConvOp conv, ArrayRef<int64_t> taskBox) {
  if (conv.getTotals().empty())
    return;
  SmallVector<int64_t> boxes = conv.countBoxes();
  SmallVector<int64_t> part, parts;
  for (auto [size, count, task] : llvm::zip_equal(*conv.getBox(), boxes, taskBox)) {
    part.push_back(count == 1 || size % task == 0 ? task : 1);
    parts.push_back(divideUp(size, part.back()));
  }
  if (productOf(parts) == 1)
    return;
  conv.setBox(part);
  combineParts(conv, boxes, parts);
}

} // namespace faltung::cpu
