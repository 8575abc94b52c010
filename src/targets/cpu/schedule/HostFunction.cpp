#include "targets/cpu/schedule/HostFunction.h"

#include "graph/HoistConstants.h"
#include "graph/stream/Stream.h"
#include "kernel/fusion/Overwrites.h"
#include "runtime/Abi.h"
#include "targets/cpu/schedule/Storage.h"
#include "targets/cpu/schedule/Timeline.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

bool isTensor(Type type) { return isa<RankedTensorType>(type); }

SmallVector<Value> getScalars(ValueRange values) {
  return llvm::filter_to_vector(values, [](Value value) { return !isTensor(value.getType()); });
}

/// Whether `use` starts a place in the state of a loop that the attribute `name` lists.
bool isListedIn(StringRef name, OpOperand &use) {
  auto places = use.getOwner()->getAttrOfType<DenseI64ArrayAttr>(name);
  return places && llvm::is_contained(places.asArrayRef(), use.getOperandNumber());
}

/// Whether all that `op` gives is the first values of loop state that nothing depends on.
bool onlyStartsUnsetState(Operation *op) {
  return !op->use_empty() && llvm::all_of(op->getUses(), [](OpOperand &use) {
    return isListedIn(graph::unsetAttributeName, use) ||
           (isa<ViewOp>(use.getOwner()) && onlyStartsUnsetState(use.getOwner()));
  });
}

/// Walks a function once, giving each tensor its storage and emitting the steps. Scalars keep their
/// ops. The steps get their places at the end, when the arena is packed.
class HostFunctionBuilder {
public:
  HostFunctionBuilder(func::FuncOp source, const Boundary &boundary, const SymbolTable &symbols,
                      ConstantBlock &constants)
      : source(source), boundary(boundary), symbols(symbols), constants(constants),
        timeline(source.front()), builder(source.getContext()) {}

