#include "targets/cpu/planning/SplitReductions.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/LoopOrder.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// How many elements one partial result, with its neighbours in memory, should cover.
constexpr int64_t pieceElements = int64_t{1} << 15;
/// Pieces are smaller where a large machine would otherwise lack tasks, but not in a reduction that
/// is over within microseconds.
constexpr int64_t wantedPieces = 2 * manyCores;
constexpr int64_t minSharedElements = int64_t{1} << 18;
/// A partial result combines at least this many elements, so there are far fewer of them.
constexpr int64_t minPieceLength = 64;
/// A contiguous run that is shorter than this does not fill vectors.
constexpr int64_t minRunLength = 32;

/// One loop of the original reduction, as `outer` partial results of `inner` steps each.
struct Cut {
  IndexLoop loop;
  bool isReduced;
  int64_t outer;
  int64_t inner;
};

SmallVector<Cut> chooseCuts(ReduceOp reduce) {
  SmallVector<IndexLoop> loops = findLoops(reduce.getBody());
  sortByReadStride(loops);
  SmallVector<Cut> cuts;
  for (const IndexLoop &loop : loops) {
    bool isReduced = loop.index >= reduce.getShape().size();
    cuts.push_back({loop, isReduced, isReduced ? 1 : loop.extent, isReduced ? loop.extent : 1});
  }

  // The channels of a norm's group are a short run: keep them apart, beside the other groups.
  int64_t total = productOf(reduce.getExtents());
  if (cuts.size() > 2 && cuts.back().isReduced && !cuts[cuts.size() - 2].isReduced &&
      cuts.back().inner < minRunLength && total / cuts.back().inner >= minRunLength)
    std::swap(cuts.back().outer, cuts.back().inner);

  int64_t all = productOf(getIndexExtents(reduce.getBody()));
  int64_t piece =
      all < minSharedElements ? pieceElements : std::min(pieceElements, all / wantedPieces);
  int64_t elements = 1;
  int64_t length = 1;
  for (Cut &cut : llvm::reverse(cuts)) {
    if (cut.inner > 1) {
      int64_t room = std::max({piece / elements, minPieceLength / length, int64_t{1}});
      if (cut.inner > 2 * room || room == 1) {
        int64_t step = room;
        while (step > room / 2 && cut.inner % step != 0)
          --step;
        cut.inner = step > room / 2 ? step : room;
        cut.outer = divideUp(cut.loop.extent, cut.inner);
      }
      length *= cut.inner;
    }
    elements = productOf({elements, cut.loop.extent});
  }
  return cuts;
}

class Splitter {
public:
  Splitter(ReduceOp reduce, SmallVector<Cut> allCuts)
      : reduce(reduce), cuts(std::move(allCuts)), builder(reduce) {
    // The innermost results become one axis, which is the one to vectorise.
    size_t run = cuts.size();
    while (run > 0 && cuts[run - 1].inner == 1 && cuts.size() - run < 2)
      --run;
    for (auto [position, cut] : llvm::enumerate(cuts)) {
      outerExtents.push_back(cut.outer);
      innerExtents.push_back(cut.inner);
      if (position <= run)
        partialShape.push_back(cut.outer);
      else
        partialShape.back() *= cut.outer;
    }
  }

