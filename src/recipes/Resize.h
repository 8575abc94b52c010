// Resizing, one axis at a time. Names follow ONNX's Resize, and roundings PyTorch's CPU kernels.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

enum class ResizeFilter : uint8_t {
  Nearest,
  Linear,
  /// Keys' filter, with the coefficient -0.75, or -0.5 where it antialiases.
  Cubic,
  /// Of three lobes. It always antialiases.
  Lanczos,
  /// OpenCV's: the mean of what a result covers, unless some axis grows.
  Area
};

/// Where result `i` lies in the operand. The step is the reciprocal of the scale.
enum class ResizeCoordinates : uint8_t {
  HalfPixel,           ///< (i + 0.5) * step - 0.5
  AlignCorners,        ///< i * step, where the step is (length - 1) / (size - 1)
  Asymmetric,          ///< i * step
  HalfPixelForNearest, ///< (i + 0.5) * step
  HalfPixelCornerStep, ///< As HalfPixel, with the step of AlignCorners
  HalfPixelFused       ///< As HalfPixel, but rounded once even for the linear filter in f32
};

/// Which element is nearest to a position.
enum class ResizeRounding : uint8_t { HalfUp, Floor };

/// For a caller that has its own rule for where results lie. Weights are then computed in f64.
struct GivenPositions {
  /// Of a result along an axis of the operand. The nearest filter rounds it down.
  llvm::function_ref<double(int64_t axis, int64_t result)> positionOf;
  /// Of Keys' filter.
  double cubicCoefficient = -0.75;
  /// Whether what is beyond an edge has no weight. Otherwise it repeats the edge.
  bool excludesOutside = false;
};

struct Resizing {
  /// The result's length along each of `axes`.
  llvm::ArrayRef<int64_t> sizes;
  /// In ascending order; by default the last ones.
  llvm::ArrayRef<int64_t> axes;
  /// For each axis, the factor that its size was rounded from. 0, or no list, is size / length.
  llvm::ArrayRef<double> scales;
  ResizeFilter filter = ResizeFilter::Nearest;
  ResizeCoordinates coordinates = ResizeCoordinates::HalfPixel;
  ResizeRounding rounding = ResizeRounding::HalfUp;
  /// Widens the filter as an axis shrinks, and gives no weight to what is beyond the edges.
  bool antialiases = false;
  /// Computes positions and weights in f32 also for f64 and bytes, which otherwise have them in
  /// f64.
  bool hasF32Positions = false;
  /// Takes the place of the coordinates and the rounding, for the first three filters. A scale then
  /// says only how far antialiasing widens.
  std::optional<GivenPositions> given = std::nullopt;
};

/// The nearest filter takes any type, and the others floats or ui8. Bytes are summed in fixed
/// point, and rounded after each axis.
stablehlo::Tensor resize(stablehlo::Tensor x, const Resizing &resizing);

} // namespace faltung::recipes
