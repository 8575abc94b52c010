// A convolution, and the packing of its filter.
#include "targets/cpu/opening/OpenRegion.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/planning/ConvLayout.h"
#include "targets/cpu/planning/SizeClass.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

bool isOpen(AxisAttr axis) { return axis.getOutput() > 1; }

/// The position of the slice's corner in the destination.
void writeStart(OpenFunction &function, ConvOp conv, Region &target) {
  OpenRegion region(function, target, {}, {});
  AffineExpr offset = region.space.constant(0);
  if (conv.getDestination()) {
    ArrayRef<int64_t> shape = conv.getType().getShape();
    SmallVector<AffineExpr> corner;
    for (auto [wanted, whole, size] :
         llvm::zip_equal(region.copy(conv.getStart(), {}), shape, conv.getSliceShape())) {
      Value start = arith::MaxSIOp::create(region.builder, function.loc, wanted,
                                           function.size(0, /*isOpen=*/false));
      start = arith::MinSIOp::create(region.builder, function.loc, start,
                                     function.size(whole - size, whole > size));
      corner.push_back(region.addIndex(start, {0, whole - size}, /*isOpen=*/true));
    }
    // With an index inside all others, every stride is left out.
    AffineExpr inner = region.addIndex(function.size(0, false), Interval::unknown(), true);
    offset = region.space.linearize(corner, shape) + inner;
  }
  region.yield(region.valueOf(offset));
}

void writeFilter(OpenFunction &function, Region &source, GeometryAttr geometry, Region &target) {
  SmallVector<int64_t> extents = geometry.getFilterExtents();
  OpenRegion filter(function, target, extents, SmallVector<bool>(extents.size()));
  filter.yield(filter.copy(source, filter.getIndices()));
}

void writeRegions(OpenFunction &function, ConvOp conv, OpenConvOp open) {
  GeometryAttr geometry = conv.getGeometry();
  SmallVector<bool> areOpen = llvm::map_to_vector(geometry.getAxes(), isOpen);
  areOpen.append(2, false);

  OpenRegion input(function, open.getInput(), geometry.getInputExtents(), areOpen);
  input.yield(input.copy(conv.getInput(), input.getIndices()));

  OpenRegion output(function, open.getOutput(), geometry.getOutputExtents(), areOpen);
  Value sum = output.addArgument(conv.getSumType());
  AffineExpr start = output.addIndex(output.addArgument(output.builder.getIndexType()),
                                     Interval::unknown(), /*isOpen=*/false);
  SmallVector<Value> values = output.copy(conv.getOutput(), output.getIndices(), sum);
  output.store(values.front(), function.bufferOf(conv.getResult()),
               conv.getResultAddress().replaceDims(output.getIndices()) + start);
  output.yield(ArrayRef(values).drop_front());

  writeStart(function, conv, open.getStart());
  if (!conv.getFilter().empty())
    writeFilter(function, conv.getFilter(), geometry, open.getFilter());
}

DenseBoolArrayAttr findSummed(ConvOp conv, const ConvLayout &layout) {
  if (!conv.getBox())
    return nullptr;
  SmallVector<bool> summed;
  for (auto [size, task] : llvm::zip_equal(*conv.getBox(), layout.getTaskBox()))
    summed.push_back(size == task);
  return DenseBoolArrayAttr::get(conv.getContext(), summed);
}

} // namespace

int64_t openConv(OpenFunction &function, ConvOp conv, const ConvPlan &plan, Stage stage) {
  GeometryAttr geometry = conv.getGeometry();
  ConvLayout layout(geometry, plan);
  SmallVector<Value> inputs, outputs, block, blocks;
  SmallVector<int64_t> overhangs;
  for (const AxisLayout &along : layout.axes) {
    AxisAttr axis = along.axis;
    inputs.push_back(function.size(axis.getInput(), isOpen(axis)));
    outputs.push_back(function.size(axis.getOutput(), isOpen(axis)));
    block.push_back(function.size(along.block, isOpen(axis)));
    blocks.push_back(function.size(along.blocks, isOpen(axis)));
    // With a stride it differs between odd and even sizes, but seldom passes the padding.
    overhangs.push_back(std::max(findOverhang(axis), axis.getPadding()));
  }
  bool sharesFilter = !stage.task && layout.sharesFilter();
  SmallVector<Value> channelBlocks;
  for (bool isHere : {sharesFilter, !sharesFilter})
    channelBlocks.push_back(
        function.size(isHere ? layout.outputBlocks : 1, layout.outputBlocks > 1));

  auto totals =
      llvm::map_to_vector(conv.getTotals(), [&](Value v) { return function.bufferOf(v); });
  auto open = function.createTask<OpenConvOp>(
      inputs, outputs, block, blocks, channelBlocks, function.bufferOf(conv.getPacked()), totals,
      stage.task, stage.usedScratch, withoutExtents(geometry),
      PlanAttr::get(conv.getContext(), plan.forUsualBlock()), overhangs, conv.getUnsignedInput(),
      findInputOrder(conv) == MemoryOrder::PositionsLast,
      findResultOrder(conv) == MemoryOrder::PositionsLast, conv.getKindsAttr(),
      findSummed(conv, layout));
  writeRegions(function, conv, open);
  return layout.tasks;
}

int64_t openPackFilter(OpenFunction &function, PackFilterOp pack, const ConvPlan &plan) {
  GeometryAttr geometry = pack.getGeometry();
  ConvPlan packing = plan.forPacking();
  auto open = function.createTask<OpenPackOp>(function.bufferOf(pack), withoutExtents(geometry),
                                              PlanAttr::get(pack.getContext(), packing),
                                              pack.getUnsignedFilter());
  writeFilter(function, pack.getFilter(), geometry, open.getFilter());
  ConvLayout layout(geometry, packing);
  return layout.filters * layout.outputBlocks * layout.inputBlocks * layout.panels;
}

} // namespace faltung::cpu
