#include "kernel/lowering/PaddedAxis.h"

#include "support/Invariant.h"

using namespace mlir;

namespace faltung::kernel {

Values branchOnPadding(ScalarBuilder &b, ArrayRef<PaddedAxis> axes, ArrayRef<AffineExpr> positions,
                       ValueRange dimensions, function_ref<Values(ValueRange)> inside,
                       ValueRange outside) {
  if (axes.empty())
    return inside({});
  const PaddedAxis &axis = axes.front();
  invariant(axis.size > 0, "a tensor that is read through padding has elements");
  AffineExpr dilated = positions.front() - axis.low;
  Value offset = b.apply(dilated, dimensions);
  Value isInside;
  if (axis.low > 0)
    isInside = b.isAtLeast(offset, 0);
  if (axis.high > 0)
    isInside = b.both(isInside, b.isBelow(offset, (axis.size - 1) * axis.dilation + 1));
  if (axis.dilation > 1)
    isInside = b.both(isInside, b.isBelow(b.apply(dilated % axis.dilation, dimensions), 1));

  auto descend = [&] {
    Values indices = {axis.dilation > 1 ? b.apply(dilated.floorDiv(axis.dilation), dimensions)
                                        : offset};
    auto withRest = [&](ValueRange rest) {
      llvm::append_range(indices, rest);
      return inside(indices);
    };
    return branchOnPadding(b, axes.drop_front(), positions.drop_front(), dimensions, withRest,
                           outside);
  };
  return b.branch(isInside, descend, [&] { return Values(outside); });
}

} // namespace faltung::kernel
