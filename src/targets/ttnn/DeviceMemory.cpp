// What is said here of the library's insides is from its sources and its mock device's allocator.
#include "targets/ttnn/DeviceMemory.h"

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/Window.h"
#include "targets/ttnn/ir/Chip.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/Lifetimes.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Shape;
using stablehlo::shapeOf;

/// A row starts at a multiple of this on Blackhole. On Wormhole it is half as much.
constexpr int64_t rowAlignment = 64;
/// `concat` joins more tensors than this in groups first.
constexpr size_t maxJoinedAtOnce = 47;

/// The size of the axis that is `back` places before the last.
int64_t sizeFromBack(ArrayRef<int64_t> shape, size_t back) {
  return back < shape.size() ? shape[shape.size() - 1 - back] : 1;
}

/// What a tensor with the storage and elements of `like` takes in another shape.
int64_t bytesAs(Value like, ArrayRef<int64_t> shape) {
  if (storageOf(like) == Storage::Tile)
    return tiledElements(shape) * widthOf(like);
  if (storageOf(like) != Storage::RowMajor)
    return 0;
  return productOf(shape.drop_back(shape.empty() ? 0 : 1)) * rowAlignment *
         llvm::divideCeilSigned(sizeFromBack(shape, 0) * widthOf(like), rowAlignment);
}

bool isViewable(Value x, ArrayRef<int64_t> shape) {
  int64_t from = sizeFromBack(shapeOf(x), 1), to = sizeFromBack(shape, 1);
  return sizeFromBack(shapeOf(x), 0) == sizeFromBack(shape, 0) &&
         (storageOf(x) != Storage::Tile || from == to ||
          (from % tileSize == 0 && to % tileSize == 0));
}

/// The filter becomes a tiled matrix for each tap, with zeros between its groups.
int64_t convolutionWeightBytes(Operation *op) {
  int64_t inputs = shapeOf(op->getOperand(0)).back(), outputs = shapeOf(op->getResult(0)).back();
  Value filter = op->getOperand(1);
  int64_t rows = shapeOf(filter)[2], columns = shapeOf(filter)[3];
  int64_t depth = columns * roundUp(inputs, tileSize);
  // Each column of cores gets whole tiles for its channels' part of a row of taps.
  if (op->getAttrOfType<StringAttr>("sharding") == "block") {
    constexpr int64_t channelUnit = 8;
    for (const Chip &chip : chipsOf(op)) {
      int64_t share = roundUp(divideUp(inputs, chip.columns), channelUnit);
      depth = std::max(depth, divideUp(inputs, share) * roundUp(columns * share, tileSize));
    }
  }
  int64_t bytes = tiledElements({rows, depth, outputs}) * widthOf(filter);
  if (op->getNumOperands() == 3)
    bytes += tiledElements({1, outputs}) * widthOf(op->getOperand(2));
  return bytes;
}

template <typename Op>
stablehlo::WindowAxis columnsOf(Op op) {
  return {.size = op.getKernelSize()[1],
          .stride = op.getStride()[1],
          .padLow = op.getPadding()[2],
          .padHigh = op.getPadding()[3],
          .windowDilation = op.getDilation()[1]};
}

/// A copy of `like` that the library makes from one shape to another.
struct Reshaping {
  Value like;
  Shape from, to;

  /// In tiles it follows a table, which stays in DRAM for as long as the compiled call does.
  int64_t tableBytes() const {
    if (storageOf(like) != Storage::Tile)
      return 0;
    constexpr int64_t entryBytes = 16, halfTile = tileSize / 2;
    int64_t before = sizeFromBack(from, 0), after = sizeFromBack(to, 0);
    bool isAligned = before == after || (before % halfTile == 0 && after % halfTile == 0);
    bool keepsHalves = sizeFromBack(from, 1) % halfTile == 0 && sizeFromBack(to, 1) % halfTile == 0;
    int64_t entriesOfRow =
        isAligned ? (keepsHalves ? 2 : 4) : 7 + divideUp(tileSize, std::min(before, halfTile));
    return tiledElements(to) / (tileSize * tileSize) * std::min(sizeFromBack(to, 1), tileSize) *
           entriesOfRow * entryBytes;
  }
};

