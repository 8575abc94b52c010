#include "targets/ttnn/PlaceTensors.h"

#include "graph/InlineCalls.h"
#include "graph/WeightAnalysis.h"
#include "targets/ttnn/conversion/Builder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using enum Storage;

/// TTNN cannot flip, so on the device each element of an axis takes a slice.
constexpr int64_t maxFlippedLength = 1024;

bool isMovement(Operation *op) {
  // Rounding that the library forces is left to the library.
  if (auto cast = dyn_cast<TypecastOp>(op))
    return !cast.getForcedBy();
  return isa<ReshapeOp, PermuteOp, SliceOp, PadOp, ConcatOp, FlipOp>(op);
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
  explicit Placer(func::FuncOp function) : function(function), fixed(findFixedValues(function)) {}

  void run() {
    for (Value argument : function.getArguments())
      argument.setType(withStorage(argument.getType(), Torch));
    for (Operation &op : function.front())
      isa<func::ReturnOp>(op) ? placeResults(op) : place(op);
    function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                       function.front().getTerminator()->getOperandTypes()));
    graph::eraseDeadOps(function);
  }

private:
  void place(Operation &op) {
    SmallVector<Storage, 4> results = resultStorages(&op);
    std::optional<Storage> shared;
    if (results.empty())
      shared = chooseStorage(op);
    for (OpOperand &operand : op.getOpOperands()) {
      SmallVector<Storage, 3> accepted = acceptedStorages(operand);
      Storage present = *storageOf(operand.get());
      Storage wanted =
          shared.value_or(llvm::is_contained(accepted, present) ? present : accepted.front());
      operand.set(transfer(operand.get(), wanted, op));
    }
    op.getResult(0).setType(
        withStorage(op.getResult(0).getType(), shared ? *shared : results.front()));
  }

  /// A fixed result passes through the device, so that `forward` needs no weight itself.
  void placeResults(Operation &op) {
    for (OpOperand &operand : op.getOpOperands()) {
      Value x = operand.get();
      if (isa<BlockArgument>(x) && fixed.isWeight(x))
        x = transfer(x, RowMajor, op);
      operand.set(transfer(x, Torch, op));
    }
  }

  /// For an op whose operands and result have one storage.
  Storage chooseStorage(Operation &op) {
    if (fixed.isWeight(op.getResult(0)))
      return Torch;
    Storage present = *storageOf(op.getOperand(0));
    if (isa<TypecastOp>(op) && present == Tile)
      return Tile;
    if (!isa<ReshapeOp>(op))
      return acceptedStorages(op.getOpOperand(0)).front();
    if (present == Torch || llvm::all_of(op.getUsers(), llvm::IsaPred<func::ReturnOp>))
      return Torch;
    bool isTileNeeded = llvm::any_of(
        op.getUses(), [](OpOperand &use) { return acceptedStorages(use).front() == Tile; });
    bool isTileTaken = llvm::all_of(op.getUsers(), llvm::IsaPred<Conv2dOp, ConvTranspose2dOp>) &&
                       inflationOf(shapeOf(op.getResult(0))) <= 2;
    return present == Tile && (isTileNeeded || isTileTaken) ? Tile : RowMajor;
  }

  Value transfer(Value x, Storage wanted, Operation &user) {
    Storage present = *storageOf(x);
    if (present == wanted)
      return x;
    if (Value known = copies.lookup({x, wanted}))
      return known;
    OpBuilder builder(&user);
    Location loc = user.getLoc();
    Type type = withStorage(x.getType(), wanted);
    Value copy;
    if (auto fill = x.getDefiningOp<FullOp>(); fill && wanted != Host)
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
  DenseMap<std::pair<Value, Storage>, Value> copies;
};

} // namespace

LogicalResult placeTensors(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    bool isConverted =
        function.getBody().hasOneBlock() &&
        llvm::all_of(function.getArgumentTypes(), llvm::IsaPred<RankedTensorType>) &&
        llvm::all_of(function.front().without_terminator(), [](Operation &op) {
          return isa_and_nonnull<TtnnDialect>(op.getDialect()) && !storageOf(op.getResult(0));
        });
    if (!isConverted)
      return emitError(function.getLoc(),
                       "placing tensors needs ttnn ops alone, on tensors without a storage");
    if (failed(expandFlipsOnDevice(function)))
      return failure();
    Placer(function).run();
  }
  return success();
}

} // namespace faltung::ttnn
