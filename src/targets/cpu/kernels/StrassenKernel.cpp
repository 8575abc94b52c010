// One task of a convolution by Strassen's algorithm, see Strassen.h.
//
//   for each pair of rows: evaluate the input region into its planes, and compare their peaks
//   for each pair of panels
//     take each product for the register tiles that need it
//     add the products up, apply the output region and write
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/RowPlaces.h"
#include "targets/cpu/kernels/Strassen.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

struct Step {
  uint8_t input, filter, sum;
  /// The plane of the filter that is used next, counted on into the next pair of panels.
  uint8_t nextFilter;
};

/// The first two are for all register tiles, the next five for mixed ones, the rest for the others.
constexpr std::array<Step, 13> steps = {{{A11, B11, 0, B21},
                                         {A12, B21, 1, B22},
                                         {S4, B22, 2, T4},
                                         {A22, T4, 3, T1},
                                         {S1, T1, 4, T2},
                                         {S2, T2, 5, T3},
                                         {S3, T3, 6, strassenPlanes},
                                         {A21, B11, 2, B21},
                                         {A22, B21, 3, B22},
                                         {A12, B22, 4, B12},
                                         {A11, B12, 5, B22},
                                         {A22, B22, 6, B12},
                                         {A21, B12, 7, strassenPlanes}}};
constexpr int64_t sharedSteps = 2;

class StrassenGenerator {
public:
  explicit StrassenGenerator(const ConvTask &task)
      : task(task), kernel(task.kernel), layout(task.layout), room(task.room), plan(layout.plan),
        one(kernel.allLanes(1)), all(kernel.allLanes(plan.lanes)),
        origin(task.axes.size(), kernel.constant(0)), rows(task, origin) {
    Type f32 = kernel.builder.getF32Type();
    grid = kernel.allocate(f32, strassenPlanes * room.gridPlane);
    sums = kernel.allocate(f32, strassenPlanes * room.sumPlane);
    results = kernel.allocate(f32, room.rows * plan.getPanelWidth());
    mayMix = kernel.allocate(kernel.builder.getI8Type(), room.rows);
    pace = kernel.seal(kernel.divide(task.rowTiles + plan.columns - 1, task.rowTiles));
  }

  void generate() {
    Value mayMixAll;
    kernel.keepLoopsRolled([&] {
      auto include = [&](ArrayRef<Index> pair, ValueRange known) {
        return Values{both(known.front(), fillPlanes(pair.front()))};
      };
      mayMixAll = kernel.fold(task.productRows, truth(true), include).front();
      kernel.when(truth(false, mayMixAll), [&] { spreadOverTiles(); });
    });
    kernel.loop(task.outputs.floorDiv(plan.getPanelWidth()), [&](Index inBlock) {
      ConvTask part = task;
      part.firstOutput = task.firstOutput + inBlock * plan.getPanelWidth();
      part.outputs = kernel.constant(plan.getPanelWidth());
      Index pair =
          kernel.name(task.group * layout.allPanels + task.outputBlock * layout.panels + inBlock);
      mayMixFilter = mayMixPanels(kernel, layout, task.conv.getPacked(), pair);
      Value count = kernel.create<arith::SelectOp>(both(mayMixAll, mayMixFilter),
                                                   number(strassenProducts), number(steps.size()));
      kernel.loop(kernel.bindNumber(count, steps.size() + 1),
                  [&](Index step) { multiply(part, pair, step); });
      kernel.keepLoopsRolled(
          [&] { kernel.loop(task.productRows, [&](Index row) { addUp(row); }); });
      SmallVector<Index> extents = task.collect(&TaskAxis::steps);
      emitResults(part, StridedView::dense(kernel, results, extents, plan.getPanelWidth()),
                  task.collect(&TaskAxis::firstStep), extents);
    });
  }

private:
  Value number(uint64_t value) {
    return kernel.create<arith::ConstantIntOp>(static_cast<int64_t>(value), 64);
  }
  Value truth(bool value) { return kernel.create<arith::ConstantIntOp>(value, 1); }
  Value truth(bool value, Value of) {
    return kernel.create<arith::CmpIOp>(arith::CmpIPredicate::eq, of, truth(value));
  }
  Value both(Value a, Value b) { return kernel.create<arith::AndIOp>(a, b); }
  Value add(Value a, Value b) { return kernel.create<arith::AddFOp>(a, b); }
  Value subtract(Value a, Value b) { return kernel.create<arith::SubFOp>(a, b); }

