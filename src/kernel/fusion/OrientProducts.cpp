#include "kernel/fusion/OrientProducts.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"
#include "support/Integers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// Whether the axis and the next one are pointwise, and totals keep both or combine both whole.
bool canJoinAxes(ConvOp conv, unsigned first) {
  if (!llvm::all_of(conv.getGeometry().getAxes().slice(first, 2),
                    std::mem_fn(&AxisAttr::isPointwise)))
    return false;
  if (conv.getTotals().empty())
    return true;
  SmallVector<int64_t> boxes = conv.countBoxes();
  return productOf(conv.getBox()->slice(first, 2)) == 1 || boxes[first] * boxes[first + 1] == 1;
}

void joinAxes(ConvOp conv, unsigned first) {
  MLIRContext *context = conv.getContext();
  GeometryAttr geometry = conv.getGeometry();
  SmallVector<AxisAttr> axes(geometry.getAxes());
  int64_t inner = axes[first + 1].getInput();
  axes[first] = AxisAttr::get(context, axes[first].getInput() * inner);
  axes.erase(axes.begin() + first + 1);

  auto oldIndices = [&](unsigned count) {
    SmallVector<AffineExpr> indices(AffineMap::getMultiDimIdentityMap(count, context).getResults());
    AffineExpr joined = indices[first];
    indices[first] = joined % inner;
    indices.insert(indices.begin() + first, joined.floorDiv(inner));
    return indices;
  };
  for (Region *region : {&conv.getInput(), &conv.getFilter(), &conv.getOutput()}) {
    unsigned count = getIndexExtents(*region).size() - 1;
    reindexRegion(*region, count, oldIndices(count));
  }
  if (conv.getBox()) {
    SmallVector<int64_t> box(*conv.getBox());
    box[first] *= box[first + 1];
    box.erase(box.begin() + first + 1);
    conv.setBox(box);
  }
  unsigned count = axes.size() + 2;
  conv.setResultMap(conv.getResultMap().replaceDimsAndSymbols(oldIndices(count), {}, count, 0));
  conv.setGeometryAttr(GeometryAttr::get(context, geometry.getGroups(), geometry.getInputChannels(),
                                         geometry.getOutputChannels(), axes));
}

/// The rows become the output channels, and the output channels the rows.
void swapOperands(ConvOp conv) {
  MLIRContext *context = conv.getContext();
  auto d = [&](unsigned position) { return getAffineDimExpr(position, context); };
  reindexRegion(conv.getInput(), 4, {d(3), d(1), d(2)});
  reindexRegion(conv.getFilter(), 3, {getAffineConstantExpr(0, context), d(1), d(2), d(0)});
  Region input;
  input.takeBody(conv.getFilter());
  conv.getFilter().takeBody(conv.getInput());
  conv.getInput().takeBody(input);
  bool wasInputUnsigned = conv.getUnsignedInput();
  conv.setUnsignedInput(conv.getUnsignedFilter());
  conv.setUnsignedFilter(wasInputUnsigned);

  SmallVector<AffineExpr> swapped = {d(2), d(1), d(0)};
  reindexRegion(conv.getOutput(), 3, swapped);
  conv.setResultMap(conv.getResultMap().replaceDimsAndSymbols(swapped, {}, 3, 0));
  GeometryAttr old = conv.getGeometry();
  conv.setGeometryAttr(GeometryAttr::get(context, old.getGroups(), old.getInputChannels(),
                                         old.getAxes().front().getOutput(),
                                         AxisAttr::get(context, old.getOutputChannels())));
}

} // namespace

Operation *findInvariantScope(Region &region) {
  Operation *scope = region.getParentOp();
  while (auto loop = scope->getParentOfType<scf::WhileOp>()) {
    auto isOutside = [&](Value tensor) {
      return !loop->isAncestor(tensor.getParentRegion()->getParentOp());
    };
    if (!readsOnly(region, isOutside))
      break;
    scope = loop;
  }
  return scope;
}

LogicalResult orientProducts(ModuleOp module) {
  graph::WeightAnalysis weights(module);
  module.walk([&](ConvOp conv) {
    if (conv.getPlan())
      return;
    bool hasChanged = false;
    for (unsigned axis = conv.getGeometry().getAxes().size() - 1; axis-- > 0;) {
      if (canJoinAxes(conv, axis)) {
        joinAxes(conv, axis);
        hasChanged = true;
      }
    }

    auto constancyOf = [&](Region &region) {
      return weights.readsOnlyWeights(region) ? 2 : findInvariantScope(region) != conv ? 1 : 0;
    };
    ArrayRef<AxisAttr> axes = conv.getGeometry().getAxes();
    if (axes.size() == 1 && axes.front().isPointwise() && conv.getTotals().empty() &&
        constancyOf(conv.getInput()) > constancyOf(conv.getFilter())) {
      swapOperands(conv);
      hasChanged = true;
    }
    if (hasChanged)
      simplifyRegions(conv);
  });
  return success();
}

} // namespace faltung::kernel
