#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"
#include "targets/triton/planning/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

OpOperand &elementOf(Region &region) { return region.front().getTerminator()->getOpOperand(0); }

void convertElement(Region &region, Type type, bool isUnsigned) {
  OpOperand &element = elementOf(region);
  OpBuilder builder(element.getOwner());
  element.set(convertScalarToDtype(builder, region.getLoc(), element.get(), type, isUnsigned));
}

/// From (tap..., group, input channel, output channel).
template <typename Items>
Items inPackedOrder(Items items) {
  std::swap(items[items.size() - 2], items.back());
  std::rotate(items.begin(), items.end() - 3, items.end() - 1);
  return items;
}

void pack(ConvOp conv) {
  Region &filter = conv.getFilter();
  Type type = conv.getInputType();
  if (!isa<FloatType>(type) || type != elementOf(filter).get().getType() ||
      conv.getSumType().isF64()) {
    type = conv.getSumType();
    convertElement(conv.getInput(), type, conv.getUnsignedInput());
    convertElement(filter, type, conv.getUnsignedFilter());
    conv.setUnsignedInput(false);
    conv.setUnsignedFilter(false);
  }

  auto order = inPackedOrder(llvm::to_vector(llvm::seq(filter.getNumArguments())));
  auto evaluate = [&](OpBuilder &b, Location, ValueRange packed) {
    SmallVector<Value> point(packed.size());
    for (auto [from, index] : llvm::zip_equal(order, packed))
      point[from] = index;
    return cloneRegion(b, filter, point).front();
  };
  OpBuilder builder(findInvariantScope(filter));
  auto packed = MapOp::create(
      builder, conv.getLoc(),
      RankedTensorType::get(inPackedOrder(conv.getGeometry().getFilterExtents()), type), evaluate);
  simplifyRegions(packed);

  builder.setInsertionPoint(filter.front().getTerminator());
  elementOf(filter).set(tensor::ExtractOp::create(
      builder, conv.getLoc(), packed, inPackedOrder(SmallVector<Value>(filter.getArguments()))));
  simplifyRegions(conv);
}

} // namespace

LogicalResult packOperands(ModuleOp module) {
  llvm::for_each(collectOps<ConvOp>(module), pack);
  return success();
}

} // namespace faltung::triton
