#include "targets/cpu/codegen/LowerHost.h"

#include "targets/cpu/codegen/ConstantData.h"
#include "targets/cpu/codegen/HostSupport.h"
#include "targets/cpu/codegen/ProgramSummary.h"
#include "targets/cpu/schedule/HostOps.h"
#include "targets/cpu/schedule/MemoryUse.h"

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

    for (LLVM::LLVMFuncOp function : module.getOps<LLVM::LLVMFuncOp>())
      if (function->hasAttr(host::arenaAttributeName))
        lowerFunction(function);
    summary.attachTo(module);

    builder.setInsertionPointToEnd(module.getBody());
    SmallVector<std::string> entries;
    for (auto [kernel, number] : kernelNumbers)
      entries.push_back(addEntry(cast<LLVM::LLVMFuncOp>(kernel)));
    addAddressTable("host.kernels", entries);
    auto type = RankedTensorType::get(std::ssize(steps), builder.getI64Type());
    addGlobal("host.steps", LLVM::LLVMArrayType::get(builder.getI64Type(), steps.size()),
              DenseElementsAttr::get(type, ArrayRef(steps)));
    return success(succeeded(addConstants()) && succeeded(addHostSupport(module)));
  }

private:
  void lowerFunction(LLVM::LLVMFuncOp function) {
    inPrepare = function.getName() == FALTUNG_PREPARE_SYMBOL;
    hostTable = function.front().addArgument(pointer, function.getLoc());
    frame = function.front().addArgument(pointer, function.getLoc());
    // There is nothing to gain here, and LLVM's passes are not linear in the number of branches.
    function.setOptimizeNone(true);
    function.setNoInline(true);
    function.setType(LLVM::LLVMFunctionType::get(builder.getI32Type(), {pointer, pointer}));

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
    function.walk([&](LLVM::ReturnOp exit) {
      builder.setInsertionPoint(exit);
      exit->setOperands(poll(exit.getLoc()));
    });
  }

  /// Adds a step to the table. The last dispatch of a run makes the call for all of them.
  void lowerDispatch(host::DispatchOp op) {
    Operation *kernel = symbols.lookup(op.getKernelAttr().getAttr());
    auto launch = host::KernelSummary::readFrom(kernel);
    int64_t number = kernelNumbers.try_emplace(kernel, kernelNumbers.size()).first->second;
    int64_t buffers = op.getPlaces().size();
    steps.append({number, launch.tasks, std::ssize(summary.layers), buffers});
    runtime::Layer layer{launch.name, "", launch.algorithm, launch.flops, inPrepare};
    if (auto times = op->getAttrOfType<IntegerAttr>(host::timesAttributeName))
      layer.dispatches = times.getInt();
    for (auto place : op.getPlaces().getAsRange<host::PlaceAttr>()) {
      layer.usesFile |= place.getSpace() == host::Space::File;
      steps.append({static_cast<int64_t>(place.getSpace()), place.getNumber()});
    }
    for (auto [index, place] : llvm::enumerate(op.getPlaces()))
      if (llvm::count(op.getPlaces(), place) > 1)
        aliased.insert({kernel, index});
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

  /// The entry unpacks the buffers, since only a parameter can promise that it aliases nothing.
  std::string addEntry(LLVM::LLVMFuncOp kernel) {
    Location loc = kernel.getLoc();
    unsigned scratch = kernel.getNumArguments() - 2, task = scratch + 1;
    for (unsigned index = 0; index <= scratch; ++index)
      if (!aliased.contains({kernel, index}))
        kernel.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(), builder.getUnitAttr());
    kernel.setArgAttr(scratch, LLVM::LLVMDialect::getAlignAttrName(),
                      builder.getI64IntegerAttr(FALTUNG_BLOCK_ALIGNMENT));
    // With this LLVM sees that indices are not negative, and divides them cheaply.
    int64_t tasks = std::max<int64_t>(1, host::KernelSummary::readFrom(kernel).tasks);
    kernel.setArgAttr(task, LLVM::LLVMDialect::getRangeAttrName(),
                      LLVM::ConstantRangeAttr::get(builder.getContext(), 64, 0, tasks));

    std::string name = (kernel.getName() + ".entry").str();
    auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(builder.getContext()),
                                            {pointer, builder.getI64Type(), pointer});
    auto entry = LLVM::LLVMFuncOp::create(builder, loc, name, type, LLVM::Linkage::Internal);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(entry.addEntryBlock(builder));
    SmallVector<Value> operands;
    for (int32_t index = 0; index < static_cast<int32_t>(scratch); ++index) {
      Value slot = LLVM::GEPOp::create(builder, loc, pointer, pointer, entry.getArgument(0),
                                       ArrayRef<LLVM::GEPArg>{index});
      operands.push_back(LLVM::LoadOp::create(builder, loc, pointer, slot));
    }
    operands.append({entry.getArgument(2), entry.getArgument(1)});
    call(loc, kernel.getName(), {}, operands, {});
    LLVM::ReturnOp::create(builder, loc, ValueRange());
    return name;
  }

  LogicalResult addConstants() {
    std::string block;
    for (host::ConstantOp constant : llvm::to_vector(module.getOps<host::ConstantOp>())) {
      block.resize(constant.getOffset());
      if (failed(appendConstant(constant.getValue(), constant.getLoc(), block)))
        return failure();
      constant.erase();
    }
    addGlobal("host.constants", LLVM::LLVMArrayType::get(builder.getI8Type(), block.size()),
              builder.getStringAttr(block));
    return success();
  }

  LLVM::GlobalOp addGlobal(StringRef name, Type type, Attribute value) {
    return LLVM::GlobalOp::create(builder, module.getLoc(), type, /*isConstant=*/true,
                                  LLVM::Linkage::Internal, name, value, FALTUNG_BLOCK_ALIGNMENT);
  }

  void addAddressTable(StringRef name, ArrayRef<std::string> members) {
    Location loc = module.getLoc();
    Type type = LLVM::LLVMArrayType::get(pointer, members.size());
    LLVM::GlobalOp global = addGlobal(name, type, {});
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&global.getInitializerRegion());
    Value table = LLVM::ZeroOp::create(builder, loc, type);
    for (auto [index, member] : llvm::enumerate(members)) {
      Value address = LLVM::AddressOfOp::create(builder, loc, pointer, member);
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
  llvm::MapVector<Operation *, int64_t> kernelNumbers;
  /// The buffers of kernels that some dispatch gives twice, as for a result over its input.
  DenseSet<std::pair<Operation *, size_t>> aliased;
  SmallVector<int64_t> steps;

  // Of the function, and of the run of dispatches, being lowered.
  bool inPrepare = false;
  Value hostTable, frame;
  int64_t runStart = 0, mostBuffers = 0;
};

} // namespace

LogicalResult lowerHost(ModuleOp module) { return HostLowering(module).lower(); }

} // namespace faltung::cpu
