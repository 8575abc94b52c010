// The results of a direct plan that writes from its registers.
#include "targets/cpu/kernels/RowPlaces.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace faltung::cpu {
namespace {

SmallVector<Index> findPositions(const ConvTask &task, const Products &products,
                                 ArrayRef<Index> steps) {
  SmallVector<Index> positions;
  for (auto [step, along, axis, phase] :
       llvm::zip(steps, task.layout.axes, task.axes, products.phases))
    positions.push_back((axis.firstStep + step) * along.phases + phase);
  return positions;
}

class RegisterWriter {
public:
  RegisterWriter(const ConvTask &task, const Products &products, Index firstRow, Value sums)
      : task(task), kernel(task.kernel), layout(task.layout), plan(layout.plan), products(products),
        firstRow(firstRow), sums(sums), height(cast<VectorType>(sums.getType()).getDimSize(0)),
        lanes(task.chooseLanes(task.conv.getOutput(),
                               kernel.constant(std::gcd(layout.outputChannels, plan.columns)),
                               plan.lanes)) {}

  void write() {
    Row first = findRow(firstRow);
    size_t along = products.rows->getInnerAxis();
    int64_t phases = layout.axes[along].phases;
    const TaskAxis &axis = task.axes[along];
    Value isRun = kernel.isWithin(first.steps[along] + height - 1, axis.steps, first.exists);
    if (phases > 1)
      isRun = kernel.isWithin(first.positions[along] + (height - 1) * phases, axis.output, isRun);
    kernel.when(isRun, [&] { writeRun(first.positions, along); }, [&] { writeEach(); });
  }

private:
  struct Row {
    SmallVector<Index> steps;
    SmallVector<Index> positions;
    Value exists;
  };

  /// Neighbours along one axis share the arithmetic of their addresses, and mostly their totals.
  void writeRun(ArrayRef<Index> first, size_t along) {
    SmallVector<Index> start;
    for (auto [position, axis] : llvm::zip_equal(first, task.axes))
      start.push_back(kernel.assume(position, axis.output));
    auto positionsOf = [&](int64_t row) {
      SmallVector<Index> positions = start;
      positions[along] = positions[along] + row * layout.axes[along].phases;
      return positions;
    };
    forEachVector([&](int64_t column, Index inBlock, const Lanes &used) {
      Values terms;
      for (int64_t row = 0; row < height; ++row) {
        Values next = task.storeResult(positionsOf(row), inBlock, sumAt(row, column), used);
        if (task.sumsAlong(along))
          terms = row == 0 ? next : combineTerms(task, terms, next, used);
        else
          addToTotals(task, positionsOf(row), inBlock, next, used);
      }
      addToTotals(task, start, inBlock, terms, used);
    });
  }

  /// By way of memory, so that the output region is not written out for each row again.
  void writeEach() {
    Value buffer = kernel.allocate(task.conv.getSumType(), height * plan.columns);
    kernel.create<tile::StoreOp>(
        sums, kernel.tileAt(buffer, kernel.constant(0), height, plan.columns, plan.columns));
    kernel.keepLoopsRolled([&] {
      kernel.loop(height, [&](Index inTile) {
        Row row = findRow(firstRow + inTile);
        kernel.when(row.exists, [&] {
          forEachVector([&](int64_t column, Index inBlock, const Lanes &used) {
            Value sum = kernel.load(buffer, inTile * plan.columns + column + used.index, used);
            task.writeResult(row.positions, inBlock, sum, used);
          });
        });
      });
    });
  }

  Row findRow(Index number) {
    Row row{.steps = products.rows->stepsOf(number), .exists = kernel.isWithin(number, task.rows)};
    row.positions = findPositions(task, products, row.steps);
    for (auto [position, along, axis] : llvm::zip(row.positions, layout.axes, task.axes))
      if (along.phases > 1)
        row.exists = kernel.isWithin(position, axis.output, row.exists);
    return row;
  }

  /// The body is given the vector's first column, and each lane's channel in the task's block.
  void forEachVector(function_ref<void(int64_t, Index, const Lanes &)> body) {
    for (int64_t column = 0; column < plan.columns; column += lanes) {
      Index inBlock = products.panel * plan.columns + column;
      Index remaining = layout.outputChannels - task.firstOutput - inBlock;
      // Only the last panel can end early, and only one of its vectors can be ragged.
      int64_t inLastPanel = (layout.outputChannels - 1) % plan.columns + 1 - column;
      bool isRagged = inLastPanel > 0 && inLastPanel < lanes;
      Value exists =
          inLastPanel > 0 ? Value() : kernel.isWithin(remaining - 1, layout.outputChannels);
      kernel.when(exists, [&] {
        kernel.withLanes(lanes, isRagged ? remaining : kernel.constant(lanes),
                         [&](const Lanes &used) {
                           body(column, inBlock + used.index, used);
                           return Values();
                         });
      });
    }
  }

  Value sumAt(int64_t row, int64_t column) {
    return kernel.create<vector::ExtractStridedSliceOp>(kernel.create<vector::ExtractOp>(sums, row),
                                                        ArrayRef(column), ArrayRef(lanes),
                                                        ArrayRef<int64_t>{1});
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  const Products &products;
  Index firstRow;
  Value sums;
  int64_t height;
  int64_t lanes;
};

} // namespace

void prefetchRegisterResults(const ConvTask &task, const Products &products, Index firstRow,
                             int64_t height) {
  const ConvLayout &layout = task.layout;
  SmallVector<Index> positions = findPositions(task, products, products.rows->stepsOf(firstRow));
  size_t along = products.rows->getInnerAxis();
  for (auto [position, axis] : llvm::zip_equal(positions, task.axes))
    position = task.kernel.assume(position, axis.output);
  // Where the rows are no run, some of these are in vain.
  for (int64_t row = 0; row < height; ++row) {
    task.prefetchResult(positions, products.panel * layout.plan.columns, layout.plan.columns);
    positions[along] = positions[along] + layout.axes[along].phases;
  }
}

void emitRegisterResults(const ConvTask &task, const Products &products, Index firstRow,
                         Value sums) {
  RegisterWriter(task, products, firstRow, sums).write();
}

} // namespace faltung::cpu
