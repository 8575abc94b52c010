#include "conv/Features.h"
#include "conv/Layer.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/conversion/Windows.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using conv::Features;
using conv::Layer;
using stablehlo::WindowAxis;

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

/// The library trims a transposed convolution's full result by the same amount at both ends, less
/// `output_padding`. What else the padding asks for is cropped from its result, or is zeros around
/// it.
Value emitTransposed(Converter &c, WindowCall call) {
  Shape low(4, 0), high(4, 0);
  for (auto [index, axis] : llvm::enumerate(call.window)) {
    int64_t full = axis.span() - 1, surplus = axis.padHigh - axis.padLow;
    if (axis.padLow >= 0 && axis.padLow <= full && surplus >= 0 && surplus < axis.inputDilation)
      continue;
    int64_t padding = std::clamp<int64_t>(std::max(axis.padLow, axis.padHigh), 0, full);
    if (WindowAxis{axis.size, 1, padding, padding, axis.inputDilation, axis.windowDilation}
            .outputSize(shapeOf(call.x)[index + 1]) == 0)
      padding = full;
    low[index + 1] = std::exchange(axis.padLow, padding) - padding;
    high[index + 1] = std::exchange(axis.padHigh, padding) - padding;
  }
  return c.pad(emitWindow(c, call, c.chips), low, high, 0);
}

Value lowerConvolution(Converter &c, stablehlo::ConvolutionOp op) {
  Layer layer = Layer::of(op);
  if (layer.isEmpty())
    return c.full(Shape(shapeOf(op).size(), 1), 0, storedTypeOf(op));
  auto channelsLast = stablehlo::ActivationLayout::channelsLast(layer.spatialRank());
  auto outputsFirst = stablehlo::FilterLayout::channelsFirst(layer.spatialRank());
  Value x = c.permute(c[layer.lhs], conv::permutationBetween(layer.input, channelsLast));
  Value w = c.permute(c[layer.rhs], conv::permutationBetween(layer.filter, outputsFirst));
  WindowCall call{WindowCall::Convolution, x, w, layer.window, layer.featureGroups,
                  storedTypeOf(op)};
  Value y = any(featuresOf(layer) & Features::InputDilation) ? emitTransposed(c, call)
                                                             : emitWindow(c, call, c.chips);
  return c.permute(y, conv::permutationBetween(channelsLast, layer.output));
}

} // namespace

void addConvolutionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConvolution, checkConvolution);
}

} // namespace faltung::ttnn
