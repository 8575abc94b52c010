#include "targets/cpu/schedule/CompleteDispatches.h"

#include "targets/cpu/schedule/CountDispatches.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Enough that handing out a task costs nothing beside it.
constexpr int64_t bytesPerCopyTask = int64_t{256} * 1024;

MemRefType getBytesType(Builder &builder, int64_t bytes) {
  return MemRefType::get(bytes, builder.getI8Type());
}

func::FuncOp createCopyKernel(Location loc, int64_t bytes) {
  OpBuilder builder(loc.getContext());
  Type buffer = getBytesType(builder, bytes);
  auto kernel = func::FuncOp::create(
      loc, "copy_" + std::to_string(bytes),
      builder.getFunctionType({buffer, buffer, getBytesType(builder, 0), builder.getIndexType()},
                              {}));
  kernel.setPrivate();
  builder.setInsertionPointToStart(kernel.addEntryBlock());
  int64_t tasks = llvm::divideCeilSigned(bytes, bytesPerCopyTask);
  SmallVector<Value, 2> pieces(kernel.getArguments().take_front(2));
  if (tasks > 1) {
    Value step = arith::ConstantIndexOp::create(builder, loc, bytesPerCopyTask);
    Value total = arith::ConstantIndexOp::create(builder, loc, bytes);
    Value start = arith::MulIOp::create(builder, loc, kernel.getArgument(3), step);
    Value rest = arith::SubIOp::create(builder, loc, total, start);
    Value size = arith::MinSIOp::create(builder, loc, rest, step);
    for (Value &piece : pieces)
      piece = memref::ViewOp::create(builder, loc, getBytesType(builder, ShapedType::kDynamic),
                                     piece, start, size);
  }
  memref::CopyOp::create(builder, loc, pieces[0], pieces[1]);
  func::ReturnOp::create(builder, loc);
  host::KernelSummary{
      .tasks = tasks, .name = "copy of " + std::to_string(bytes) + " bytes", .algorithm = "copy"}
      .attachTo(kernel);
  return kernel;
}

void dispatchCopies(ModuleOp module) {
  SmallVector<host::CopyOp> copies;
  module.walk([&](host::CopyOp copy) { copies.push_back(copy); });
  SymbolTable symbols(module);
  DenseMap<int64_t, func::FuncOp> kernels;
  for (host::CopyOp copy : copies) {
    func::FuncOp &kernel = kernels[copy.getBytes()];
    if (!kernel) {
      kernel = createCopyKernel(copy.getLoc(), copy.getBytes());
      symbols.insert(kernel);
    }
    OpBuilder builder(copy);
    host::DispatchOp::create(builder, copy.getLoc(), kernel.getName(),
                             builder.getArrayAttr({copy.getFrom(), copy.getTo()}));
    copy.erase();
  }
}

} // namespace

LogicalResult completeDispatches(ModuleOp module) {
  DenseSet<StringAttr> dispatched;
  module.walk([&](host::DispatchOp op) { dispatched.insert(op.getKernelAttr().getAttr()); });
  for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (function->hasAttr(host::kernelAttributeName) &&
        !dispatched.contains(function.getNameAttr()))
      function.erase();
  dispatchCopies(module);
  countDispatches(module);
  return success();
}

} // namespace faltung::cpu
