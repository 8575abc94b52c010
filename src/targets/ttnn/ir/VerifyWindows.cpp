#include "stablehlo/Window.h"
#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Window;

/// The window of a 2D op, after checking its lists.
template <typename Op>
FailureOr<Window> windowOf(Op op, ArrayRef<int64_t> dilation) {
  if (failed(expectList(op, "kernel_size", op.getKernelSize(), 2, 1)) ||
      failed(expectList(op, "stride", op.getStride(), 2, 1)) ||
      failed(expectList(op, "padding", op.getPadding(), 4, 0)) ||
      failed(expectList(op, "dilation", dilation, 2, 1)))
    return failure();
  Window window;
  for (size_t axis : {0, 1})
    window.push_back({.size = op.getKernelSize()[axis],
                      .stride = op.getStride()[axis],
                      .padLow = op.getPadding()[2 * axis],
                      .padHigh = op.getPadding()[2 * axis + 1],
                      .windowDilation = dilation[axis]});
  return window;
}

template <typename Op>
LogicalResult expectPlan(Op op, const Sliding &sliding) {
  const auto *sharding = llvm::find(WindowPlan::shardingNames, op.getSharding());
  if (sharding == std::end(WindowPlan::shardingNames) || op.getSliceAxis() > 1)
    return op.emitOpError("the sharding must be height, block or width, and slice_axis 0 or 1");
  WindowPlan plan{WindowPlan::Sharding(sharding - WindowPlan::shardingNames),
                  int64_t(op.getSliceAxis()), int64_t(op.getNumSlices()),
                  int64_t(op.getActBlockH())};
  if (failed(expectShape(op, "the result", op, sliding.givenShape(plan))))
    return failure();
  if (sliding.isPointwise()) {
    if (llvm::any_of(op.getPadding(), std::identity()) || sliding.groups == sliding.input.back())
      return op.emitOpError("a pointwise convolution can be neither padded nor depthwise");
    return success();
  }
  return expectFit(
      op, [&](const Chip &chip) { return findObstacle(sliding, plan, chip); },
      [&](const Chip &chip) { return coreBytes(sliding, plan, chip); });
}

/// Checks that the input is flattened images, and the result what the window and the plan give.
template <typename Op>
LogicalResult expectImages(Op op, const Sliding &sliding) {
  if (failed(expectList(op, "the input's sizes", sliding.input, 4, 1)) ||
      failed(expectShape(op, "the input", op.getInput(), flattened(sliding.input))))
    return failure();
  if (productOf(sliding.result()) == 0)
    return op.emitOpError("the window is larger than the padded input");
  return expectPlan(op, sliding);
}

template <typename Op>
LogicalResult verifyConv2d(Op op, const Window &window, bool isTransposed) {
  int64_t inputs = rowLengthOf(op.getInput()), outputs = rowLengthOf(op.getResult());
  auto groups = static_cast<int64_t>(op.getGroups());
  if (groups < 1 || inputs % groups != 0 || outputs % groups != 0)
    return op.emitOpError() << groups << " groups do not divide " << inputs << " and " << outputs
                            << " channels";
  Shape filter = isTransposed ? Shape{inputs, outputs / groups} : Shape{outputs, inputs / groups};
  llvm::append_range(filter, op.getKernelSize());
  if (failed(expectShape(op, "the weight", op.getWeight(), filter)) ||
      (op.getBias() && failed(expectShape(op, "the bias", op.getBias(), {1, 1, 1, outputs}))))
    return failure();
  Shape input{int64_t(op.getBatchSize()), int64_t(op.getInputHeight()), int64_t(op.getInputWidth()),
              inputs};
  return expectImages(op, {input, window, outputs, groups, widthOf(op.getInput()),
                           widthOf(op.getWeight()), widthOf(op)});
}

template <typename Op>
LogicalResult verifyPool(Op op, ArrayRef<int64_t> dilation) {
  FailureOr<Window> window = windowOf(op, dilation);
  if (failed(window))
    return failure();
  for (const stablehlo::WindowAxis &axis : *window)
    if (std::max(axis.padLow, axis.padHigh) > axis.size / 2)
      return op.emitOpError() << "padding [" << op.getPadding()
                              << "] is more than half the window [" << op.getKernelSize() << "]";
  int64_t channels = rowLengthOf(op.getInput());
  Shape input{int64_t(op.getBatchSize()), int64_t(op.getInputH()), int64_t(op.getInputW()),
              channels};
  return expectImages(op, {input, *window, channels, channels, widthOf(op), 0, widthOf(op)});
}

