#include "kernel/lowering/LowerAttention.h"

#include "kernel/indexing/RegionIndices.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// `point` has a value for each of the attention's dimensions that the element depends on.
Value read(Lowering &lowering, const Attention::Element &element, ValueRange point) {
  ScalarBuilder &b = lowering.builder;
  return lowering.read(element.tensor, applyIndices(b, b.getLoc(), element.indices, point));
}

Value evaluate(Lowering &lowering, const Attention::Term &term, ValueRange point, Value product) {
  if (term.isProduct)
    return convertScalar(lowering.builder, product, product.getType(),
                         getElementTypeOrSelf(term.element.tensor));
  if (term.operands.empty())
    return read(lowering, term.element, point);
  Values operands = llvm::map_to_vector(term.operands, [&](const Attention::Term &operand) {
    return evaluate(lowering, operand, point, product);
  });
  return lowering.emitScalar(term.element.tensor.getDefiningOp(), operands);
}

} // namespace

Value lowerAttention(Lowering &lowering, stablehlo::DotGeneralOp last, const Attention &attention) {
  ScalarBuilder &b = lowering.builder;
  Type f32 = b.getF32Type();
  auto typeOf = [&](int64_t rows, int64_t features) {
    return RankedTensorType::get({attention.groups, rows, features}, f32);
  };
  auto gather = [&](const Attention::Element &element, int64_t rows, int64_t features) {
    return lowering.map(typeOf(rows, features), [&](ValueRange at) {
      // The rows are either queries or keys.
      return convertScalar(b, read(lowering, element, {at[0], at[1], at[1], at[2]}),
                           getElementTypeOrSelf(element.tensor), f32);
    });
  };
  Value queries = gather(attention.query, attention.queries, attention.features);
  Value keys = gather(attention.key, attention.keys, attention.features);
  Value values = gather(attention.value, attention.keys, attention.valueFeatures);
  auto score = [&](ValueRange arguments) {
    return evaluate(lowering, attention.score, arguments.drop_back(), arguments.back());
  };
  Value result =
      b.make<AttentionOp>(typeOf(attention.queries, attention.valueFeatures), queries, keys, values,
                          attention.zeroesMaskedRows, lowering.inRegion(score));

  SmallVector<int64_t> extents(shapeOf(result));
  if (attention.isTransposed)
    std::swap(extents[1], extents[2]);
  ArrayRef<int64_t> shape = shapeOf(last);
  SmallVector<AffineExpr> point = delinearize(
      linearize(b.getContext(), b.getMultiDimIdentityMap(shape.size()).getResults(), shape),
      extents);
  if (attention.isTransposed)
    std::swap(point[1], point[2]);
  return lowering.map(last.getType(), [&](ValueRange indices) {
    Value sum = b.make<tensor::ExtractOp>(result, applyIndices(b, b.getLoc(), point, indices));
    return convertScalar(b, sum, f32, getElementTypeOrSelf(last.getType()));
  });
}

} // namespace faltung::kernel
