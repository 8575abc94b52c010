#include "targets/cpu/codegen/LowerHost.h"

#include "kernel/ir/ConstantData.h"
#include "targets/cpu/codegen/HostSupport.h"
#include "targets/cpu/codegen/KernelCode.h"
#include "targets/cpu/codegen/KernelEntries.h"
#include "targets/cpu/codegen/ProgramSummary.h"
#include "targets/cpu/schedule/HostOps.h"
#include "targets/cpu/schedule/MemoryUse.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class HostLowering {
public:
  explicit HostLowering(ModuleOp module)
      : module(module), symbols(module), builder(module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())) {}

  LogicalResult lower() {
    if (!module->hasAttr(host::argumentsAttributeName))
      return emitError(module.getLoc()) << "the module's memory has not been planned";
    MemoryUse use = findMemoryUse(module);
    summary.memory = use.needs;
    summary.argumentUses = std::move(use.arguments);

    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (function->hasAttr(host::arenaAttributeName))
        lowerFunction(function);
    summary.attachTo(module);

    builder.setInsertionPointToEnd(module.getBody());
    addAddressTable("host.kernels", llvm::to_vector(entryNumbers.keys()));
    auto type = RankedTensorType::get(std::ssize(steps), builder.getI64Type());
    addGlobal("host.steps", LLVM::LLVMArrayType::get(builder.getI64Type(), steps.size()),
              DenseElementsAttr::get(type, ArrayRef(steps)));
    return success(succeeded(addConstants()) && succeeded(addHostSupport(module)));
  }