  /// Returns the reduction that combines the partial results.
  ReduceOp split() {
    auto types = llvm::map_to_vector(reduce.getResultTypes(), [&](Type type) -> Type {
      return cast<RankedTensorType>(type).clone(partialShape);
    });
    auto partial = ReduceOp::create(
        builder, reduce.getLoc(), types, reduce.getCombiners(), innerExtents,
        [&](OpBuilder &b, Location loc, ValueRange point) { return readPiece(b, loc, point); });
    partial->setDiscardableAttrs(reduce->getDiscardableAttrDictionary());

    SmallVector<int64_t> pieces;
    for (const Cut &cut : cuts)
      if (cut.isReduced)
        pieces.push_back(cut.outer);
    auto total =
        ReduceOp::create(builder, reduce.getLoc(), reduce.getResultTypes(), reduce.getCombiners(),
                         pieces, [&](OpBuilder &b, Location loc, ValueRange point) {
                           return readPartial(b, loc, point, partial);
                         });
    reduce.replaceAllUsesWith(total);
    reduce.erase();
    simplifyRegions(partial);
    simplifyRegions(total);
    return total;
  }

private:
  SmallVector<Value> readPiece(OpBuilder &b, Location loc, ValueRange point) {
    IndexSpace space(b.getContext(),
                     llvm::to_vector(llvm::concat<int64_t>(partialShape, innerExtents)));
    SmallVector<AffineExpr> dimensions(b.getMultiDimIdentityMap(point.size()).getResults());
    SmallVector<AffineExpr> values = space.delinearize(
        space.linearize(ArrayRef(dimensions).take_front(partialShape.size()), partialShape),
        outerExtents);
    SmallVector<IndexLoop> loops;
    Value isInside;
    for (auto [position, cut, value] : llvm::enumerate(cuts, values)) {
      value = value * cut.inner + dimensions[partialShape.size() + position];
      loops.push_back(cut.loop);
      if (cut.outer * cut.inner == cut.loop.extent)
        continue;
      Value test =
          arith::CmpIOp::create(b, loc, arith::CmpIPredicate::slt, applyIndex(b, loc, value, point),
                                arith::ConstantIndexOp::create(b, loc, cut.loop.extent));
      isInside = isInside ? arith::AndIOp::create(b, loc, isInside, test) : test;
    }
    Region &body = reduce.getBody();
    SmallVector<Value> indices = applyIndices(
        b, loc, indicesFromLoops(b.getContext(), body.getNumArguments(), loops, values), point);
    if (!isInside)
      return cloneRegion(b, body, indices);

    auto inside = [&](OpBuilder &inner, Location) {
      scf::YieldOp::create(inner, loc, cloneRegion(inner, body, indices));
    };
    auto outside = [&](OpBuilder &inner, Location) {
      SmallVector<Value> identities;
      for (auto [kind, type] : llvm::zip(reduce.getCombiners(), reduce.getResultTypes()))
        identities.push_back(arith::getIdentityValue(kind, getElementTypeOrSelf(type), inner, loc));
      scf::YieldOp::create(inner, loc, identities);
    };
    return scf::IfOp::create(b, loc, isInside, inside, outside).getResults();
  }

  SmallVector<Value> readPartial(OpBuilder &b, Location loc, ValueRange point, ReduceOp partial) {
    IndexSpace space(b.getContext(), reduce.getShape());
    SmallVector<AffineExpr> values;
    for (const Cut &cut : cuts)
      values.push_back(cut.isReduced ? space.addDimension(Interval::below(cut.outer))
                                     : space.dimension(cut.loop.index).floorDiv(cut.loop.scale) %
                                           cut.loop.extent);
    SmallVector<Value> indices = applyIndices(
        b, loc, space.delinearize(space.linearize(values, outerExtents), partialShape), point);
    return llvm::map_to_vector(partial.getResults(), [&](Value result) -> Value {
      return tensor::ExtractOp::create(b, loc, result, indices);
    });
  }

  ReduceOp reduce;
  SmallVector<Cut> cuts;
  OpBuilder builder;
  SmallVector<int64_t> outerExtents;
  SmallVector<int64_t> innerExtents;
  SmallVector<int64_t> partialShape;
};

bool isSplit(ArrayRef<Cut> cuts) {
  return llvm::any_of(cuts, [](const Cut &cut) { return cut.isReduced && cut.outer > 1; }) &&
         llvm::any_of(cuts, [](const Cut &cut) { return cut.inner > 1; });
}

} // namespace

LogicalResult splitReductions(ModuleOp module) {
  for (ReduceOp reduce : collectOps<ReduceOp>(module)) {
    if (productOf(getIndexExtents(reduce.getBody())) == 0)
      continue;
    // The partial results of a small reduction are not worth a kernel more.
    bool isFirst = true;
    while (isFirst || productOf(getIndexExtents(reduce.getBody())) > 16 * pieceElements) {
      SmallVector<Cut> cuts = chooseCuts(reduce);
      if (!isSplit(cuts))
        break;
      reduce = Splitter(reduce, std::move(cuts)).split();
      isFirst = false;
    }
  }
  return success();
}

} // namespace faltung::cpu
