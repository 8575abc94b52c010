#include "targets/ttnn/preparation/Regrouping.h"

using namespace mlir;

namespace faltung::ttnn {

std::optional<Regrouping> Regrouping::of(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (llvm::is_contained(from, 0))
    return std::nullopt;
  Regrouping regrouping;
  int64_t toAxis = -1, toLeft = 1;
  for (int64_t fromAxis : llvm::seq<int64_t>(std::ssize(from))) {
    for (int64_t fromLeft = from[fromAxis]; fromLeft > 1;) {
      while (toLeft == 1)
        toLeft = to[++toAxis];
      int64_t size = std::min(fromLeft, toLeft);
      if (fromLeft % size != 0 || toLeft % size != 0)
        return std::nullopt;
      regrouping.factors.push_back({size, fromAxis, toAxis});
      fromLeft /= size;
      toLeft /= size;
    }
  }
  return regrouping;
}

stablehlo::Shape Regrouping::sizes(function_ref<bool(const Factor &)> isKept) const {
  return llvm::map_to_vector<6>(
      factors, [&](const Factor &factor) { return isKept(factor) ? factor.size : 1; });
}

} // namespace faltung::ttnn
