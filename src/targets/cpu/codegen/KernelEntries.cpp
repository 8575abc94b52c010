#include "targets/cpu/codegen/KernelEntries.h"

#include "runtime/Abi.h"
#include "support/Invariant.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <set>

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr StringLiteral aliasedAttributeName = "host.aliased";
/// More than any dispatch could finish, and not its own count, since others may share the code.
constexpr int64_t mostTasks = int64_t{1} << 48;

void describeParameters(LLVM::LLVMFuncOp kernel) {
  Builder builder(kernel);
  auto aliased = kernel->getAttrOfType<DenseI64ArrayAttr>(aliasedAttributeName);
  invariant(aliased, "a kernel's aliased buffers are marked");
  unsigned scratch = kernel.getNumArguments() - 2, task = scratch + 1;
  for (unsigned index = 0; index <= scratch; ++index)
    if (!llvm::is_contained(aliased.asArrayRef(), index))
      kernel.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(), builder.getUnitAttr());
  kernel.setArgAttr(scratch, LLVM::LLVMDialect::getAlignAttrName(),
                    builder.getI64IntegerAttr(FALTUNG_BLOCK_ALIGNMENT));
  // With this LLVM sees that indices are not negative, and divides them cheaply.
  kernel.setArgAttr(task, LLVM::LLVMDialect::getRangeAttrName(),
                    LLVM::ConstantRangeAttr::get(builder.getContext(), 64, 0, mostTasks));
}

/// The entry unpacks the buffers, since only a parameter can promise that it aliases nothing.
void defineEntry(LLVM::LLVMFuncOp entry, LLVM::LLVMFuncOp kernel) {
  Location loc = kernel.getLoc();
  OpBuilder builder(entry.getContext());
  builder.setInsertionPointToStart(entry.addEntryBlock(builder));
  Value buffers = entry.getArgument(0);
  Type pointer = buffers.getType();
  SmallVector<Value> operands;
  for (int32_t index = 0; index < static_cast<int32_t>(kernel.getNumArguments()) - 2; ++index) {
    Value slot =
        LLVM::GEPOp::create(builder, loc, pointer, pointer, buffers, ArrayRef<LLVM::GEPArg>{index});
    operands.push_back(LLVM::LoadOp::create(builder, loc, pointer, slot));
  }
  operands.append({entry.getArgument(2), entry.getArgument(1)});
  LLVM::CallOp::create(builder, loc, kernel, operands);
  LLVM::ReturnOp::create(builder, loc, ValueRange());
}

} // namespace

LogicalResult markAliasedBuffers(ModuleOp module) {
  DenseMap<StringAttr, std::set<int64_t>> aliased;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (function->hasAttr(host::arenaAttributeName))
      function.walk([&](host::DispatchOp op) {
        for (auto [index, place] : llvm::enumerate(op.getPlaces()))
          if (llvm::count(op.getPlaces(), place) > 1)
            aliased[op.getKernelAttr().getAttr()].insert(index);
      });
  for (auto function : module.getOps<FunctionOpInterface>())
    if (function->hasAttr(host::kernelAttributeName))
      function->setAttr(aliasedAttributeName,
                        DenseI64ArrayAttr::get(module.getContext(),
                                               llvm::to_vector(aliased[function.getNameAttr()])));
  return success();
}

StringAttr declareEntry(SymbolTable &symbols, StringRef kernel) {
  OpBuilder builder(symbols.getOp()->getContext());
  StringAttr name = builder.getStringAttr(kernel + ".entry");
  if (symbols.lookup(name))
    return name;
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                          {pointer, builder.getI64Type(), pointer});
  return symbols.insert(LLVM::LLVMFuncOp::create(builder, builder.getUnknownLoc(), name, type));
}

LogicalResult addEntries(ModuleOp module) {
  SymbolTable symbols(module);
  for (LLVM::LLVMFuncOp kernel : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>())) {
    if (!kernel->hasAttr(host::kernelAttributeName))
      continue;
    describeParameters(kernel);
    defineEntry(symbols.lookup<LLVM::LLVMFuncOp>(declareEntry(symbols, kernel.getName())), kernel);
  }
  return success();
}

} // namespace faltung::cpu
