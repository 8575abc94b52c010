// Norms of floats. Each is computed in at least f32, and its result has the operand's type. Where a
// norm has channels, they are axis 1. Statistics are written in the form that --kernel-fuse-moments
// takes in one pass.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

/// What the normalised elements are multiplied by, and what is then added. Either may be null.
struct Affine {
  stablehlo::Tensor weight, bias;
};

/// The statistics stay in the type that they are computed in, and lack the axes that they are of.
struct Normalized {
  stablehlo::Tensor result, mean, variance;
  /// 1 / sqrt(variance + epsilon)
  stablehlo::Tensor inverseDeviation;
};

// The weight and the bias of these have an element for each channel.

/// With a given mean and variance for each channel, as in inference.
stablehlo::Tensor batchNorm(stablehlo::Tensor x, stablehlo::Tensor mean, stablehlo::Tensor variance,
                            Affine affine, double epsilon);
/// With the statistics of each channel over the whole batch, as in training.
Normalized batchNormTraining(stablehlo::Tensor x, Affine affine, double epsilon);
/// Over each channel of each example.
Normalized instanceNorm(stablehlo::Tensor x, Affine affine, double epsilon);
/// Over each of `groups` runs of channels of each example.
Normalized groupNorm(stablehlo::Tensor x, int64_t groups, Affine affine, double epsilon);

// These are over `firstAxis` and all that follow. The weight and the bias broadcast to `x`.

Normalized layerNorm(stablehlo::Tensor x, int64_t firstAxis, Affine affine, double epsilon);
/// Divides by the root mean square, and subtracts no mean.
stablehlo::Tensor rmsNorm(stablehlo::Tensor x, int64_t firstAxis, stablehlo::Tensor weight,
                          double epsilon);

} // namespace faltung::recipes
