#include "targets/cpu/kernels/SparseProducts.h"

#include "targets/cpu/kernels/RowPlaces.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// With more inputs than this that are not zero, register tiles are quicker: they load less.
constexpr double mostDensity = 0.78;

} // namespace

SparseProducts::SparseProducts(const ConvTask &task, const Products &products)
    : task(task), kernel(task.kernel), layout(task.layout), plan(layout.plan), products(products),
      taps(task, products.phases), pieces(taps.getCounts()) {
  pieces.push_back(kernel.name(products.channels.floorDiv(plan.sparseDepth)));
  Type i64 = kernel.builder.getI64Type();
  words = kernel.allocate(i64, layout.taps * plan.inputBlock / plan.sparseDepth * task.room.rows);
  Value allowed =
      kernel.create<arith::ConstantIntOp>(i64, std::lround(mostDensity * plan.sparseDepth));
  // Row by row, since the input may be read in place.
  SmallVector<Index> counts = {task.rows};
  counts.append(pieces);
  auto include = [&](ArrayRef<Index> point, ValueRange known) -> Values {
    Index row = point.consume_front();
    Value word = findWord(inputsOf(point) + products.rows->offsetOf(row));
    kernel.store(word, words, wordsOf(point) + row, kernel.allLanes(1));
    Value over = kernel.create<arith::SubIOp>(kernel.create<math::CtPopOp>(word), allowed);
    return {kernel.create<arith::AddIOp>(known.front(), over)};
  };
  kernel.keepLoopsRolled([&] { excess = kernel.fold(counts, kernel.zero(i64), include).front(); });
}

Value SparseProducts::pays() const {
  return kernel.create<arith::CmpIOp>(arith::CmpIPredicate::slt, excess,
                                      kernel.zero(excess.getType()));
}

void SparseProducts::emit(Index slab) const {
  kernel.keepLoopsRolled([&] {
    kernel.loop(task.outputs.ceilDiv(plan.sparseColumns), [&](Index strip) {
      kernel.nest(pieces, [&](ArrayRef<Index> piece) { addPiece(piece, slab, strip); });
    });
  });
}

Index SparseProducts::wordsOf(ArrayRef<Index> piece) const {
  return (taps.numberOf(piece) * (plan.inputBlock / plan.sparseDepth) + piece.back()) *
         task.room.rows;
}

Index SparseProducts::inputsOf(ArrayRef<Index> piece) const {
  return products.grid.offset + taps.distanceOf(piece, products.grid) +
         piece.back() * plan.sparseDepth;
}

Index SparseProducts::weightsOf(ArrayRef<Index> piece) const {
  return (taps.numberOf(piece) * plan.inputBlock + piece.back() * plan.sparseDepth) * plan.columns;
}

Value SparseProducts::findWord(Index inputs) const {
  Lanes all = kernel.allLanes(plan.sparseDepth);
  Value values = kernel.load(products.grid.buffer, inputs + all.index, all);
  Value bits = kernel.create<vector::BitCastOp>(
      VectorType::get({1}, kernel.builder.getIntegerType(plan.sparseDepth)),
      kernel.create<arith::CmpFOp>(arith::CmpFPredicate::UNE, values,
                                   kernel.zero(values.getType())));
  bits = kernel.create<vector::ExtractOp>(bits, 0);
  return plan.sparseDepth == maxSparseDepth
             ? bits
             : kernel.create<arith::ExtUIOp>(kernel.builder.getI64Type(), bits);
}

StridedView SparseProducts::viewPiece(Index offset) const {
  StridedView packed{&kernel, products.filter, offset,
                     kernel.constants({layout.panelElements, plan.columns})};
  Type type = task.conv.getSumType();
  if (getElementTypeOrSelf(packed.buffer) == type)
    return packed;
  std::array extents = {plan.sparseColumns / plan.columns, plan.sparseDepth};
  StridedView wide = StridedView::dense(
      kernel, kernel.allocate(type, plan.sparseDepth * plan.sparseColumns), extents, plan.columns);
  Lanes all = kernel.allLanes(plan.columns);
  kernel.nest(extents, [&](ArrayRef<Index> row) {
    Value half = kernel.load(packed.buffer, packed.at(row) + all.index, all);
    kernel.store(kernel.convertFactor(half, type, /*isUnsigned=*/false), wide.buffer,
                 wide.at(row) + all.index, all);
  });
  return wide;
}

