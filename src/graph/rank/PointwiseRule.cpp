// An elementwise op works in the layout of its largest operand, and once for what all spread.
#include "graph/rank/Limiter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// The result's layout, and its runs along which each operand is either spread or not.
struct Plan {
  Layout layout;
  Shape runs;
  SmallVector<SmallVector<bool>> isSpread;
};

bool isSpreadAt(const View &view, int64_t stride) {
  return llvm::any_of(view.layout, [&](const Factor &factor) {
    return factor.isSpread && factor.stride <= stride && stride < factor.stride * factor.size;
  });
}

std::optional<Plan> planFor(ArrayRef<View> views, const Layout &order, int64_t maxRank) {
  std::optional<Layout> factors = order;
  for (const View &view : views)
    if (factors = cutAt(*factors, stridesOf(view.layout)); !factors)
      return std::nullopt;
  Plan plan;
  for (Factor &factor : *factors) {
    SmallVector<bool> spreads;
    for (const View &view : views)
      spreads.push_back(isSpreadAt(view, factor.stride));
    factor.isSpread = !llvm::is_contained(spreads, false);
    if (factor.isSpread)
      continue;
    if (plan.runs.empty() || plan.isSpread.back() != spreads) {
      plan.runs.push_back(1);
      plan.isSpread.push_back(spreads);
    }
    plan.runs.back() *= factor.size;
  }
  plan.layout = joined(*factors);
  return std::ssize(plan.runs) <= maxRank ? std::optional(plan) : std::nullopt;
}

} // namespace

bool convertPointwiseOp(Limiter &limiter, Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions() != 0 || !isPointwise(op))
    return false;
  Value result = op->getResult(0);
  Shape shape(shapeOf(result));
  SmallVector<View> views;
  for (Value operand : op->getOperands())
    if (View &view = views.emplace_back(limiter.viewOf(operand)); view.shape != shape)
      view = {shape, view.holder, rowMajor(shape, /*isSpread=*/true), view.isWeight};
  auto importanceOf = [](const View &view) {
    return std::pair(productOf(view.home()), !view.isWeight);
  };
  View &main = *llvm::max_element(views, [&](const View &one, const View &other) {
    return importanceOf(one) < importanceOf(other);
  });
  const Wish *wish = limiter.wishFor(result);
  Layout order =
      wish && (hasSpread(main.layout) || main.isWeight) ? wish->order : orderOf(main.layout);
  for (View &view : views)
    view = limiter.align(view, order);

  int64_t maxRank = limiter.limit.maxRank;
  std::optional<Plan> plan = planFor(views, order, maxRank);
  for (View *view = views.begin(); !plan; ++view) {
    *view = limiter.densify(*view);
    plan = planFor(views, order, maxRank);
  }

  Shape home = mergeLeading(main.home(), maxRank);
  if (productOf(home) != productOf(plan->runs))
    home = plan->layout == rowMajor(shape) ? mergeLeading(shape, maxRank) : plan->runs;
  Shape working = shapeAround(plan->runs, home, maxRank);
  Shape places = *runOfEachAxis(plan->runs, working);
  SmallVector<Value> operands;
  for (auto [index, view] : llvm::enumerate(views)) {
    auto spreads = [&](int64_t run) { return run >= 0 && plan->isSpread[run][index]; };
    operands.push_back(limiter.spread(view.holder, working, llvm::map_to_vector(places, spreads)));
  }
  Value holder = limiter.copy(op, operands, working)->getResult(0);
  limiter.bind(result, {shape, limiter.b.reshape(holder, home), plan->layout});
  return true;
}

} // namespace faltung::graph::rank
