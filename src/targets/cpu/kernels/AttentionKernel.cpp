// One task of an attention: a few panels of queries, in one pass over the keys.
//
//   transpose each panel's queries
//   for each block of keys
//     for each panel
//       take the scores, and each query's largest so far
//       turn them into weights relative to that, and add those up
//       rescale the sums of earlier blocks, and add the weighted values
//   divide the sums by the weights' totals, and transpose them back
//
// Vectors hold queries. So keys and values are read where they are, one number at a time, and no
// step combines lanes.
#include "targets/cpu/codegen/ApproximateActivations.h"
#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// A panel's weights for a block of keys stay in the first cache.
constexpr int64_t blockBytes = 12 << 10;
/// The keys whose weights are computed side by side.
constexpr int64_t bundle = 4;
constexpr int64_t unroll = 4;

class AttentionGenerator {
public:
  AttentionGenerator(KernelBuilder &kernel, OpenAttentionOp op)
      : kernel(kernel), op(op), type(kernel.builder.getF32Type()), features(op.getFeatures()),
        valueFeatures(op.getValueFeatures()), rows(op.getRows()), columns(op.getColumns()),
        lanes(op.getLanes()), keyBlock(roundUp(blockBytes / 4 / columns, std::lcm(rows, bundle))),
        all(kernel.allLanes(lanes)) {
    int64_t room = op.getMostPanels();
    SmallVector<Index> sizes = kernel.bindSizes(op->getOperands().take_front(5));
    std::tie(queries, keys) = std::pair(sizes[1], sizes[2]);
    SmallVector<Index> place = kernel.splitTask({sizes[0], sizes[4]});
    group = place.front();
    firstPanel = kernel.multiply(place.back(), sizes[3]);
    panels =
        kernel.narrow(kernel.minimum(queries.ceilDiv(columns) - firstPanel, sizes[3]), {1, room});

    transposed = kernel.allocate(type, room * features * columns);
    sums = kernel.allocate(type, room * valueFeatures * columns);
    largest = kernel.allocate(type, room * columns);
    totals = kernel.allocate(type, room * columns);
    rescaling = kernel.allocate(type, columns);
    scores = kernel.allocate(type, (rows + keyBlock) * columns);
  }

  void generate() {
    kernel.loop(panels, [&](Index panel) { start(panel); });
    kernel.loop(keys.ceilDiv(keyBlock), [&](Index block) {
      firstKey = kernel.name(block * keyBlock);
      keysInBlock = kernel.narrow(kernel.minimum(keys - firstKey, keyBlock), {1, keyBlock});
      kernel.loop(panels, [&](Index panel) {
        takeScores(panel);
        weigh(panel);
        addValues(panel);
      });
    });
    kernel.loop(panels, [&](Index panel) { finish(panel); });
  }

private:
  Value number(float value) {
    return kernel.spread(kernel.create<arith::ConstantOp>(kernel.builder.getF32FloatAttr(value)),
                         lanes);
  }
  Value load(Value buffer, Index offset) { return kernel.load(buffer, offset + all.index, all); }
  void store(Value value, Value buffer, Index offset) {
    kernel.store(value, buffer, offset + all.index, all);
  }
  void forEachVector(function_ref<void(Index)> body) {
    kernel.loop(columns / lanes, [&](Index vector) { body(vector * lanes); });
  }
  Value isMasked(Value score) {
    return kernel.create<arith::CmpFOp>(arith::CmpFPredicate::OEQ, score, number(-INFINITY));
  }

  /// The last panel moves back to fit.
  Index findFirstQuery(Index panel) {
    return kernel.assume(kernel.minimum((firstPanel + panel) * columns, queries - columns),
                         queries);
  }
  /// The scores have room for a register tile before the block's first key.
  Index scoresOf(Index key) const { return (key + rows) * columns; }

  void start(Index panel) {
    Index first = kernel.multiply(group, queries) + findFirstQuery(panel);
    ChannelStrip strip(kernel, type, lanes, kernel.constant(features));
    forEachVector([&](Index column) {
      kernel.loop(lanes, [&](Index query) {
        kernel.loopOverLanes(
            kernel.constant(features), lanes, [&](Index feature, const Lanes &used) {
              Value value =
                  kernel.load(op.getQueries(), (first + column + query) * features + feature, used);
              strip.store(value, query, feature - used.index + all.index, all);
            });
      });
      strip.transposeInto(
          {&kernel, transposed, panel * features * columns + column, {kernel.constant(columns)}});
      store(number(-INFINITY), largest, panel * columns + column);
      store(number(0), totals, panel * columns + column);
      kernel.loop(valueFeatures, [&](Index feature) {
        store(number(0), sums, (panel * valueFeatures + feature) * columns + column);
      });
    });
  }

