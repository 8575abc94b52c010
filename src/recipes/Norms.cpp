#include "recipes/Norms.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

constexpr int64_t channelAxis = 1;

void requireChannels(StringRef norm, Tensor x, ArrayRef<Tensor> vectors) {
  requireFloats(norm, x);
  if (x.rank() <= channelAxis)
    x.builder().fail(norm + ": " + describe(x.getType()) +
                     " lacks an axis of batch or of channels");
  for (Tensor vector : vectors)
    if (vector && !vector.shape().equals(x.size(channelAxis)))
      x.builder().fail(norm + ": " + describe(x.getType()) + " has " + Twine(x.size(channelAxis)) +
                       " channels, but a vector for them is " + describe(vector.getType()));
}

/// Checks a norm over the axes from `first` on, and gives those.
Shape trailingAxes(StringRef norm, Tensor x, int64_t first, ArrayRef<Tensor> factors) {
  requireFloats(norm, x);
  if (first < 0 || first > x.rank())
    x.builder().fail(norm + ": the axis is " + Twine(first) + ", but the rank is " +
                     Twine(x.rank()));
  for (Tensor factor : factors)
    if (factor)
      requireExpandable(norm, factor, x.shape());
  return axesBetween(first, x.rank());
}

Normalized standardize(Tensor x, ArrayRef<int64_t> axes, double epsilon) {
  Tensor average = mean(x, axes);
  Tensor deviation = x - spreadOver(average, x, axes);
  Tensor variance = mean(deviation * deviation, axes);
  Tensor inverse = rsqrt(variance + epsilon);
  return {deviation * spreadOver(inverse, x, axes), average, variance, inverse};
}

/// Applies `affine` along `axis` or else the last axes, and gives the result the type of `like`.
Tensor finish(Tensor x, Affine affine, Tensor like, std::optional<int64_t> axis = std::nullopt) {
  auto read = [&](Tensor factor) {
    factor = convert(factor, x.elementType());
    return axis ? spread(factor, x, *axis) : factor;
  };
  if (affine.weight)
    x = x * read(affine.weight);
  if (affine.bias)
    x = x + read(affine.bias);
  return convert(x, like.elementType());
}

} // namespace

Tensor batchNorm(Tensor x, Tensor mean, Tensor variance, Affine affine, double epsilon) {
  requireChannels("batch_norm", x, {mean, variance, affine.weight, affine.bias});
  Tensor wide = widen(x);
  auto read = [&](Tensor vector) { return convert(vector, wide.elementType()); };
  // One factor and one offset are left for each channel, which are prepared with the weights.
  Tensor factor = rsqrt(read(variance) + epsilon);
  if (affine.weight)
    factor = factor * read(affine.weight);
  Tensor shift = read(mean) * factor;
  return finish(wide, {factor, affine.bias ? read(affine.bias) - shift : -shift}, x, channelAxis);
}

Normalized batchNormTraining(Tensor x, Affine affine, double epsilon) {
  requireChannels("batch_norm_training", x, {affine.weight, affine.bias});
  Normalized norm = standardize(widen(x), otherAxes(x, channelAxis), epsilon);
  norm.result = finish(norm.result, affine, x, channelAxis);
  return norm;
}

Normalized instanceNorm(Tensor x, Affine affine, double epsilon) {
  requireChannels("instance_norm", x, {affine.weight, affine.bias});
  Normalized norm = standardize(widen(x), axesBetween(channelAxis + 1, x.rank()), epsilon);
  norm.result = finish(norm.result, affine, x, channelAxis);
  return norm;
}

Normalized groupNorm(Tensor x, int64_t groups, Affine affine, double epsilon) {
  requireChannels("group_norm", x, {affine.weight, affine.bias});
  TensorBuilder &b = x.builder();
  int64_t channels = x.size(channelAxis);
  if (groups <= 0 || channels % groups != 0)
    b.fail("group_norm: " + Twine(channels) + " channels do not divide into " + Twine(groups) +
           " groups");
  Tensor grouped = b.reshapeAxes(widen(x), channelAxis, 1, {groups, channels / groups});
  Normalized norm = standardize(grouped, axesBetween(channelAxis + 1, grouped.rank()), epsilon);
  norm.result = finish(b.reshape(norm.result, x.shape()), affine, x, channelAxis);
  return norm;
}

Normalized layerNorm(Tensor x, int64_t firstAxis, Affine affine, double epsilon) {
  Shape axes = trailingAxes("layer_norm", x, firstAxis, {affine.weight, affine.bias});
  Normalized norm = standardize(widen(x), axes, epsilon);
  norm.result = finish(norm.result, affine, x);
  return norm;
}

Tensor rmsNorm(Tensor x, int64_t firstAxis, Tensor weight, double epsilon) {
  Shape axes = trailingAxes("rms_norm", x, firstAxis, weight);
  Tensor wide = widen(x);
  Tensor inverse = rsqrt(mean(wide * wide, axes) + epsilon);
  return finish(wide * spreadOver(inverse, wide, axes), {.weight = weight}, x);
}

} // namespace faltung::recipes
