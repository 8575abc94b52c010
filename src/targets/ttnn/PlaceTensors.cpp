#include "targets/ttnn/PlaceTensors.h"

#include "graph/InlineCalls.h"
#include "graph/WeightAnalysis.h"
#include "targets/ttnn/HostState.h"
#include "targets/ttnn/NarrowRows.h"
#include "targets/ttnn/conversion/Builder.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/Lifetimes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using enum Storage;

/// TTNN cannot flip, so on the device each element of an axis takes a slice.
constexpr int64_t maxFlippedLength = 1024;

bool isMovement(Operation *op) {
  return isa<TypecastOp, ReshapeOp, PermuteOp, SliceOp, PadOp, ConcatOp, FlipOp>(op);
}

/// A 2D convolution reshapes its flat input to an image. In tiles that is a copy, unless the
/// image's rows are whole tiles; the copy to rows costs less, and the library needs rows anyway.
SmallVector<Storage, 3> suitableStorages(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<Conv2dOp, ConvTranspose2dOp>(op) && operand.getOperandNumber() == 0) {
    int64_t width = op->getAttrOfType<IntegerAttr>("input_width").getInt();
    if (width % tileSize != 0 && width != shapeOf(operand.get())[2])
      return {RowMajor};
  }
  return acceptedStorages(operand);
}

/// The weights and constants, and their rearrangements.
graph::WeightAnalysis findFixedValues(func::FuncOp function) {
  return graph::WeightAnalysis(
      function, [](Operation *op) { return op->getNumOperands() == 0 || isMovement(op); });
}

LogicalResult expandFlipsOnDevice(func::FuncOp function) {
  graph::WeightAnalysis fixed = findFixedValues(function);
  bool allDone = true;
  function.walk([&](FlipOp op) {
    if (fixed.isWeight(op))
      return;
    OpBuilder builder(op);
    Builder b(builder, op.getLoc());
    Value x = op.getInput();
    for (int64_t axis : op.getDims()) {
      int64_t length = shapeOf(x)[axis];
      if (length > maxFlippedLength) {
        allDone = false;
        emitError(op.getLoc()) << "stablehlo.reverse cannot be lowered to TTNN: the library cannot "
                                  "flip, and an axis of "
                               << length << " is too long to reverse by slices";
        return;
      }
      SmallVector<Value> parts;
      for (int64_t index : llvm::reverse(llvm::seq(length)))
        parts.push_back(b.sliceAxis(x, axis, index, 1));
      x = b.concat(parts, axis);
    }
    op.getResult().replaceAllUsesWith(x);
  });
  graph::eraseDeadOps(function);
  return success(allDone);
}

class Placer {
public:
  explicit Placer(func::FuncOp function)
      : function(function), fixed(findFixedValues(function)), hostState(function) {}

  void run() {
    for (Value argument : function.getArguments())
      store(argument, Torch);
    place(function.front());
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      handOver(result, Torch);
    function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                       function.front().getTerminator()->getOperandTypes()));
    shareFilters();
    graph::eraseDeadOps(function);
  }

