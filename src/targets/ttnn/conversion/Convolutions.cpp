#include "conv/Features.h"
#include "conv/Layer.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using conv::Features;
using conv::Layer;
using stablehlo::WindowAxis;

/// Each block of input channels takes a core of its own.
constexpr int64_t maxChannelBlocks = 32;

Refusal checkConvolution(stablehlo::ConvolutionOp op) {
  for (Value tensor : {op.getLhs(), op.getRhs(), op.getResult()})
    if (!isa<FloatType>(getElementTypeOrSelf(tensor)))
      return "TTNN convolves only floats";
  Layer layer = Layer::of(op);
  Features used = featuresOf(layer), accepted = Features::Padding;
  if (layer.spatialRank() == 2)
    accepted |= Features::AsymmetricPadding | Features::FilterDilation | Features::FeatureGroups;
  accepted |= layer.spatialRank() == 2 && any(used & Features::InputDilation)
                  ? Features::InputDilation
                  : Features::Stride;
  bool fits = (layer.spatialRank() == 2 || layer.spatialRank() == 3) && !any(used & ~accepted);
  return fits ? "" : "TTNN has no such convolution; legalize for the ttnn profile first";
}

Shape listOf(const Layer &layer, int64_t WindowAxis::*field) {
  return llvm::map_to_vector<6>(layer.window, [&](const WindowAxis &axis) { return axis.*field; });
}

Value flattened(Converter &c, Value x) {
  return c.reshape(x, {1, 1, productOf(shapeOf(x).drop_back()), shapeOf(x).back()});
}

// In these three, `x` and `result` are channels last, and `w` is [O, I / groups, ...].

Value callConv2d(Converter &c, const Layer &layer, Value x, Value w, ArrayRef<int64_t> result,
                 Type element) {
  const WindowAxis &rows = layer.window[0], &columns = layer.window[1];
  ArrayRef<int64_t> shape = shapeOf(x);
  Value y = c.create<Conv2dOp>({1, 1, productOf(result.drop_back()), result.back()}, element,
                               flattened(c, x), w, Value(), shape[0], shape[1], shape[2],
                               listOf(layer, &WindowAxis::size), listOf(layer, &WindowAxis::stride),
                               Shape{rows.padLow, rows.padHigh, columns.padLow, columns.padHigh},
                               listOf(layer, &WindowAxis::windowDilation), layer.featureGroups);
  return c.reshape(y, result);
}

/// The library trims the full result by the same amount at both ends, less `output_padding`. What
/// else the padding asks for is cropped from its result, or is zeros around it.
Value callConvTranspose2d(Converter &c, const Layer &layer, Value x, Value w,
                          ArrayRef<int64_t> result, Type element) {
  ArrayRef<int64_t> shape = shapeOf(x), filter = shapeOf(w);
  int64_t groups = layer.featureGroups, taps = filter[2] * filter[3];
  w = c.permute(c.reshape(w, {groups, filter[0] / groups, filter[1], taps}), {0, 2, 1, 3});
  w = c.reshape(w, {groups * filter[1], filter[0] / groups, filter[2], filter[3]});

  Shape trim, extra, computed(result), low(4, 0), high(4, 0);
  for (auto [index, axis] : llvm::enumerate(layer.window)) {
    int64_t full = axis.span() - 1, surplus = axis.padHigh - axis.padLow;
    bool isDirect = axis.padLow <= full && surplus >= 0 && surplus < axis.inputDilation;
    int64_t padding = isDirect ? axis.padLow : std::min(full, std::max(axis.padLow, axis.padHigh));
    trim.append(2, full - padding);
    extra.push_back(isDirect ? surplus : 0);
    low[index + 1] = axis.padLow - padding;
    high[index + 1] = axis.padHigh - padding - extra.back();
    computed[index + 1] -= low[index + 1] + high[index + 1];
  }
  Value y = c.create<ConvTranspose2dOp>(
      {1, 1, productOf(ArrayRef(computed).drop_back()), result.back()}, element, flattened(c, x), w,
      Value(), shape[0], shape[1], shape[2], listOf(layer, &WindowAxis::size),
      listOf(layer, &WindowAxis::inputDilation), trim, listOf(layer, &WindowAxis::windowDilation),
      groups, extra);
  return c.pad(c.reshape(y, computed), low, high, 0);
}

Value callConv3d(Converter &c, const Layer &layer, Value x, Value w, ArrayRef<int64_t> result,
                 Type element) {
  auto missing = [](int64_t channels) { return (tileSize - channels % tileSize) % tileSize; };
  int64_t moreInputs = missing(shapeOf(x).back()), moreOutputs = missing(result.back());
  x = c.pad(c.typecast(x, element), Shape(5, 0), {0, 0, 0, 0, moreInputs}, 0);
  w = c.pad(c.typecast(w, element), Shape(5, 0), {moreOutputs, moreInputs, 0, 0, 0}, 0);

  int64_t channels = shapeOf(x).back(), block = tileSize;
  while (channels % block != 0 || channels / block > maxChannelBlocks)
    block += tileSize;
  Shape padded(result);
  padded.back() += moreOutputs;
  w = c.create<PrepareConv3dWeightsOp>({productOf(shapeOf(w).drop_front()), padded.back()}, element,
                                       w, block);
  Value y = c.create<Conv3dOp>(padded, element, x, w, Value(), listOf(layer, &WindowAxis::size),
                               listOf(layer, &WindowAxis::stride),
                               listOf(layer, &WindowAxis::padLow), block);
  return c.sliceAxis(y, 4, 0, result.back());
}

Value lowerConvolution(Converter &c, stablehlo::ConvolutionOp op) {
  Layer layer = Layer::of(op);
  if (layer.isEmpty())
    return c.full(Shape(shapeOf(op).size(), 1), 0, storedTypeOf(op));
  auto channelsLast = stablehlo::ActivationLayout::channelsLast(layer.spatialRank());
  auto outputsFirst = stablehlo::FilterLayout::channelsFirst(layer.spatialRank());
  Value x = c.permute(c[layer.lhs], conv::permutationBetween(layer.input, channelsLast));
  Value w = c.permute(c[layer.rhs], conv::permutationBetween(layer.filter, outputsFirst));
  Shape result = llvm::map_to_vector<6>(conv::permutationBetween(layer.output, channelsLast),
                                        [&](int64_t axis) { return shapeOf(op)[axis]; });
  auto *call = layer.spatialRank() == 3                           ? callConv3d
               : any(featuresOf(layer) & Features::InputDilation) ? callConvTranspose2d
                                                                  : callConv2d;
  return c.permute(call(c, layer, x, w, result, storedTypeOf(op)),
                   conv::permutationBetween(channelsLast, layer.output));
}

} // namespace

void addConvolutionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConvolution, checkConvolution);
}

} // namespace faltung::ttnn
