#include "conv/rewrites/PatchProduct.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

Value multiplyPatches(TensorBuilder &b, const Layer &layer, Value patches) {
  Shape result = layer.resultShape(), positions(ArrayRef(result).drop_back());
  int64_t depth = productOf(shapeOf(layer.rhs).drop_back()), groups = layer.featureGroups;
  auto multiply = [&](Value x, Value w, ArrayRef<int64_t> batchAxes) {
    return b.dotGeneral(x, w,
                        {std::ssize(shapeOf(x)) - 1, std::ssize(batchAxes), batchAxes, batchAxes},
                        layer.elementType, layer.precision);
  };
  if (groups == 1) {
    positions.push_back(depth);
    Value x = b.reshape(patches, positions);
    return multiply(x, b.reshape(layer.rhs, {depth, result.back()}), {});
  }
  int64_t rows = productOf(positions), columns = result.back() / groups;
  Value x = b.moveAxis(b.reshape(patches, {rows, groups, depth}), 1, 0);
  Value w = b.moveAxis(b.reshape(layer.rhs, {depth, groups, columns}), 1, 0);
  return b.reshape(b.moveAxis(multiply(x, w, {0}), 0, 1), result);
}

} // namespace faltung::conv