void SparseProducts::addPiece(ArrayRef<Index> piece, Index slab, Index strip) const {
  int64_t panels = plan.sparseColumns / plan.columns;
  Index inPanel = kernel.name(weightsOf(piece));
  Index weights = kernel.seal(slab + strip * panels * layout.panelElements + inPanel);
  Index inputs = kernel.seal(inputsOf(piece)), firstWord = kernel.seal(wordsOf(piece));
  Index earlier = kernel.constant(0);
  for (Index step : piece)
    earlier = earlier + step;
  Value continues = kernel.compare(arith::CmpIPredicate::ne, earlier, 0);
  if (products.continues)
    continues = kernel.create<arith::OrIOp>(continues, products.continues);

  // The rows share the fetching of the next piece, which after a panel's last is the next strip's.
  int64_t length = plan.sparseDepth * plan.columns;
  Index next = kernel.seal(weights + length +
                           (inPanel + length).floorDiv(layout.panelElements) * (panels - 1) *
                               layout.panelElements);
  Index share = kernel.seal(kernel.divide(kernel.constant(length), task.rows));
  int64_t mostShare = divideUp(length, divideUp(2 * layout.rows, 3));

  StridedView view = viewPiece(weights);
  kernel.loop(task.rows, [&](Index row) {
    auto tileOf = [&](int64_t panel) {
      return kernel.tileAt(products.sums,
                           products.sumsOffset + row * task.room.sumPitch +
                               (strip * panels + panel) * task.room.panelSums,
                           1, plan.columns);
    };
    auto load = [&] {
      return llvm::map_to_vector<6>(llvm::seq(panels), [&](int64_t panel) -> Value {
        return kernel.create<tile::LoadOp>(tileOf(panel));
      });
    };
    auto zero = [&] {
      return Values(panels,
                    kernel.zero(VectorType::get({1, plan.columns}, task.conv.getSumType())));
    };
    for (int64_t panel = 0; plan.streamsFilter && panel < panels; ++panel)
      kernel.prefetch(products.filter,
                      next + kernel.multiply(row, share) + panel * layout.panelElements, mostShare);
    Index rowInputs = inputs + products.rows->offsetOf(row);
    // The next block's search for zeros would wait for them, with no work to do meanwhile.
    if (plan.readsInPlace && layout.inputBlocks > 1)
      kernel.prefetch(products.grid.buffer, rowInputs + plan.inputBlock, plan.sparseDepth);
    Values sums = addRow(kernel.load(words, firstWord + row, kernel.allLanes(1)), rowInputs, view,
                         kernel.branch(continues, load, zero));
    for (int64_t panel : llvm::seq(panels))
      kernel.create<tile::StoreOp>(sums[panel], tileOf(panel));
  });
}

Values SparseProducts::addRow(Value word, Index inputs, const StridedView &weights,
                              ValueRange sums) const {
  Values initial(sums);
  initial.push_back(word);
  auto step = [&](ArrayRef<Index>, ValueRange carried) {
    Values next(carried);
    Value rest = next.back();
    Index channel =
        kernel.bindNumber(kernel.create<math::CountTrailingZerosOp>(rest), plan.sparseDepth);
    Value input =
        kernel.create<tile::LoadOp>(kernel.tileAt(products.grid.buffer, inputs + channel, 1, 1));
    for (auto [panel, sum] : llvm::enumerate(MutableArrayRef(next).drop_back())) {
      Index at = weights.at({kernel.constant(static_cast<int64_t>(panel)), channel});
      Value row = kernel.create<tile::LoadOp>(kernel.tileAt(weights.buffer, at, 1, plan.columns));
      sum = kernel.create<tile::MacOp>(sum.getType(), input, row, sum);
    }
    Value one = kernel.create<arith::ConstantIntOp>(rest.getType(), 1);
    next.back() = kernel.create<arith::AndIOp>(rest, kernel.create<arith::SubIOp>(rest, one));
    return next;
  };
  Values result = kernel.fold(
      kernel.bindNumber(kernel.create<math::CtPopOp>(word), plan.sparseDepth + 1), initial, step);
  result.pop_back();
  return result;
}

} // namespace faltung::cpu
