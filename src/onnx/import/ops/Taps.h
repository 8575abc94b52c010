// Reading images between their elements, at places that a tensor holds.
#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// One of the elements along an axis that each sample reads. Both parts broadcast to the samples.
struct Tap {
  /// Whole floats, which may be anywhere, or NaN.
  Tensor position;
  /// Null for 1.
  Tensor weight;
};

using Taps = llvm::SmallVector<Tap, 4>;

Taps linearTaps(Tensor place);

/// Holds each element's channels side by side, so that a tap reads them as one run.
class Sampler {
public:
  /// `x` is [images, channels, space...].
  explicit Sampler(Tensor x);

  /// Reads with one of the taps along each axis of space, and combines the weighted elements of all
  /// such choices. What is outside is zero. `images` says which image each sample is from. The
  /// result has its axes, and then the channels.
  Tensor sample(Tensor images, llvm::ArrayRef<Taps> taps, llvm::StringRef combiner = "add") const;

private:
  Shape space;
  /// A row for each element of each image, and then one of zeros.
  Tensor rows;
};

} // namespace faltung::onnx::reading