  /// Adds the outer products of `count` columns of `left` with as many rows of a panel.
  Value multiply(Value sum, Value left, int64_t leftStep, Value panel, Index offset, Index count) {
    Index done = kernel.constant(0);
    for (int64_t steps : {unroll, int64_t{1}}) {
      auto add = [&](ArrayRef<Index> round, ValueRange known) -> Values {
        Value next = known.front();
        for (int64_t step = 0; step < steps; ++step) {
          Index at = done + round.front() * steps + step;
          Value column = kernel.create<tile::LoadOp>(kernel.advance(left, at * leftStep));
          Value row =
              kernel.create<tile::LoadOp>(kernel.tileAt(panel, offset + at * columns, 1, columns));
          next = kernel.create<tile::MacOp>(next.getType(), column, row, next);
        }
        return {next};
      };
      Index rounds = kernel.name(steps == 1 ? count % unroll : count.floorDiv(unroll));
      kernel.keepLoopsRolled([&] { sum = kernel.fold(rounds, sum, add).front(); });
      done = rounds * steps;
    }
    return sum;
  }

  void takeScores(Index panel) {
    Index firstQuery = findFirstQuery(panel);
    kernel.loop(keysInBlock.ceilDiv(rows), [&](Index tile) {
      // The last tile moves back to fit, if need be into the block before.
      Index inBlock = kernel.name(kernel.minimum(tile * rows, keysInBlock - rows));
      Index key = kernel.assume(firstKey + inBlock, keys);
      Index row = kernel.multiply(group, keys) + key;
      // Values are read down their columns, which the processor does not see coming.
      kernel.when(kernel.isWithin(panel, 1), [&] {
        kernel.loop(divideUp(rows * valueFeatures, lineElements), [&](Index line) {
          kernel.create<tile::PrefetchOp>(
              kernel.tileAt(op.getValues(), row * valueFeatures + line * lineElements, 1, 1),
              /*locality=*/2);
        });
      });
      Value left = kernel.tileAt(op.getKeys(), row * features, rows, 1, features);
      Value products = multiply(kernel.zero(VectorType::get({rows, columns}, type)), left, 1,
                                transposed, panel * features * columns, kernel.constant(features));
      for (int64_t row = 0; row < rows; ++row) {
        Value ofKey = kernel.create<vector::ExtractOp>(products, row);
        for (int64_t column = 0; column < columns; column += lanes) {
          Value product = kernel.create<vector::ExtractStridedSliceOp>(
              ofKey, ArrayRef(column), ArrayRef(lanes), ArrayRef<int64_t>{1});
          Values score =
              emitRegion(kernel, op.getScore(), {group, firstQuery + column + all.index, key + row},
                         all, product);
          store(score.front(), scores, scoresOf(inBlock + row) + column);
        }
      }
    });
  }

  /// Runs over the block's keys by bundles, of which one wide vector holds a column's scores.
  Value foldOverKeys(Index column, Value initial,
                     function_ref<Value(ArrayRef<Index>, Value, Value)> next) {
    auto include = [&](ArrayRef<Index> run, ValueRange known) {
      SmallVector<Index> places;
      Values parts;
      for (int64_t key = 0; key < bundle; ++key) {
        places.push_back(scoresOf(run.front() * bundle + key) + column);
        parts.push_back(load(scores, places.back()));
      }
      return Values{next(places, join(parts), known.front())};
    };
    return kernel.fold(keysInBlock.ceilDiv(bundle), join(Values(bundle, initial)), include).front();
  }

  Value join(ValueRange parts) {
    if (parts.size() == 1)
      return parts.front();
    Value low = join(parts.take_front(parts.size() / 2));
    return kernel.create<vector::ShuffleOp>(
        low, join(parts.drop_front(parts.size() / 2)),
        llvm::to_vector(llvm::seq<int64_t>(std::ssize(parts) * lanes)));
  }

  Value partOf(Value wide, int64_t part) {
    return kernel.create<vector::ExtractStridedSliceOp>(wide, ArrayRef(part * lanes),
                                                        ArrayRef(lanes), ArrayRef<int64_t>{1});
  }

