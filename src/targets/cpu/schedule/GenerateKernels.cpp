#include "targets/cpu/schedule/GenerateKernels.h"

#include "kernel/ir/KernelOps.h"
#include "targets/cpu/kernels/GenerateKernel.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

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

} // namespace

LogicalResult generateKernels(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function->hasAttr(host::kernelAttributeName) &&
        kernel::isKernelOp(&function.front().front()) && failed(generate(function, *cpu)))
      return failure();
  return success();
}

} // namespace faltung::cpu