  Value mayMixRows(Index pair) {
    return kernel.create<arith::TruncIOp>(kernel.builder.getI1Type(),
                                          kernel.load(mayMix, pair, one));
  }
  Value isMixed(Index pair) { return both(mayMixFilter, mayMixRows(pair)); }

  /// A row past the last repeats it.
  SmallVector<Index> findOutputs(Index row) const {
    SmallVector<Index> positions = rows.stepsOf(kernel.minimum(row, task.rows - 1));
    for (auto [position, axis] : llvm::zip_equal(positions, task.axes))
      position = kernel.name(axis.firstStep + position);
    return positions;
  }

  SmallVector<Index> findInputs(Index row) const {
    SmallVector<Index> positions = findOutputs(row);
    for (auto [position, along] : llvm::zip_equal(positions, layout.axes))
      position = position * along.inputPerStep + along.firstInput;
    return positions;
  }

  /// Gives whether the two rows are alike.
  Value fillPlanes(Index pair) {
    std::array positions = {findInputs(pair * 2), findInputs(pair * 2 + 1)};
    // Each half of a row is too short for the processor to see it coming.
    std::array upcoming = {findInputs(pair * 2 + 4), findInputs(pair * 2 + 5)};
    Lanes wide = kernel.allLanes(layout.inputWidth);
    auto fill = [&](ArrayRef<Index> vector, ValueRange known) {
      Index channel = vector.front() * wide.count + wide.index;
      auto keep = [&](InputPlane plane, Value value) {
        kernel.store(value, grid, plane * room.gridPlane + pair * layout.pitch + channel, wide);
        return value;
      };
      Values peaks(known);
      auto read = [&](InputPlane plane, int64_t row, int64_t half) {
        Index inRow = channel + half * plan.inputBlock;
        if (plan.streamsInput)
          task.prefetchInput(upcoming[row], inRow - wide.index, wide.count);
        Value value = kernel.spread(task.readInput(positions[row], inRow, wide), wide.count);
        Value &peak = peaks[2 * row + half];
        peak = kernel.create<arith::MaxSIOp>(peak, magnitudeBits(kernel, value));
        return keep(plane, value);
      };
      Value a11 = read(A11, 0, 0), a12 = read(A12, 0, 1);
      Value a21 = read(A21, 1, 0), a22 = read(A22, 1, 1);
      Value s2 = keep(S2, subtract(keep(S1, add(a21, a22)), a11));
      keep(S3, subtract(a11, a21));
      keep(S4, subtract(a12, s2));
      return peaks;
    };
    Values peaks = kernel.fold(
        kernel.constant(plan.inputBlock / wide.count),
        Values(4, kernel.zero(VectorType::get({wide.count}, kernel.builder.getI32Type()))), fill);
    for (Value &peak : peaks)
      peak = combineLanes(kernel, arith::AtomicRMWKind::maxs, peak);
    Value first = kernel.create<arith::MaxSIOp>(peaks[0], peaks[1]);
    Value second = kernel.create<arith::MaxSIOp>(peaks[2], peaks[3]);
    Value isAlike = areAlike(kernel, first, second, rowContrast);
    for (size_t half : {0, 2})
      isAlike = both(isAlike, areAlike(kernel, peaks[half], peaks[half + 1], channelContrast));
    kernel.store(isAlike, mayMix, pair, one);
    return isAlike;
  }

  /// All rows of a register tile take the same products.
  void spreadOverTiles() {
    task.forEachRowTile([&](const RowTile &tile) {
      Index count = kernel.minimum(task.productRows - tile.firstRow, tile.height);
      auto include = [&](ArrayRef<Index> row, ValueRange known) {
        return Values{both(known.front(), mayMixRows(tile.firstRow + row.front()))};
      };
      Value mayMixTile = kernel.fold(count, truth(true), include).front();
      kernel.loop(count,
                  [&](Index row) { kernel.store(mayMixTile, mayMix, tile.firstRow + row, one); });
    });
  }