  FailureOr<SmallVector<HostStep>> build(func::FuncOp target) {
    builder.setInsertionPointToStart(target.addEntryBlock());
    SmallVector<Storage *> state;
    for (auto [argument, place] : llvm::zip_equal(source.getArguments(), boundary.arguments)) {
      assign(argument, createAt(place, argument.getType()));
      if (place.getSpace() == host::Space::State)
        state.push_back(lookup(argument));
    }
    SmallVector<Storage *> results;
    auto *nextState = state.begin();
    for (auto [type, place] : llvm::zip_equal(source.getResultTypes(), boundary.results))
      results.push_back(place.getSpace() == host::Space::State ? *nextState++
                                                               : createAt(place, type));
    if (failed(emitOpsInto(source.front(), results)))
      return failure();
    func::ReturnOp::create(builder, source.getLoc());

    target->setAttr(host::arenaAttributeName,
                    builder.getI64IntegerAttr(pool.pack(host::Space::Arena)));
    if (int64_t bytes = pool.pack(host::Space::File))
      target->setAttr(host::fileAttributeName, builder.getI64IntegerAttr(bytes));
    SmallVector<HostStep> layers;
    for (auto &[step, storages] : steps) {
      setPlaces(step.op, storages);
      if (!isa<host::LoadOp>(step.op))
        layers.push_back(step);
    }
    return layers;
  }

private:
  LogicalResult emitOps(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (onlyStartsUnsetState(&op))
        continue;
      advanceTo(&op);
      LogicalResult emitted =
          llvm::TypeSwitch<Operation *, LogicalResult>(&op)
              .Case<arith::ConstantOp, ViewOp, func::CallOp, tensor::ExtractOp, scf::WhileOp>(
                  [&](auto known) { return emit(known); })
              .Case<scf::IfOp, scf::IndexSwitchOp>([&](Operation *) { return emitBranch(&op); })
              .Default([&](Operation *) { return emitScalar(&op); });
      if (failed(emitted))
        return failure();
    }
    advanceTo(block.getTerminator());
    return success();
  }

  void advanceTo(Operation *op) {
    now = timeline.getStart(op);
    if (op->getParentOp() == source)
      origin = op;
  }

  /// Also brings what the block gives to `targets`.
  LogicalResult emitOpsInto(Block &block, ArrayRef<Storage *> targets) {
    for (auto [value, target] : llvm::zip_equal(block.getTerminator()->getOperands(), targets)) {
      if (target) {
        destinations[findViewed(value)] = target;
        target->isAwaited = true;
      }
    }
    if (failed(emitOps(block)))
      return failure();
    deliver(block.getTerminator(), targets);
    return success();
  }

  LogicalResult emitScalar(Operation *op) {
    if (op->getNumRegions() > 0 || llvm::any_of(op->getOperandTypes(), isTensor) ||
        llvm::any_of(op->getResultTypes(), isTensor))
      return op->emitOpError("is neither a kernel nor something that a host function can do");
    builder.clone(*op, scalars);
    return success();
  }

  LogicalResult emit(arith::ConstantOp op) {
    if (!isTensor(op.getType()))
      return emitScalar(op);
    auto [entry, isNew] = constants.offsets.try_emplace(op.getValue(), constants.bytes);
    if (isNew)
      constants.bytes += llvm::alignTo(getTensorBytes(op.getType()), FALTUNG_BLOCK_ALIGNMENT);
    assign(op, pool.create(host::Space::Constant, entry->second, op.getType()));
    return success();
  }

  LogicalResult emit(ViewOp op) {
    assign(op, lookup(op.getSource()));
    return success();
  }

  LogicalResult emit(tensor::ExtractOp op) {
    Location loc = op.getLoc();
    Value element = arith::ConstantIndexOp::create(builder, loc, 0);
    for (auto [index, size] :
         llvm::zip_equal(op.getIndices(), op.getTensor().getType().getShape())) {
      Value extent = arith::ConstantIndexOp::create(builder, loc, size);
      element = arith::MulIOp::create(builder, loc, element, extent);
      element = arith::AddIOp::create(builder, loc, element, scalars.lookup(index));
    }
    element = arith::IndexCastOp::create(builder, loc, builder.getI64Type(), element);
    Type bits = builder.getIntegerType(op.getType().getIntOrFloatBitWidth());
    auto load = host::LoadOp::create(builder, loc, bits, host::PlaceAttr(), element);
    addStep(load, {lookup(op.getTensor())});
    scalars.map(op.getResult(), builder.createOrFold<arith::BitcastOp>(loc, op.getType(), load));
    return success();
  }

  LogicalResult emit(func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    if (callee->hasAttr(graph::prepareAttributeName)) {
      for (auto [result, place] : llvm::zip_equal(call.getResults(), boundary.prepared))
        assign(result, createAt(place, result.getType()));
      return success();
    }
    if (!callee->hasAttr(host::kernelAttributeName))
      return call.emitOpError("should have been inlined");

    size_t inits = getOverwrittenOperands(&callee.front().front()).size();
    SmallVector<Storage *> inputs =
        llvm::map_to_vector(call.getOperands(), [&](Value input) { return lookup(input); });
    SmallVector<Storage *> buffers(llvm::drop_begin(inputs, inits));
    bool isEmpty = true;
    for (auto [index, result] : llvm::enumerate(call.getResults())) {
      if (index < inits)
        buffers.push_back(
            takeOrCopy(call.getLoc(), inputs[index], llvm::count(inputs, inputs[index]) == 1));
      else
        buffers.push_back(placeResult(result, callee, inputs));
      assign(result, buffers.back());
      isEmpty &= buffers.back()->bytes == 0;
    }
    if (!isEmpty)
      addStep(host::DispatchOp::create(builder, call.getLoc(), call.getCalleeAttr(), ArrayAttr()),
              buffers);
    return success();
  }

  /// A kernel's result takes the place of an input that dies there, unless that would cost a copy:
  /// of the result to its own destination, or of a later one to that place.
  Storage *placeResult(Value result, func::FuncOp kernel, ArrayRef<Storage *> inputs) {
    Storage *destination = destinations.lookup(result);
    Operation *op = &kernel.front().front();
    for (Value input :
         findReusableInputs(op->getResult(cast<OpResult>(result).getResultNumber()))) {
      Storage *storage = inputs[cast<BlockArgument>(input).getArgNumber()];
      if (storage->canBeOverwrittenAt(now) && llvm::count(inputs, storage) == 1 &&
          (destination ? storage == destination : !storage->isAwaited))
        return storage;
    }
    return pool.createInArena(getTensorBytes(result.getType()), now);
  }

  LogicalResult emitBranch(Operation *op) {
    SmallVector<Storage *> slots;
    for (Value result : op->getResults())
      slots.push_back(isTensor(result.getType()) && !result.use_empty()
                          ? pool.createInArena(getTensorBytes(result.getType()), now)
                          : nullptr);
    Operation *branch = cloneWithoutTensors(op);
    for (auto [from, to] : llvm::zip_equal(op->getRegions(), branch->getRegions()))
      if (!from.empty() && failed(emitYieldingRegion(from, to, slots)))
        return failure();
    builder.setInsertionPointAfter(branch);
    assignAll(op->getResults(), slots);
    return success();
  }

  /// Each carried tensor has one slot. What the condition passes on stays where it is.
  LogicalResult emit(scf::WhileOp op) {
    Location loc = op.getLoc();
    SmallVector<Storage *> slots;
    for (auto [initial, argument] :
         llvm::zip_equal(op.getInitsMutable(), op.getBeforeArguments())) {
      slots.push_back(nullptr);
      if (isTensor(argument.getType()) && !argument.use_empty()) {
        slots.back() = createSlot(initial);
        assign(argument, slots.back());
      }
    }
    Operation *loop = cloneWithoutTensors(op);

    startBlock(op.getBefore(), loop->getRegion(0));
    if (failed(emitOps(*op.getBeforeBody())))
      return failure();
    scf::ConditionOp condition = op.getConditionOp();
    Value proceed = host::ProceedOp::create(builder, loc, builder.getI1Type());
    proceed =
        arith::AndIOp::create(builder, loc, scalars.lookup(condition.getCondition()), proceed);
    scf::ConditionOp::create(builder, loc, proceed, lookupScalars(condition.getArgs()));
    SmallVector<Storage *> passed =
        llvm::map_to_vector(condition.getArgs(), [&](Value value) { return lookup(value); });

    assignAll(op.getAfterArguments(), passed);
    if (failed(emitYieldingRegion(op.getAfter(), loop->getRegion(1), slots)))
      return failure();
    builder.setInsertionPointAfter(loop);
    assignAll(op.getResults(), passed);
    return success();
  }

  Storage *createSlot(OpOperand &initial) {
    int64_t bytes = getTensorBytes(initial.get().getType());
    if (isListedIn(graph::inFileAttributeName, initial))
      return pool.createInFile(bytes, now);
    if (isListedIn(graph::unsetAttributeName, initial))
      return pool.createInArena(bytes, now);
    return takeOrCopy(initial.getOwner()->getLoc(), lookup(initial.get()), /*mayTake=*/true);
  }

  LogicalResult emitYieldingRegion(Region &from, Region &to, ArrayRef<Storage *> slots) {
    startBlock(from, to);
    if (failed(emitOpsInto(from.front(), slots)))
      return failure();
    Operation *yield = from.front().getTerminator();
    scf::YieldOp::create(builder, yield->getLoc(), lookupScalars(yield->getOperands()));
    return success();
  }

  /// Moves a terminator's tensors to `targets`, all at once. A null target wants nothing.
  void deliver(Operation *terminator, ArrayRef<Storage *> targets) {
    int64_t blockStart = timeline.getStart(&terminator->getBlock()->front());
    SmallPtrSet<Storage *, 8> overwritten(llvm::from_range, targets);
    SmallVector<std::pair<Storage *, Storage *>> moves;
    for (auto [value, target] : llvm::zip_equal(terminator->getOperands(), targets)) {
      Storage *from = lookup(value);
      if (!target || from == target)
        continue;
      // A slot that feeds another one is saved first, as in a swap.
      if (overwritten.contains(from))
        from = takeOrCopy(terminator->getLoc(), from, /*mayTake=*/false);
      moves.emplace_back(from, target);
    }
    for (auto [from, target] : moves) {
      bool isLocal = from->space == host::Space::Arena && from->created >= blockStart;
      if (isLocal && !from->redirected && target->touched < from->created)
        from->redirected = target;
      else
        copy(terminator->getLoc(), from, target);
    }
    for (Storage *target : targets) {
      if (target) {
        target->touched = now;
        target->isAwaited = false;
      }
    }
  }

  /// Storage with the same contents that may be overwritten.
  Storage *takeOrCopy(Location loc, Storage *storage, bool mayTake) {
    if (mayTake && storage->canBeOverwrittenAt(now))
      return storage;
    Storage *fresh = pool.createInArena(storage->bytes, now);
    copy(loc, storage, fresh);
    return fresh;
  }

  void copy(Location loc, Storage *from, Storage *to) {
    if (from->bytes > 0)
      addStep(host::CopyOp::create(builder, loc, from->bytes, host::PlaceAttr(), host::PlaceAttr()),
              {from, to});
  }

  void addStep(Operation *step, ArrayRef<Storage *> storages) {
    for (Storage *storage : storages)
      storage->touched = now;
    steps.emplace_back(HostStep{step, origin}, storages);
  }

  void setPlaces(Operation *step, ArrayRef<Storage *> storages) {
    SmallVector<Attribute> places;
    for (Storage *storage : storages) {
      storage = storage->resolve();
      places.push_back(host::PlaceAttr::get(step->getContext(), storage->space, storage->number));
    }
    if (auto dispatch = dyn_cast<host::DispatchOp>(step)) {
      dispatch.setPlacesAttr(builder.getArrayAttr(places));
    } else if (auto copy = dyn_cast<host::CopyOp>(step)) {
      copy.setFromAttr(cast<host::PlaceAttr>(places[0]));
      copy.setToAttr(cast<host::PlaceAttr>(places[1]));
    } else {
      cast<host::LoadOp>(step).setPlaceAttr(cast<host::PlaceAttr>(places[0]));
    }
  }

  Operation *cloneWithoutTensors(Operation *op) {
    SmallVector<Value> results = getScalars(op->getResults());
    OperationState state(op->getLoc(), op->getName(), lookupScalars(op->getOperands()),
                         ValueRange(results).getTypes(), op->getAttrs());
    for (unsigned index = 0; index < op->getNumRegions(); ++index)
      state.addRegion();
    Operation *clone = builder.create(state);
    scalars.map(results, clone->getResults());
    return clone;
  }

  void startBlock(Region &from, Region &to) {
    Block *block = builder.createBlock(&to);
    for (Value argument : getScalars(from.getArguments()))
      scalars.map(argument, block->addArgument(argument.getType(), argument.getLoc()));
  }

  SmallVector<Value> lookupScalars(ValueRange values) {
    return llvm::map_to_vector(getScalars(values), [&](Value v) { return scalars.lookup(v); });
  }

  Storage *createAt(host::PlaceAttr place, Type tensor) {
    return pool.create(place.getSpace(), place.getNumber(), tensor);
  }

  /// Null for a scalar.
  Storage *lookup(Value value) const { return tensors.lookup(value); }

  void assign(Value tensor, Storage *storage) {
    tensors[tensor] = storage;
    storage->neededUntil = std::max(storage->neededUntil, timeline.getLastUse(tensor));
  }

  void assignAll(ValueRange values, ArrayRef<Storage *> storages) {
    for (auto [value, storage] : llvm::zip_equal(values, storages))
      if (storage)
        assign(value, storage);
  }

  func::FuncOp source;
  const Boundary &boundary;
  const SymbolTable &symbols;
  ConstantBlock &constants;
  Timeline timeline;
  OpBuilder builder;
  int64_t now = 0;
  Operation *origin = nullptr;
  StoragePool pool;
  DenseMap<Value, Storage *> tensors;
  /// Where the tensors that blocks give must end.
  DenseMap<Value, Storage *> destinations;
  IRMapping scalars;
  SmallVector<std::pair<HostStep, SmallVector<Storage *>>> steps;
};

} // namespace

FailureOr<SmallVector<HostStep>> buildHostFunction(func::FuncOp source, func::FuncOp target,
                                                   const Boundary &boundary,
                                                   const SymbolTable &symbols,
                                                   ConstantBlock &constants) {
  return HostFunctionBuilder(source, boundary, symbols, constants).build(target);
}

} // namespace faltung::cpu