/// A 2D convolution works on [N, H, W, C]. It reshapes its flat input, and the slices' result.
SmallVector<Reshaping, 2> reshapingsIn(Operation *op) {
  SmallVector<Reshaping, 2> found;
  Value input = op->getNumOperands() > 0 ? op->getOperand(0) : Value(), result = op->getResult(0);
  auto addImages = [&](auto op, int64_t resultWidth) {
    auto imageOf = [](Value flat, int64_t columns) {
      return Shape{shapeOf(flat)[2] / columns, columns, shapeOf(flat)[3]};
    };
    if (Shape image = imageOf(input, op.getInputWidth()); !isViewable(input, image))
      found.push_back({input, Shape(shapeOf(input)), image});
    if (Shape image = imageOf(result, resultWidth);
        op.getNumSlices() > 1 && !isViewable(result, image))
      found.push_back({result, image, Shape(shapeOf(result))});
  };
  if (auto conv = dyn_cast<Conv2dOp>(op)) {
    addImages(conv, columnsOf(conv).outputSize(conv.getInputWidth()));
  } else if (auto transposed = dyn_cast<ConvTranspose2dOp>(op)) {
    stablehlo::WindowAxis axis = columnsOf(transposed);
    addImages(transposed, (int64_t(transposed.getInputWidth()) - 1) * axis.stride + axis.span() -
                              axis.padLow - axis.padHigh + transposed.getOutputPadding()[1]);
  } else if (isa<ReshapeOp>(op) && !isViewable(input, shapeOf(result))) {
    found.push_back({input, Shape(shapeOf(input)), Shape(shapeOf(result))});
  }
  return found;
}

/// Equal reshapes share a table.
int64_t tableBytes(func::FuncOp function) {
  std::map<std::tuple<Shape, Shape, int64_t>, int64_t> tables;
  function.walk([&](Operation *op) {
    if (isa<ReshapeOp, Conv2dOp, ConvTranspose2dOp>(op))
      for (const Reshaping &copy : reshapingsIn(op))
        if (int64_t bytes = copy.tableBytes())
          tables[{copy.from, copy.to, widthOf(copy.like)}] = bytes;
  });
  return llvm::sum_of(llvm::make_second_range(tables), int64_t{0});
}

/// Along the last axis, `concat` transposes the parts and its result unless all are aligned.
int64_t transposedJoinBytes(Value result, int64_t dim) {
  Shape shape(shapeOf(result));
  if (dim < 1 || dim + 1 != std::ssize(shape))
    return 0;
  std::swap(shape[dim - 1], shape[dim]);
  return 2 * bytesAs(result, shape);
}

/// What an op needs while it runs, beside its operands and its result.
int64_t scratchBytes(Operation *op) {
  Value result = op->getResult(0);
  return llvm::TypeSwitch<Operation *, int64_t>(op)
      .Case<Conv2dOp, ConvTranspose2dOp>([&](Operation *) {
        int64_t bytes = keepsItsWeights(op) ? 0 : convolutionWeightBytes(op);
        for (const Reshaping &copy : reshapingsIn(op))
          bytes += bytesAs(copy.like, copy.like == result ? copy.from : copy.to);
        return bytes;
      })
      // It pads the rows to a power of two, and gives the elements too.
      .Case([&](ArgsortOp) {
        Shape shape(shapeOf(result));
        shape.back() = std::max<int64_t>(llvm::PowerOf2Ceil(shape.back()), 2 * tileSize);
        return 4 * bytesAs(result, shape);
      })
      .Case([&](ConcatOp op) {
        bool isAligned = llvm::all_of(op.getInputs(), [](Value part) {
          return shapeOf(part).back() * widthOf(part) % rowAlignment == 0;
        });
        return (op.getInputs().size() > maxJoinedAtOnce ? deviceBytes(result) : 0) +
               (isAligned ? 0 : transposedJoinBytes(result, op.getDim()));
      })
      // These join slices, in the steps in which they do anything (emitter/RowCalls.cpp).
      .Case<UpdateRowsOp, GatherRowsOp, SelectRowsOp>(
          [&](auto op) { return deviceBytes(result) + transposedJoinBytes(result, op.getDim()); })
      .Default(int64_t{0});
}

