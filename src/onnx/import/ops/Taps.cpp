#include "onnx/import/ops/Taps.h"

#include "onnx/import/ops/Axes.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

constexpr int64_t maxChoices = 256;

/// Taps of the first axes, joined.
struct Choice {
  Tensor place, isInside, weight;
};

} // namespace

Taps linearTaps(Tensor place) {
  Tensor below = elementwise("floor", {place}), share = place - below;
  return {{below, 1 - share}, {below + 1, share}};
}

Sampler::Sampler(Tensor x) : space(x.shape().drop_front(2)) {
  TensorBuilder &b = x.builder();
  rows = b.reshape(b.moveAxis(x, 1, x.rank() - 1), {x.size(0) * productOf(space), x.size(1)});
  rows = b.padAxis(rows, 0, 0, 1);
}

Tensor Sampler::sample(Tensor images, ArrayRef<Taps> taps, StringRef combiner) const {
  TensorBuilder &b = rows.builder();
  Type index = b.builder.getIntegerType(llvm::isInt<32>(productOf(rows.shape())) ? 32 : 64);
  images = convert(images, index);

  SmallVector<Choice> choices{{images, b.full(1, images.shape(), b.builder.getI1Type()), Tensor()}};
  for (auto [length, along] : llvm::zip_equal(space, taps)) {
    SmallVector<Choice> longer;
    for (const Tap &tap : along) {
      Tensor isInside = (tap.position >= 0) & (tap.position < length);
      Tensor position = convert(select(isInside, tap.position, 0), index);
      for (auto [place, wasInside, weight] : choices)
        longer.push_back({place * length + position, wasInside & isInside,
                          weight && tap.weight ? weight * tap.weight : tap.weight});
    }
    choices = std::move(longer);
    if (std::ssize(choices) > maxChoices)
      b.fail("a sample would read more than " + Twine(maxChoices) + " elements");
  }

  Tensor total;
  for (auto [place, isInside, weight] : choices) {
    // A weight of zero would not do, since the element that is read instead may be NaN.
    Tensor term = widen(take(rows, 0, select(isInside, place, rows.size(0) - 1)));
    if (weight)
      term =
          term * unsqueeze(convert(select(isInside, weight, 0), term.elementType()), images.rank());
    total = total ? elementwise(combiner, {total, term}) : term;
  }
  return total;
}

} // namespace faltung::onnx::reading
