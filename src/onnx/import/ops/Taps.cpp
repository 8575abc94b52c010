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

Tensor sample(Tensor x, Tensor images, ArrayRef<Taps> taps, StringRef combiner) {
  TensorBuilder &b = x.builder();
  ArrayRef<int64_t> space = x.shape().drop_front(2);
  Type index = b.builder.getIntegerType(llvm::isInt<32>(productOf(x.shape())) ? 32 : 64);
  images = convert(images, index);

  SmallVector<Choice> choices{
      {fullLike(images, 0), b.full(1, images.shape(), b.builder.getI1Type()), Tensor()}};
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

  Tensor planes = b.reshapeAxes(x, 2, std::ssize(space), productOf(space)), total;
  int64_t last = images.rank();
  auto forChannels = [&](Tensor value) { return unsqueeze(expand(value, images.shape()), last); };
  for (auto [place, isInside, weight] : choices) {
    Tensor term = widen(b.gather(planes, stack({images, place}, last), {0, 2}));
    if (weight)
      term = term * forChannels(convert(weight, term.elementType()));
    // A weight of zero would not do, since the element that is read instead may be NaN.
    term = select(forChannels(isInside), term, 0);
    total = total ? elementwise(combiner, {total, term}) : term;
  }
  return total;
}

} // namespace faltung::onnx::reading