LogicalResult expectChannelBlocks(Operation *op, int64_t channels, int64_t block) {
  if (block > 0 && block % tileSize == 0 && channels % block == 0)
    return success();
  return op->emitOpError() << "C_in_block " << block << " must be a multiple of " << tileSize
                           << " that divides the " << channels << " input channels";
}

} // namespace

LogicalResult Conv2dOp::verify() {
  FailureOr<Window> window = windowOf(*this, getDilation());
  return failed(window) ? failure() : verifyConv2d(*this, *window, /*isTransposed=*/false);
}

LogicalResult ConvTranspose2dOp::verify() {
  FailureOr<Window> window = windowOf(*this, getDilation());
  if (failed(window) || failed(expectList(*this, "output_padding", getOutputPadding(), 2, 0)))
    return failure();
  for (auto [axis, extra] : llvm::zip_equal(*window, getOutputPadding())) {
    if (extra >= axis.stride)
      return emitOpError("output_padding must be less than the stride");
    axis.inputDilation = std::exchange(axis.stride, 1);
    axis.padLow = axis.span() - 1 - axis.padLow;
    axis.padHigh = axis.span() - 1 - axis.padHigh + extra;
    if (axis.padLow < 0)
      return emitOpError("padding must be less than the dilated window");
  }
  return verifyConv2d(*this, *window, /*isTransposed=*/true);
}

LogicalResult PrepareConv3dWeightsOp::verify() {
  ArrayRef<int64_t> filter = shapeOf(getWeight());
  if (filter.size() != 5)
    return emitOpError("the weight must be [O, I, D, H, W]");
  if (failed(expectChannelBlocks(*this, filter[1], getCInBlock())))
    return failure();
  return expectResult(*this, {productOf(filter.drop_front()), filter.front()});
}

LogicalResult Conv3dOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (shape.size() != 5)
    return emitOpError("the input must be [N, D, H, W, C]");
  int64_t inputs = shape.back(), outputs = rowLengthOf(getResult());
  if (failed(expectList(*this, "kernel_size", getKernelSize(), 3, 1)) ||
      failed(expectList(*this, "stride", getStride(), 3, 1)) ||
      failed(expectList(*this, "padding", getPadding(), 3, 0)) ||
      failed(expectChannelBlocks(*this, inputs, getCInBlock())) ||
      failed(expectShape(*this, "the weight", getWeight(),
                         {productOf(getKernelSize()) * inputs, outputs})) ||
      (getBias() && failed(expectShape(*this, "the bias", getBias(), {1, outputs}))))
    return failure();
  if (outputs % tileSize != 0)
    return emitOpError() << "the " << outputs << " output channels must be padded to " << tileSize;

  // The library cannot see this mistake, and gives wrong numbers.
  Value weight = getWeight();
  if (auto tiled = weight.getDefiningOp<ToLayoutOp>())
    weight = tiled.getInput();
  if (auto prepared = weight.getDefiningOp<PrepareConv3dWeightsOp>();
      prepared && prepared.getCInBlock() != getCInBlock())
    return emitOpError() << "C_in_block is " << getCInBlock()
                         << ", but the weight was prepared for " << prepared.getCInBlock();

  for (size_t axis : {0, 1, 2}) {
    int64_t padding = getPadding()[axis];
    shape[axis + 1] =
        stablehlo::WindowAxis{getKernelSize()[axis], getStride()[axis], padding, padding}
            .outputSize(shape[axis + 1]);
  }
  shape.back() = outputs;
  auto block = static_cast<int64_t>(getCInBlock());
  auto findObstacle = [&](const Chip &chip) {
    return inputs / block > chip.cores() ? "each block of input channels needs a core" : nullptr;
  };
  auto coreBytes = [&](const Chip &) {
    return conv3dCoreBytes(productOf(getKernelSize()), block, widthOf(getInput()));
  };
  return failed(expectResult(*this, shape)) ? failure() : expectFit(*this, findObstacle, coreBytes);
}

LogicalResult MaxPool2dOp::verify() { return verifyPool(*this, getDilation()); }

LogicalResult AvgPool2dOp::verify() {
  if (static_cast<int64_t>(getDivisorOverride()) < 1)
    return emitOpError("divisor_override must be positive");
  return verifyPool(*this, {1, 1});
}

} // namespace faltung::ttnn