  /// A NaN is not the largest score, but its weight makes the total a NaN. Weights are scaled so
  /// that they add up to at most 1: no sum then overflows where that of a softmax would not.
  void weigh(Index panel) {
    ImplicitLocOpBuilder builder(kernel.loc, kernel.builder);
    auto numbers = [&](Value value) {
      builder.restoreInsertionPoint(kernel.builder.saveInsertionPoint());
      return Numbers(builder, value);
    };
    auto larger = [&](Value score, Value known) -> Value {
      return (numbers(score) > known).select(score, known);
    };
    forEachVector([&](Index column) {
      kernel.loop(-keysInBlock % bundle, [&](Index spare) {
        store(number(-INFINITY), scores, scoresOf(keysInBlock + spare) + column);
      });
      Value before = load(largest, panel * columns + column), now = before;
      Value peaks = foldOverKeys(column, before, [&](ArrayRef<Index>, Value score, Value known) {
        return larger(score, known);
      });
      for (int64_t part = 0; part < bundle; ++part)
        now = larger(partOf(peaks, part), now);
      store(now, largest, panel * columns + column);

      Value shift = kernel.create<arith::SelectOp>(isMasked(now), number(0), now);
      Value shifts = join(Values(bundle, shift)), zero = number(0);
      Value halvings = kernel.spread(op.getHalvings(), bundle * lanes);
      Value added = foldOverKeys(
          column, zero, [&](ArrayRef<Index> places, Value score, Value known) -> Value {
            Numbers weights = scaledDecay(numbers(score) - shifts, numbers(halvings));
            for (int64_t part = 0; part < bundle; ++part)
              store(partOf(weights, part), scores, places[part]);
            return weights + known;
          });
      Numbers factor = scaledDecay(numbers(before) - shift, numbers(zero));
      store(factor, rescaling, column);
      Numbers total = factor * load(totals, panel * columns + column);
      for (int64_t part = 0; part < bundle; ++part)
        total = total + partOf(added, part);
      store(total, totals, panel * columns + column);
    });
  }

  void addValues(Index panel) {
    auto addTile = [&](Index feature, int64_t height) {
      Value place = kernel.tileAt(sums, (panel * valueFeatures + feature) * columns, height,
                                  columns, columns);
      Value factors = kernel.create<tile::LoadOp>(
          kernel.tileAt(rescaling, kernel.constant(0), height, columns));
      Value earlier = kernel.create<arith::MulFOp>(kernel.create<tile::LoadOp>(place), factors);
      Index first = (kernel.multiply(group, keys) + firstKey) * valueFeatures + feature;
      kernel.create<tile::StoreOp>(
          multiply(earlier, kernel.tileAt(op.getValues(), first, height, 1, 1), valueFeatures,
                   scores, scoresOf(kernel.constant(0)), keysInBlock),
          place);
    };
    kernel.loop(valueFeatures / rows, [&](Index tile) { addTile(tile * rows, rows); });
    if (int64_t rest = valueFeatures % rows)
      addTile(kernel.constant(valueFeatures - rest), rest);
  }

  void finish(Index panel) {
    Index firstQuery = findFirstQuery(panel);
    ChannelStrip strip(kernel, type, lanes, kernel.constant(valueFeatures));
    forEachVector([&](Index column) {
      Value total = load(totals, panel * columns + column);
      if (op.getZeroesMaskedRows())
        total = kernel.create<arith::SelectOp>(isMasked(load(largest, panel * columns + column)),
                                               number(1), total);
      StridedView ofVector{
          &kernel, sums, panel * valueFeatures * columns + column, {kernel.constant(columns)}};
      kernel.loop(valueFeatures, [&](Index feature) {
        Index at = ofVector.at(feature);
        store(kernel.create<arith::DivFOp>(load(sums, at), total), sums, at);
      });
      strip.transposeFrom(ofVector);
      kernel.loop(lanes, [&](Index inVector) {
        Index query = kernel.name(firstQuery + column + inVector);
        Index first = (kernel.multiply(group, queries) + query) * valueFeatures;
        // What a panel has moved back over is another's to write.
        kernel.when(kernel.isWithin(query - (firstPanel + panel) * columns, columns), [&] {
          kernel.loopOverLanes(kernel.constant(valueFeatures), lanes,
                               [&](Index feature, const Lanes &used) {
                                 kernel.store(strip.load(inVector, feature, used), op.getOutput(),
                                              first + feature, used);
                               });
        });
      });
    });
  }

  KernelBuilder &kernel;
  OpenAttentionOp op;
  Type type;
  int64_t features, valueFeatures, rows, columns, lanes, keyBlock;
  Lanes all;
  Index queries, keys, group, firstPanel, panels;
  /// For each panel: its queries and its sums, feature by feature, its largest scores, and its
  /// weights' totals.
  Value transposed, sums, largest, totals;
  /// Of the present block and panel. The scores become the weights.
  Value rescaling, scores;
  Index firstKey, keysInBlock;
};

} // namespace

void generateAttention(KernelBuilder &kernel, OpenAttentionOp attention) {
  AttentionGenerator(kernel, attention).generate();
}

} // namespace faltung::cpu