private:
  void lowerFunction(func::FuncOp function) {
    inPrepare = function.getName() == FALTUNG_PREPARE_SYMBOL;
    hostTable = function.front().addArgument(pointer, function.getLoc());
    frame = function.front().addArgument(pointer, function.getLoc());
    function.setType(builder.getFunctionType({pointer, pointer}, builder.getI32Type()));
    // These would keep other sizes of the model from sharing the code.
    function->removeAttr(host::arenaAttributeName);
    function->removeAttr(host::fileAttributeName);

    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      if (isa<host::DispatchOp, host::LoadOp, host::ProceedOp>(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      builder.setInsertionPoint(op);
      if (auto dispatch = dyn_cast<host::DispatchOp>(op))
        lowerDispatch(dispatch);
      else if (auto load = dyn_cast<host::LoadOp>(op))
        load.replaceAllUsesWith(lowerLoad(load));
      else
        op->getResult(0).replaceAllUsesWith(lowerProceed(op->getLoc()));
      op->erase();
    }
    function.walk([&](func::ReturnOp exit) {
      builder.setInsertionPoint(exit);
      exit->setOperands(poll(exit.getLoc()));
    });
  }

  /// Adds a step to the table. The last dispatch of a run makes the call for all of them.
  void lowerDispatch(host::DispatchOp op) {
    Operation *kernel = symbols.lookup(op.getKernelAttr().getAttr());
    auto launch = host::KernelSummary::readFrom(kernel);
    StringAttr entry = declareEntry(symbols, getCodeName(kernel));
    int64_t number = entryNumbers.try_emplace(entry, entryNumbers.size()).first->second;
    int64_t buffers = op.getPlaces().size();
    steps.append({number, launch.tasks, std::ssize(summary.layers), buffers});
    runtime::Layer layer{launch.name, "", launch.algorithm, launch.flops, inPrepare};
    layer.tasks = launch.tasks;
    if (auto times = op->getAttrOfType<IntegerAttr>(host::timesAttributeName))
      layer.dispatches = times.getInt();
    for (auto place : op.getPlaces().getAsRange<host::PlaceAttr>()) {
      layer.usesFile |= place.getSpace() == host::Space::File;
      steps.append({static_cast<int64_t>(place.getSpace()), place.getNumber()});
    }
    summary.layers.push_back(std::move(layer));
    summary.layerLocations.push_back(op.getLoc());
    mostBuffers = std::max(mostBuffers, buffers);

    if (isa<host::DispatchOp>(op->getNextNode()))
      return;
    call(op.getLoc(), "host.run_steps", {}, {hostTable, frame},
         {runStart, std::ssize(steps), mostBuffers});
    runStart = std::ssize(steps);
    mostBuffers = 0;
  }

  Value lowerLoad(host::LoadOp op) {
    Location loc = op.getLoc();
    host::PlaceAttr place = op.getPlace();
    Value buffer = call(loc, "host.locate", pointer, frame,
                        {static_cast<int64_t>(place.getSpace()), place.getNumber()});
    Type type = op.getType();
    Type stored = builder.getIntegerType(std::max(8U, type.getIntOrFloatBitWidth()));
    Value address =
        LLVM::GEPOp::create(builder, loc, pointer, stored, buffer, ValueRange(op.getElement()));
    Value bits = LLVM::LoadOp::create(builder, loc, stored, address, /*alignment=*/1);
    return type == stored ? bits : LLVM::TruncOp::create(builder, loc, type, bits);
  }

  Value lowerProceed(Location loc) {
    Value ok =
        LLVM::ConstantOp::create(builder, loc, builder.getI32Type(), int64_t{FALTUNG_ABI_OK});
    return LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::eq, poll(loc), ok);
  }

  Value poll(Location loc) { return call(loc, "host.poll", builder.getI32Type(), hostTable, {}); }

  Value call(Location loc, StringRef callee, TypeRange result, ValueRange pointers,
             ArrayRef<int64_t> numbers) {
    SmallVector<Value> operands = pointers;
    for (int64_t number : numbers)
      operands.push_back(LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), number));
    return LLVM::CallOp::create(builder, loc, result, callee, operands).getResult();
  }

  LogicalResult addConstants() {
    std::string block;
    for (host::ConstantOp constant : llvm::to_vector(module.getOps<host::ConstantOp>())) {
      block.resize(constant.getOffset());
      if (failed(kernel::appendConstant(constant.getValue(), constant.getLoc(), block)))
        return failure();
      constant.erase();
    }
    addGlobal("host.constants", LLVM::LLVMArrayType::get(builder.getI8Type(), block.size()),
              builder.getStringAttr(block));
    return success();
  }

  LLVM::GlobalOp addGlobal(StringRef name, Type type, Attribute value) {
    return LLVM::GlobalOp::create(builder, module.getLoc(), type, /*isConstant=*/true,
                                  LLVM::Linkage::External, name, value, FALTUNG_BLOCK_ALIGNMENT);
  }

  void addAddressTable(StringRef name, ArrayRef<StringAttr> members) {
    Location loc = module.getLoc();
    Type type = LLVM::LLVMArrayType::get(pointer, members.size());
    LLVM::GlobalOp global = addGlobal(name, type, {});
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&global.getInitializerRegion());
    Value table = LLVM::ZeroOp::create(builder, loc, type);
    for (auto [index, member] : llvm::enumerate(members)) {
      Value address = LLVM::AddressOfOp::create(builder, loc, pointer, member.getValue());
      table = LLVM::InsertValueOp::create(builder, loc, table, address,
                                          ArrayRef<int64_t>(static_cast<int64_t>(index)));
    }
    LLVM::ReturnOp::create(builder, loc, table);
  }

  ModuleOp module;
  SymbolTable symbols;
  OpBuilder builder;
  Type pointer;
  ProgramSummary summary;
  llvm::MapVector<StringAttr, int64_t> entryNumbers;
  SmallVector<int64_t> steps;

  // Of the function, and of the run of dispatches, being lowered.
  bool inPrepare = false;
  Value hostTable, frame;
  int64_t runStart = 0, mostBuffers = 0;
};

} // namespace

LogicalResult lowerHost(ModuleOp module) { return HostLowering(module).lower(); }

} // namespace faltung::cpu
