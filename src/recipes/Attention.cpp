#include "recipes/Attention.h"

#include "recipes/Softmax.h"
#include "stablehlo/building/Arrays.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

int64_t positionsOf(Tensor x) { return x.size(x.rank() - 2); }
int64_t featuresOf(Tensor x) { return x.size(x.rank() - 1); }
int64_t headsOf(Tensor x) { return x.rank() > 2 ? x.size(x.rank() - 3) : 1; }

void checkOperands(Tensor query, Tensor key, Tensor value) {
  TensorBuilder &b = query.builder();
  for (Tensor operand : {query, key, value}) {
    requireFloats("attention", operand);
    if (operand.rank() < 2)
      b.fail("attention: " + describe(operand.getType()) +
             " lacks an axis of positions or of features");
  }
  if (featuresOf(query) != featuresOf(key))
    b.fail("attention: a query has " + Twine(featuresOf(query)) + " features, but a key has " +
           Twine(featuresOf(key)));
  if (positionsOf(key) != positionsOf(value))
    b.fail("attention: there are " + Twine(positionsOf(key)) + " keys, but " +
           Twine(positionsOf(value)) + " values");
}

/// Repeats each head of `x` for the run of `heads` that it serves. A single one broadcasts.
Tensor repeatHeads(Tensor x, int64_t heads) {
  TensorBuilder &b = x.builder();
  int64_t own = headsOf(x), axis = x.rank() - 3;
  if (own <= 1 || heads == 1)
    return x;
  if (heads % own != 0)
    b.fail("attention: the query's " + Twine(heads) + " heads do not divide among the " +
           Twine(own) + " of " + describe(x.getType()));
  Shape runs(x.shape()), kept = axesBetween(0, x.rank() + 1);
  runs.insert(runs.begin() + axis + 1, heads / own);
  kept.erase(kept.begin() + axis + 1);
  return b.reshapeAxes(b.broadcast(x, runs, kept), axis, 2, heads);
}

Tensor applyMasks(Tensor scores, const AttentionOptions &options) {
  TensorBuilder &b = scores.builder();
  Number hidden = lowestOf(scores.elementType());
  if (options.isCausal) {
    Tensor queries = b.iota(scores.shape(), b.builder.getI32Type(), scores.rank() - 2);
    Tensor keys = b.iota(scores.shape(), b.builder.getI32Type(), scores.rank() - 1);
    scores = select(keys <= queries, scores, hidden);
  }
  if (!options.mask)
    return scores;
  requireExpandable("attention", options.mask, scores.shape());
  Tensor mask = expand(options.mask, scores.shape());
  return mask.elementType().isInteger(1) ? select(mask, scores, hidden)
                                         : scores + convert(mask, scores.elementType());
}

} // namespace

Tensor attention(Tensor query, Tensor key, Tensor value, const AttentionOptions &options) {
  checkOperands(query, key, value);
  key = repeatHeads(key, headsOf(query));
  value = repeatHeads(value, headsOf(query));
  double scale = options.scale.value_or(std::pow(std::max<int64_t>(featuresOf(query), 1), -0.5));
  Tensor scaled = matmul(query, key, /*isRightTransposed=*/true) * scale, capped = scaled;
  if (options.cap != 0)
    capped = elementwise("tanh", {scaled / options.cap}) * options.cap;
  Tensor masked = applyMasks(capped, options);
  Tensor weights =
      softmax(masked, masked.rank() - 1, options.mask ? MaskedRows::Zero : MaskedRows::NaN);
  if (options.steps)
    *options.steps = {scaled, capped, masked, weights};
  return convert(matmul(weights, widen(value)), query.elementType());
}

} // namespace faltung::recipes