  /// The table is a constant with four bits for each step.
  Index lookUp(uint8_t Step::*field, Index step) {
    uint64_t table = 0;
    for (const Step &entry : llvm::reverse(steps))
      table = table << 4U | entry.*field;
    Value shift =
        kernel.create<arith::IndexCastOp>(kernel.builder.getI64Type(), kernel.valueOf(step * 4));
    Value entries = kernel.create<arith::ShRUIOp>(number(table), shift);
    return kernel.bindNumber(both(entries, number(15)), strassenPlanes + 1);
  }

  void multiply(const ConvTask &part, Index pair, Index step) {
    auto filterAt = [&](uint8_t Step::*field) {
      return kernel.seal((pair * strassenPlanes + lookUp(field, step)) * layout.panelElements);
    };
    Term term{.gridDistance = kernel.constant(0), .filterOffset = filterAt(&Step::filter)};
    if (plan.streamsFilter)
      term.upcoming.push_back({task.conv.getPacked(), filterAt(&Step::nextFilter),
                               pace * plan.inputBlock,
                               divideUp(layout.panelElements, task.countFewRowTiles()), pace});
    Value isForAll = kernel.compare(arith::CmpIPredicate::slt, step, sharedSteps);
    Value isForMixed = kernel.compare(arith::CmpIPredicate::slt, step, strassenProducts);
    auto beginTile = [&](const RowTile &tile) -> Value {
      prefetchResults(part, kernel.multiply(step, task.rowTiles) + tile.number);
      return kernel.create<arith::OrIOp>(
          isForAll, kernel.create<arith::CmpIOp>(arith::CmpIPredicate::eq, isMixed(tile.firstRow),
                                                 isForMixed));
    };
    emitProducts(task, {.grid = {&kernel, grid,
                                 kernel.seal(lookUp(&Step::input, step) * room.gridPlane), origin},
                        .rows = &rows,
                        .filter = task.conv.getPacked(),
                        .sums = sums,
                        .sumsOffset = kernel.seal(lookUp(&Step::sum, step) * room.sumPlane),
                        .channels = kernel.constant(plan.inputBlock),
                        .phases = origin,
                        .terms = kernel.constant(1),
                        .termAt = [&](Index) { return term; },
                        .beginTile = beginTile});
  }

  /// Each of the products' register tiles takes a few rows.
  void prefetchResults(const ConvTask &part, Index turn) {
    int64_t share = divideUp(2 * plan.rows, strassenProducts);
    for (int64_t row = 0; row < share; ++row)
      part.prefetchResult(findOutputs(turn * share + row), kernel.constant(0),
                          plan.getPanelWidth());
  }

  void addUp(Index pair) {
    auto forEachVector = [&](function_ref<Values(function_ref<Value(int64_t)>)> combine) {
      for (int64_t first = 0; first < plan.columns; first += plan.lanes) {
        Index column = first + all.index;
        auto product = [&](int64_t plane) {
          return kernel.load(sums, plane * room.sumPlane + pair * room.sumPitch + column, all);
        };
        for (auto [quarter, sum] : llvm::enumerate(combine(product)))
          kernel.store(sum, results, (pair * 4 + quarter) * plan.columns + column, all);
      }
    };
    auto addMixed = [&](function_ref<Value(int64_t)> product) -> Values {
      Value first = product(0), fifth = product(4);
      Value shared = add(first, product(5)), lower = add(shared, product(6));
      Value upper = add(shared, fifth);
      return {add(first, product(1)), add(upper, product(2)), subtract(lower, product(3)),
              add(lower, fifth)};
    };
    auto addPlain = [&](function_ref<Value(int64_t)> product) {
      return llvm::map_to_vector(std::array{0, 4, 2, 6}, [&](int64_t plane) {
        Value first = product(plane);
        return add(first, product(plane + 1));
      });
    };
    kernel.when(isMixed(pair), [&] { forEachVector(addMixed); }, [&] { forEachVector(addPlain); });
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ScratchRoom &room;
  const ConvPlan &plan;
  Lanes one, all;
  /// A zero for each axis.
  SmallVector<Index> origin;
  RowPlaces rows;
  /// Scratch memory: the planes of the input and of one pair of panels' products, that pair's sums
  /// by row, and for each pair of rows whether they may be mixed.
  Value grid, sums, results, mayMix;
  /// How much of the next plane of the filter each step of a register tile fetches.
  Index pace;
  /// Of the present pair of panels.
  Value mayMixFilter;
};

} // namespace

void emitStrassenConv(const ConvTask &task) { StrassenGenerator(task).generate(); }

} // namespace faltung::cpu
