#include "targets/cpu/planning/SplitTotals.h"

#include "kernel/indexing/RegionIndices.h"
#include "support/Integers.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Makes `total` hold parts of its boxes, and gives its users the reduction of those. There are
/// `boxes` along each index, of `parts` each.
void combineParts(OpBuilder &builder, Value total, arith::AtomicRMWKind kind,
                  ArrayRef<int64_t> boxes, ArrayRef<int64_t> parts) {
  auto type = cast<RankedTensorType>(total.getType());
  IndexSpace space(builder.getContext(), type.getShape());
  AffineExpr box =
      space.linearize(builder.getMultiDimIdentityMap(type.getRank()).getResults(), type.getShape());
  SmallVector<AffineExpr> place = space.delinearize(box, boxes);
  SmallVector<int64_t> shape;
  for (auto [index, count, each] : llvm::zip_equal(place, boxes, parts)) {
    index = space.simplify(index * each + space.addDimension(Interval::below(each)));
    shape.push_back(count * each);
  }
  total.setType(type.clone(shape));

  tensor::ExtractOp read;
  auto readPart = [&](OpBuilder &b, Location loc, ValueRange point) {
    read = tensor::ExtractOp::create(b, loc, total, applyIndices(b, loc, place, point));
    return SmallVector<Value>{read};
  };
  auto reduce = ReduceOp::create(builder, total.getLoc(), TypeRange(type), ArrayRef(kind), parts,
                                 ElementsBuilder(readPart));
  total.replaceAllUsesExcept(reduce.getResult(0), read);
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
  OpBuilder builder(conv.getContext());
  builder.setInsertionPointAfter(conv);
  for (auto [total, kind] : llvm::zip_equal(conv.getTotals(), conv.getCombiners()))
    combineParts(builder, total, kind, boxes, parts);
}

} // namespace faltung::cpu