private:
  /// Convolutions that would make the same of the same weights, such as those of the parts of a
  /// batch, get one copy of them.
  void shareFilters() {
    DenseMap<Value, SmallVector<Operation *>> usersOfFilter;
    auto sourcesOf = [](Operation *op) {
      return llvm::map_to_vector(op->getOperands().drop_front(),
                                 [](Value copy) { return copy.getDefiningOp()->getOperand(0); });
    };
    function.walk([&](Operation *op) {
      if (!isa<Conv2dOp, ConvTranspose2dOp>(op))
        return;
      SmallVector<Operation *> &earlier = usersOfFilter[sourcesOf(op).front()];
      auto *alike = llvm::find_if(earlier, [&](Operation *other) {
        return areAlike(op, other) && sourcesOf(op) == sourcesOf(other);
      });
      if (alike == earlier.end())
        earlier.push_back(op);
      else
        op->setOperands(1, op->getNumOperands() - 1, (*alike)->getOperands().drop_front());
    });
  }

  static void store(Value x, Storage storage) { x.setType(withStorage(x.getType(), storage)); }

  void place(Block &block) {
    for (Operation &op : block) {
      if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
        placeLoop(loop);
      else if (auto branches = dyn_cast<stablehlo::IfOp>(op))
        placeBranches(branches);
      else if (isa<ToIndexOp>(op))
        handOver(op.getOpOperand(0), Torch);
      else if (isa<TtnnDialect>(op.getDialect()))
        place(op);
    }
  }

  void placeLoop(stablehlo::WhileOp loop) {
    Block &body = loop.getBody().front();
    SmallVector<unsigned> places = statePlaces(loop);
    for (unsigned place : places) {
      Value state = body.getArgument(place), result = loop->getResult(place);
      Storage storage = hostState.contains(state) ? Torch : RowMajor;
      handOver(loop->getOpOperand(place), storage);
      for (Value x : {Value(loop.getCond().getArgument(place)), state, result})
        store(x, storage);
      if (storage == Torch)
        leftOnHost.insert(result);
    }
    place(body);
    for (unsigned place : places)
      handOver(body.getTerminator()->getOpOperand(place), *storageOf(body.getArgument(place)));
  }

  void placeBranches(stablehlo::IfOp branches) {
    for (Region &branch : branches->getRegions()) {
      place(branch.front());
      for (OpOperand &result : branch.front().getTerminator()->getOpOperands())
        handOver(result, RowMajor);
    }
    for (Value result : branches.getResults())
      store(result, RowMajor);
  }

  void place(Operation &op) {
    SmallVector<Storage, 4> results = resultStorages(&op);
    std::optional<Storage> shared;
    if (results.empty())
      shared = chooseStorage(op);
    for (OpOperand &operand : storedOperands(&op)) {
      SmallVector<Storage, 3> accepted = suitableStorages(operand);
      Storage present = *storageOf(operand.get());
      Storage wanted =
          shared.value_or(llvm::is_contained(accepted, present) ? present : accepted.front());
      if (takesIndex(&op))
        handOver(operand, wanted);
      else
        operand.set(transfer(operand.get(), wanted, op));
    }
    store(op.getResult(0), shared ? *shared : results.front());
  }

  /// For a user that stays in `forward`. That has no weights, so one passes through the device.
  void handOver(OpOperand &operand, Storage wanted) {
    Value x = operand.get();
    if (isa<BlockArgument>(x) && fixed.isWeight(x))
      x = transfer(x, RowMajor, *operand.getOwner());
    operand.set(transfer(x, wanted, *operand.getOwner()));
  }

  /// Rows are picked where they are, so that only they travel.
  Storage chooseRowStorage(Operation &op) {
    bool isOnHost = !isa<UpdateRowsOp>(op) && llvm::all_of(storedOperands(&op), [&](OpOperand &x) {
      return storageOf(x.get()) == Torch && !fixed.isWeight(x.get());
    });
    return isOnHost || hostState.isWrittenBy(&op) ? Torch : RowMajor;
  }

  /// For an op whose operands and result have one storage.
  Storage chooseStorage(Operation &op) {
    if (fixed.isWeight(op.getResult(0)))
      return Torch;
    if (takesIndex(&op))
      return chooseRowStorage(op);
    if (isMovement(&op) && op.getNumOperands() == 1 && leftOnHost.contains(op.getOperand(0))) {
      leftOnHost.insert(op.getResult(0));
      return Torch;
    }
    Storage present = *storageOf(op.getOperand(0));
    if (isa<TypecastOp>(op) && present == Tile)
      return Tile;
    if (!isa<ReshapeOp>(op))
      return acceptedStorages(op.getOpOperand(0)).front();
    if (present == Torch || llvm::all_of(op.getUsers(), llvm::IsaPred<func::ReturnOp>))
      return Torch;
    bool isTileNeeded = llvm::any_of(
        op.getUses(), [](OpOperand &use) { return acceptedStorages(use).front() == Tile; });
    bool isTileTaken = llvm::all_of(op.getUses(),
                                    [](OpOperand &use) {
                                      return isa<Conv2dOp, ConvTranspose2dOp>(use.getOwner()) &&
                                             llvm::is_contained(suitableStorages(use), Tile);
                                    }) &&
                       inflationOf(shapeOf(op.getResult(0))) <= 2;
    return present == Tile && (isTileNeeded || isTileTaken) ? Tile : RowMajor;
  }

  Value transfer(Value x, Storage wanted, Operation &user) {
    Location loc = user.getLoc();
    Type type = withStorage(x.getType(), wanted);
    auto fill = wanted == Host ? FullOp() : x.getDefiningOp<FullOp>();
    // A shared fill would take memory all through a loop.
    if (fill && (isControlFlow(&user) || user.getParentOp() != function)) {
      OpBuilder builder(&user);
      return FullOp::create(builder, loc, type, fill.getFillValueAttr());
    }
    Storage present = *storageOf(x);
    if (present == wanted)
      return x;
    if (Value known = copies.lookup({x, wanted}))
      return known;
    // What a loop reads from outside is transferred once, before it.
    OpBuilder builder(x.getParentBlock()->findAncestorOpInBlock(user));
    Value copy;
    if (fill)
      copy = FullOp::create(builder, loc, type, fill.getFillValueAttr());
    else if (present == Torch)
      copy = FromTorchOp::create(builder, loc, type, x);
    else if (wanted == Torch)
      copy = ToTorchOp::create(builder, loc, type, x);
    else if (wanted == Host)
      copy = FromDeviceOp::create(builder, loc, type, transfer(x, RowMajor, user));
    else
      copy = ToLayoutOp::create(builder, loc, type, x);
    // A convolution replaces its weights on the host by what it prepares from them for itself.
    if (wanted != Host)
      copies[{x, wanted}] = copy;
    return copy;
  }

  func::FuncOp function;
  graph::WeightAnalysis fixed;
  HostState hostState;
  /// What loops have left on the host, and its rearrangements.
  DenseSet<Value> leftOnHost;
  DenseMap<std::pair<Value, Storage>, Value> copies;
};