/// Goes through a function as Python does, with one step of each loop and both sides of a branch.
class Meter {
public:
  explicit Meter(func::FuncOp function) { run(function.front()); }

  int64_t live = 0, peak = 0;
  Operation *fullest = nullptr;

private:
  void run(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (!isControlFlow(&op) && !isa<TtnnDialect>(op.getDialect()))
        continue;
      LastUses last = LastUses::of(&op);
      if (op.getNumRegions() == 0)
        call(&op);
      drop(last.operands);
      if (op.getNumRegions() > 0)
        runRegions(&op);
      drop(last.inside);
    }
  }

  void call(Operation *op) {
    Value result = op->getResult(0);
    if (isa<GuardOp>(op) ||
        (isa<ReshapeOp>(op) && isViewable(op->getOperand(0), shapeOf(result)))) {
      std::shared_ptr<void> buffer = buffers.lookup(op->getOperand(0));
      buffers[result] = buffer;
      return;
    }
    allocate(result);
    reach(live + scratchBytes(op), op);
  }

  /// The state, and the results, count as tensors of their own even where they are views.
  void runRegions(Operation *op) {
    for (Region &region : op->getRegions().drop_front(isa<stablehlo::WhileOp>(op) ? 1 : 0)) {
      Block &block = region.front();
      hold(block.getArguments(), op);
      run(block);
      drop(LastUses::of(block.getTerminator()).operands);
    }
    hold(op->getResults(), op);
  }

  void hold(ValueRange tensors, Operation *op) {
    for (Value tensor : tensors)
      allocate(tensor);
    reach(live, op);
    drop(llvm::filter_to_vector(tensors, [](Value tensor) { return tensor.use_empty(); }));
  }

  void allocate(Value tensor) {
    int64_t bytes = deviceBytes(tensor);
    live += bytes;
    buffers[tensor] = {nullptr, [this, bytes](void *) { live -= bytes; }};
  }

  void drop(ArrayRef<Value> tensors) {
    for (Value tensor : tensors)
      buffers.erase(tensor);
  }

  void reach(int64_t bytes, Operation *op) {
    if (bytes > peak)
      std::tie(peak, fullest) = std::pair(bytes, op);
  }

  /// Views share one, which gives its bytes back when the last of them goes.
  DenseMap<Value, std::shared_ptr<void>> buffers;
};

} // namespace

DeviceMemory DeviceMemory::of(func::FuncOp function) {
  Meter forward(function);
  DeviceMemory memory{.working = forward.peak + tableBytes(function), .fullest = forward.fullest};
  if (auto call = dyn_cast<func::CallOp>(function.front().front())) {
    Meter prepare(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr()));
    memory.weights = prepare.live;
    memory.peak = prepare.peak;
  }
  DenseSet<Value> filters;
  function.walk([&](Operation *op) {
    if (keepsItsWeights(op) && filters.insert(op->getOperand(1)).second)
      memory.weights += convolutionWeightBytes(op);
  });
  memory.peak = std::max(memory.peak, memory.weights + memory.working);
  return memory;
}

int64_t deviceBytes(Value tensor) { return bytesAs(tensor, shapeOf(tensor)); }

} // namespace faltung::ttnn
