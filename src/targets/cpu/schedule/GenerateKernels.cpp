#include "targets/cpu/schedule/GenerateKernels.h"

#include "kernel/ir/KernelOps.h"
#include "targets/cpu/kernels/GenerateKernel.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/schedule/CountDispatches.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Threading.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Enough that handing out a task costs nothing beside it.
constexpr int64_t bytesPerCopyTask = int64_t{256} * 1024;
constexpr size_t mostInputsNamed = 3;

MemRefType getBufferType(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  Type element = type.getElementType();
  return MemRefType::get(type.getNumElements(),
                         element.isInteger(1) ? IntegerType::get(type.getContext(), 8) : element);
}

MemRefType getBytesType(Builder &builder, int64_t bytes) {
  return MemRefType::get(bytes, builder.getI8Type());
}

/// Such as "conv f32[1,8,8,4], f32[16] -> f32[1,8,8,16]". A packed filter's shape would say
/// nothing.
std::string describe(func::FuncOp kernel, Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto list = [&](ArrayRef<Type> types) {
    llvm::interleaveComma(types, stream, [&](Type type) {
      stream << cast<ShapedType>(type).getElementType() << '[';
      llvm::interleave(cast<ShapedType>(type).getShape(), stream, ",");
      stream << ']';
    });
  };
  ArrayRef<Type> inputs = kernel.getArgumentTypes().drop_front(op->getNumOperands());
  stream << op->getName().stripDialect() << (inputs.empty() ? "" : " ");
  list(inputs.take_front(mostInputsNamed));
  stream << (inputs.size() > mostInputsNamed ? ", ... -> " : " -> ");
  list(kernel.getResultTypes());
  return text;
}

LogicalResult generate(func::FuncOp kernel, const CpuDescription &cpu) {
  Location loc = kernel.getLoc();
  Block &old = kernel.front();
  Operation *op = &old.front();
  OpBuilder builder(kernel.getContext());
  Block *body = builder.createBlock(&kernel.getBody(), kernel.end());

  KernelFrame frame;
  SmallVector<Value> tensors(
      old.getArguments().drop_front(kernel::getOverwrittenOperands(op).size()));
  llvm::append_range(tensors, op->getResults());
  for (Value tensor : tensors)
    frame.buffers[tensor] = body->addArgument(getBufferType(tensor.getType()), loc);
  Value scratch = body->addArgument(getBytesType(builder, 0), loc);
  frame.task = body->addArgument(builder.getIndexType(), loc);
  frame.scratch =
      memref::CastOp::create(builder, loc, getBytesType(builder, ShapedType::kDynamic), scratch);

  FailureOr<KernelLaunch> launch = generateKernel(builder, op, frame, cpu);
  if (failed(launch))
    return failure();
  builder.setInsertionPointToEnd(body);
  func::ReturnOp::create(builder, loc);
  scratch.setType(getBytesType(builder, launch->scratchBytes));
  host::KernelSummary{launch->tasks, launch->scratchBytes, launch->flops, describe(kernel, op),
                      launch->algorithm}
      .attachTo(kernel);
  old.erase();
  kernel.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  return success();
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

LogicalResult generateKernels(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  DenseSet<StringAttr> dispatched;
  module.walk([&](host::DispatchOp op) { dispatched.insert(op.getKernelAttr().getAttr()); });

  SmallVector<func::FuncOp> kernels;
  for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    if (!function->hasAttrOfType<UnitAttr>(host::kernelAttributeName))
      continue;
    if (dispatched.contains(function.getNameAttr()))
      kernels.push_back(function);
    else
      function.erase();
  }
  dispatchCopies(module);
  countDispatches(module);
  return failableParallelForEach(module.getContext(), kernels,
                                 [&](func::FuncOp kernel) { return generate(kernel, *cpu); });
}

} // namespace faltung::cpu
