#include "onnx/import/ops/Fourier.h"

#include "onnx/import/ops/Axes.h"

#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// Up to the first, one product is quickest. The second bounds the memory of a basis.
constexpr int64_t longestUnsplit = 512, longestPrime = 8192;

/// The cosine and the sine of `row * column` steps of the transform.
std::array<Tensor, 2> rotationsOf(Tensor like, int64_t rows, int64_t columns,
                                  const Fourier &fourier) {
  TensorBuilder &b = like.builder();
  double angle = (fourier.isInverse ? 2 : -2) * std::numbers::pi / double(fourier.length);
  auto along = [&](int64_t axis) { return b.iota({rows, columns}, b.builder.getI32Type(), axis); };
  Tensor steps = elementwise("remainder", {along(0) * along(1), fourier.length});
  Tensor angles = b.iota({fourier.length}, b.builder.getF64Type(), 0) * angle;
  auto read = [&](Tensor table) { return take(convert(table, like.elementType()), 0, steps); };
  return {read(cos(angles)), read(sin(angles))};
}

/// The largest one up to the square root.
int64_t factorOf(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(length));
  while (length % factor != 0)
    --factor;
  return factor;
}

} // namespace

Tensor basisOf(Tensor signal, int64_t samples, const Fourier &fourier) {
  TensorBuilder &b = signal.builder();
  auto [cosine, sine] = rotationsOf(signal, fourier.bins, samples, fourier);
  Tensor basis = stack({stack({cosine, -sine}, 2), stack({sine, cosine}, 2)}, 1);
  return b.sliceAxis(b.sliceAxis(basis, 3, 0, signal.shape().back()), 1, 0,
                     fourier.givesReals ? 1 : 2);
}

Tensor transform(Tensor signal, const Fourier &fourier) {
  TensorBuilder &b = signal.builder();
  int64_t axis = signal.rank() - 2, samples = signal.size(axis), rows = factorOf(fourier.length);
  if (rows == 1 && fourier.length > longestPrime)
    b.fail("the length has the prime factor " + Twine(fourier.length) + ", but none may be above " +
           Twine(longestPrime));
  if (rows == 1 || fourier.length <= longestUnsplit)
    return b.dotGeneral(signal, basisOf(signal, samples, fourier),
                        {{axis, axis + 1}, {2, 3}, {}, {}}, {}, b.highestPrecision());

  // Cooley and Tukey's step: with the samples as a matrix, transform its columns and then its rows.
  int64_t columns = fourier.length / rows;
  Tensor x =
      b.reshapeAxes(b.padAxis(signal, axis, 0, fourier.length - samples), axis, 1, {rows, columns});
  x = transform(b.moveAxis(x, axis, axis + 1), {rows, rows, fourier.isInverse});
  auto [cosine, sine] = rotationsOf(x, columns, rows, fourier);
  Tensor real = elementAlong(x, axis + 2, 0), imaginary = elementAlong(x, axis + 2, 1);
  x = stack({real * cosine - imaginary * sine, real * sine + imaginary * cosine}, axis + 2);
  int64_t needed = divideUp(fourier.bins, rows);
  x = transform(b.moveAxis(x, axis, axis + 1),
                {columns, needed, fourier.isInverse, fourier.givesReals});
  x = b.reshapeAxes(b.moveAxis(x, axis, axis + 1), axis, 2, needed * rows);
  return b.sliceAxis(x, axis, 0, fourier.bins);
}

} // namespace faltung::onnx::reading
