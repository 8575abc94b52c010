// The register-blocked inner loops of a convolution.
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/RowPlaces.h"
#include "targets/cpu/kernels/Taps.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class ProductEmitter {
public:
  ProductEmitter(const ConvTask &task, const Products &products)
      : task(task), kernel(task.kernel), layout(task.layout), room(task.room), plan(layout.plan),
        products(products), type(task.conv.getSumType()), grid(products.grid),
        taps(task, products.phases) {}

  void emit(const RowTile &tile) {
    std::tie(rowTile, firstRow, height) = std::tie(tile.number, tile.firstRow, tile.height);
    kernel.when(products.beginTile ? products.beginTile(tile) : nullptr, [&] {
      plan.algorithm == Algorithm::InnerProduct ? emitInnerProducts() : emitOuterProducts();
    });
  }

private:
  /// The rows of a register tile at the first tap and channel.
  Value createRows(int64_t columns) {
    if (room.rowStride)
      return kernel.tileAt(grid.buffer, grid.offset + products.rows->offsetOf(firstRow), height,
                           columns, *room.rowStride);
    Values offsets;
    for (int64_t row = 0; row < height; ++row)
      offsets.push_back(kernel.valueOf(grid.offset + products.rows->offsetOf(firstRow + row)));
    return kernel.create<tile::CreateRowsOp>(grid.buffer, offsets, columns, 1, /*decompose=*/true);
  }

  Value createSums() {
    return kernel.tileAt(products.sums, products.sumsOffset + firstRow * room.sumPitch, height,
                         plan.columns, room.sumPitch);
  }

  Value loadRows(Value rows, Index distance) {
    return kernel.create<tile::LoadOp>(kernel.advance(rows, distance));
  }

  /// One row of the filter, repeated `rows` times.
  Value loadFilter(Index offset, int64_t rows, int64_t columns) {
    Value weights = kernel.create<tile::LoadOp>(
        kernel.tileAt(products.filter, term.filterOffset + offset, rows, columns));
    return kernel.convertFactor(weights, type, /*isUnsigned=*/false);
  }

  /// Runs over the terms, the taps and the channels, `stride` at a time. The body is given the
  /// distance in the grid and the number of the filter's row.
  Values sumOverTaps(int64_t stride, ValueRange initial,
                     function_ref<Values(Index, Index, ValueRange)> body) {
    SmallVector<Index> counts = taps.getCounts();
    counts.push_back(kernel.name(products.channels.ceilDiv(stride)));
    return kernel.fold(products.terms, initial, [&](ArrayRef<Index> place, ValueRange earlier) {
      term = products.termAt(place.front());
      return kernel.fold(counts, earlier, [&](ArrayRef<Index> point, ValueRange sums) {
        Index channel = point.back() * stride;
        return body(term.gridDistance + taps.distanceOf(point, grid) + channel * room.channelPitch,
                    taps.numberOf(point) * plan.inputBlock + channel, sums);
      });
    });
  }

  /// Zero, or what `load` gives where the sums hold earlier products.
  Value startSum(Type sumType, function_ref<Value()> load) {
    if (!products.continues)
      return kernel.zero(sumType);
    auto zero = [&] { return Values{kernel.zero(sumType)}; };
    return kernel.branch(products.continues, [&] { return Values{load()}; }, zero).front();
  }

  /// Spreads the prefetches evenly over the steps of a register tile.
  void prefetch(Index filterRow) {
    int64_t steps = layout.taps * plan.inputBlock;
    for (const PrefetchSpan &span : term.upcoming) {
      int64_t perStep = divideUp(span.elements, steps);
      Index offset = span.offset + kernel.multiply(rowTile, span.stride) +
                     (span.pace ? kernel.multiply(filterRow, span.pace) : filterRow * perStep);
      kernel.prefetch(span.buffer, offset, perStep * plan.unroll);
    }
  }

  Value addChannel(Value rows, Index inGrid, Index inFilter, Value sum) {
    Value weights = loadFilter(inFilter, 1, plan.columns);
    return kernel.create<tile::MacOp>(sum.getType(), loadRows(rows, inGrid), weights, sum);
  }

  Value addPairs(Value rows, Index inGrid, Index inFilter, Value sum) {
    auto spreadPairs = [&](Value tile) -> Value {
      Value pairs = kernel.create<tile::LoadOp>(tile, Value(), Value(), /*pairs=*/true);
      return kernel.create<vector::BroadcastOp>(
          VectorType::get({height, plan.columns}, kernel.builder.getI32Type()), pairs);
    };
    Value weights = spreadPairs(kernel.create<tile::CreateOp>(
        products.filter, kernel.valueOf(term.filterOffset + inFilter), 1, plan.columns, 0,
        /*columnStride=*/2, /*decompose=*/true));
    return kernel.create<tile::MacPairsOp>(sum.getType(), spreadPairs(kernel.advance(rows, inGrid)),
                                           weights, sum, products.mayFlush);
  }

  void emitOuterProducts() {
    Value rows = createRows(layout.isDepthwise() ? plan.columns : 1);
    auto sumType = VectorType::get({height, plan.columns}, type);
    // Winograd amplifies rounding errors, and those of each block on its own are smaller.
    bool addsLast = layout.isWinograd() && products.continues;
    Value start =
        addsLast ? kernel.zero(sumType)
                 : startSum(sumType, [&] { return kernel.create<tile::LoadOp>(createSums()); });
    auto step = [&](Index distance, Index filterRow, ValueRange carried) -> Values {
      Value sum = carried.front();
      if (layout.isDepthwise()) {
        Value weights = loadFilter(filterRow * plan.columns, height, plan.columns);
        return {multiplyAdd(kernel, loadRows(rows, distance), weights, sum)};
      }
      prefetch(filterRow);
      for (int64_t channel = 0; channel < plan.unroll; channel += plan.countChannelsPerProduct()) {
        Index inGrid = distance + channel * room.channelPitch;
        Index inFilter = (filterRow + channel) * plan.columns;
        sum = plan.pairsChannels ? addPairs(rows, inGrid, inFilter, sum)
                                 : addChannel(rows, inGrid, inFilter, sum);
      }
      return {sum};
    };
    if (plan.writesFromRegisters && !plan.ownsResults)
      prefetchRegisterResults(task, products, firstRow, height);
    Value sums = sumOverTaps(plan.unroll, start, step).front();
    if (addsLast) {
      auto add = [&] {
        return Values{
            kernel.create<arith::AddFOp>(sums, kernel.create<tile::LoadOp>(createSums()))};
      };
      sums = kernel.branch(products.continues, add, [&] { return Values{sums}; }).front();
    }
    if (plan.writesFromRegisters)
      emitRegisterResults(task, products, firstRow, sums);
    else
      kernel.create<tile::StoreOp>(sums, createSums());
  }

  /// Each output channel is a panel of one column, so its weights are contiguous.
  void emitInnerProducts() {
    Value rows = createRows(plan.lanes);
    Values zeros(layout.panels, kernel.zero(VectorType::get({height, plan.lanes}, type)));
    auto step = [&](Index distance, Index filterRow, ValueRange carried) {
      Value inputs = loadRows(rows, distance);
      Values sums(carried);
      for (auto [output, sum] : llvm::enumerate(sums)) {
        Index offset = filterRow + static_cast<int64_t>(output) * layout.panelElements;
        sum = multiplyAdd(kernel, inputs, loadFilter(offset, height, plan.lanes), sum);
      }
      return sums;
    };
    auto add = isa<IntegerType>(type) ? arith::AtomicRMWKind::addi : arith::AtomicRMWKind::addf;
    Lanes one = kernel.allLanes(1);
    for (auto [output, sums] : llvm::enumerate(sumOverTaps(plan.lanes, zeros, step))) {
      for (int64_t row = 0; row < height; ++row) {
        Index address = products.sumsOffset + (firstRow + row) * plan.outputBlock +
                        static_cast<int64_t>(output);
        Value sum = combineLanes(kernel, add, kernel.create<vector::ExtractOp>(sums, row));
        if (products.continues)
          sum = arith::getReductionOp(add, kernel.builder, kernel.loc, sum, startSum(type, [&] {
                                        return kernel.load(products.sums, address, one);
                                      }));
        kernel.store(sum, products.sums, address, one);
      }
    }
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ScratchRoom &room;
  const ConvPlan &plan;
  const Products &products;
  Type type;
  StridedView grid;
  Taps taps;

  // Of the register tile that is being emitted.
  Index rowTile;
  Index firstRow;
  int64_t height = 0;
  Term term;
};

} // namespace

Value multiplyAdd(KernelBuilder &kernel, Value a, Value b, Value sum) {
  if (isa<IntegerType>(getElementTypeOrSelf(sum)))
    return kernel.create<arith::AddIOp>(sum, kernel.create<arith::MulIOp>(a, b));
  constexpr auto contract = arith::FastMathFlags::contract;
  return kernel.create<arith::AddFOp>(sum, kernel.create<arith::MulFOp>(a, b, contract), contract);
}

void emitProducts(const ConvTask &task, const Products &products) {
  ProductEmitter emitter(task, products);
  task.forEachRowTile([&](const RowTile &tile) { emitter.emit(tile); });
}

void emitProducts(const ConvTask &task, const Products &products, const RowTile &tile) {
  ProductEmitter(task, products).emit(tile);
}

} // namespace faltung::cpu
