// The discrete Fourier transform, as matrix products. A signal is [..., samples, parts], with a
// real part and perhaps an imaginary one.
#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

inline constexpr int64_t maxFourierLength = 1 << 22;

struct Fourier {
  /// A shorter signal ends in zeros.
  int64_t length;
  /// How many of the first are given.
  int64_t bins;
  /// This only turns the other way, and divides by nothing.
  bool isInverse = false;
  bool givesReals = false;
};

/// [bins, parts, samples, parts]: what each part of each sample gives to each part of each bin.
Tensor basisOf(Tensor signal, int64_t samples, const Fourier &fourier);

Tensor transform(Tensor signal, const Fourier &fourier);

} // namespace faltung::onnx::reading