bool isIndexUse(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<TtnnDialect>(user->getDialect()))
    return use.getOperandNumber() >= storedOperands(user).size();
  bool isReturned = user->hasTrait<OpTrait::IsTerminator>();
  auto loop = dyn_cast<stablehlo::WhileOp>(isReturned ? user->getParentOp() : user);
  if (!loop)
    return !isReturned;
  std::optional<CountedLoop> counted = CountedLoop::of(loop);
  return user->getParentRegion() == &loop.getCond() ||
         (counted && counted->counter == use.getOperandNumber());
}

bool isReadyToPlace(Operation *op) {
  if (isa_and_nonnull<TtnnDialect>(op->getDialect()))
    return !storageOf(op->getResult(0));
  if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
    return CountedLoop::of(loop).has_value();
  if (auto branches = dyn_cast<stablehlo::IfOp>(op))
    return isIndex(branches.getPred());
  if (op->hasTrait<OpTrait::IsTerminator>())
    return true;
  return op->getNumResults() == 1 && isIndex(op->getResult(0)) &&
         llvm::all_of(op->getUses(), isIndexUse);
}

} // namespace

LogicalResult placeTensors(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    bool isConverted = function.getBody().hasOneBlock() &&
                       llvm::all_of(function.getArgumentTypes(), llvm::IsaPred<RankedTensorType>);
    function.getBody().walk([&](Operation *op) { isConverted &= isReadyToPlace(op); });
    if (!isConverted)
      return emitError(function.getLoc(),
                       "placing tensors needs ttnn ops alone, on tensors without a storage");
    if (failed(expandFlipsOnDevice(function)))
      return failure();
    Placer(function).run();
  }
  return narrowRows(module);
}

} // namespace faltung::ttnn
