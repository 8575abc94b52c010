#include "targets/ttnn/Plans.h"
#include "targets/ttnn/conversion/Windows.h"
#include "targets/ttnn/ir/Rows.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Window;
using stablehlo::WindowAxis;

Shape listOf(const Window &window, int64_t WindowAxis::*field) {
  return llvm::map_to_vector<6>(window, [&](const WindowAxis &axis) { return axis.*field; });
}

Shape paddingOf(const Window &window) {
  return {window[0].padLow, window[0].padHigh, window[1].padLow, window[1].padHigh};
}

/// An op on flattened images. `arguments` stand between its input and its plan.
template <typename Op, typename... Arguments>
Value createPlanned(Builder &b, const WindowCall &call, const Chips &chips,
                    const Arguments &...arguments) {
  Sliding sliding = call.sliding();
  WindowPlan plan = *planWindow(sliding, chips);
  Type element = call.filter ? call.element : getElementTypeOrSelf(call.x);
  Value y = b.create<Op>(
      sliding.givenShape(plan), element, b.reshape(call.x, flattened(sliding.input)), arguments...,
      WindowPlan::shardingNames[plan.sharding], plan.axis, plan.slices, plan.blockPixels);
  return b.reshape(b.typecast(y, call.element), sliding.result());
}

/// The library fails on some such layers, which need no sum.
Value scaleChannels(Builder &b, const WindowCall &call) {
  int64_t channels = call.groups, pixels = productOf(shapeOf(call.x)) / channels;
  int64_t copies = shapeOf(call.filter).front() / channels;
  Value x = b.reshape(b.typecast(call.x, call.element), {pixels, channels, 1});
  Value w = b.reshape(b.typecast(call.filter, call.element), {1, channels, copies});
  return b.reshape(b.apply("multiply", {x, w}), call.sliding().result());
}

Value callConv2d(Builder &b, const WindowCall &call, const Chips &chips) {
  ArrayRef<int64_t> shape = shapeOf(call.x);
  return createPlanned<Conv2dOp>(b, call, chips, call.filter, Value(), shape[0], shape[1], shape[2],
                                 listOf(call.window, &WindowAxis::size),
                                 listOf(call.window, &WindowAxis::stride), paddingOf(call.window),
                                 listOf(call.window, &WindowAxis::windowDilation), call.groups);
}

Value callConvTranspose2d(Builder &b, const WindowCall &call, const Chips &chips) {
  ArrayRef<int64_t> shape = shapeOf(call.x), filter = shapeOf(call.filter);
  int64_t groups = call.groups, outputs = filter[0] / groups;
  Value w = b.reshape(call.filter, {groups, outputs, filter[1], filter[2] * filter[3]});
  w = b.reshape(b.permute(w, {0, 2, 1, 3}), {groups * filter[1], outputs, filter[2], filter[3]});
  Shape trim, extra;
  for (const WindowAxis &axis : call.window) {
    trim.append(2, axis.span() - 1 - axis.padLow);
    extra.push_back(axis.padHigh - axis.padLow);
  }
  return createPlanned<ConvTranspose2dOp>(
      b, call, chips, w, Value(), shape[0], shape[1], shape[2],
      listOf(call.window, &WindowAxis::size), listOf(call.window, &WindowAxis::inputDilation), trim,
      listOf(call.window, &WindowAxis::windowDilation), groups, extra);
}

Value callConv3d(Builder &b, const WindowCall &call, const Chips &chips) {
  Shape result = call.sliding().result();
  int64_t inputs = shapeOf(call.x).back(), outputs = result.back();
  int64_t moreInputs = roundUp(inputs, tileSize) - inputs;
  result.back() = roundUp(outputs, tileSize);
  Value x = b.pad(b.typecast(call.x, call.element), Shape(5, 0), {0, 0, 0, 0, moreInputs}, 0);
  Value w = b.pad(b.typecast(call.filter, call.element), Shape(5, 0),
                  {result.back() - outputs, moreInputs, 0, 0, 0}, 0);
  int64_t block = chooseChannelBlock(inputs + moreInputs, chips);
  w = b.create<PrepareConv3dWeightsOp>({productOf(shapeOf(w).drop_front()), result.back()},
                                       call.element, w, block);
  Value y = b.create<Conv3dOp>(
      result, call.element, x, w, Value(), listOf(call.window, &WindowAxis::size),
      listOf(call.window, &WindowAxis::stride), listOf(call.window, &WindowAxis::padLow), block);
  return b.sliceAxis(y, 4, 0, outputs);
}

/// `last` is a maximum's dilation, or a sum's divisor.
template <typename Op, typename Last>
Value callPool(Builder &b, const WindowCall &call, const Chips &chips, const Last &last) {
  ArrayRef<int64_t> shape = shapeOf(call.x);
  return createPlanned<Op>(b, call, chips, shape[0], shape[1], shape[2],
                           listOf(call.window, &WindowAxis::size),
                           listOf(call.window, &WindowAxis::stride), paddingOf(call.window), last);
}

} // namespace

Sliding WindowCall::sliding() const {
  int64_t channels = shapeOf(x).back();
  return {.input = Shape(shapeOf(x)),
          .window = window,
          .outputs = filter ? shapeOf(filter).front() : channels,
          .groups = filter ? groups : channels,
          .inputWidth = widthOf(x),
          .filterWidth = filter ? widthOf(filter) : 0,
          .resultWidth = filter ? element.getIntOrFloatBitWidth() / 8 : widthOf(x)};
}

bool fitsOneCall(const Sliding &sliding, const Chips &chips) {
  if (sliding.window.size() == 3)
    return conv3dCoreBytes(productOf(listOf(sliding.window, &WindowAxis::size)),
                           chooseChannelBlock(roundUp(sliding.input.back(), tileSize), chips),
                           sliding.resultWidth) <= smallestOf(chips).coreMemory;
  // Only the slices of such a layer that have no padding would be matrix products.
  if (sliding.isPointwise() && llvm::any_of(paddingOf(sliding.window), std::identity()))
    return false;
  return planWindow(sliding, chips).has_value();
}

Value emitOneCall(Builder &b, const WindowCall &call, const Chips &chips) {
  if (call.kind == WindowCall::Maximum)
    return callPool<MaxPool2dOp>(b, call, chips, listOf(call.window, &WindowAxis::windowDilation));
  if (call.kind == WindowCall::Sum)
    return callPool<AvgPool2dOp>(b, call, chips, /*last=*/1);
  if (call.window.size() == 3)
    return callConv3d(b, call, chips);
  if (call.sliding().isPointwise() && call.groups == shapeOf(call.x).back())
    return scaleChannels(b, call);
  return (call.sliding().isTransposed() ? callConvTranspose2d : callConv2d)(b, call, chips);
}

} // namespace faltung::ttnn
