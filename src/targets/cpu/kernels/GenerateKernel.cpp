#include "targets/cpu/kernels/GenerateKernel.h"

#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/Strassen.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

int64_t generate(Operation *op, Value scratch, Value task) {
  OpBuilder builder(op);
  auto conv = dyn_cast<OpenConvOp>(op);
  KernelBuilder kernel(builder, op->getLoc(), scratch,
                       conv && conv.getTask() ? conv.getTask() : task);
  if (auto loops = dyn_cast<OpenLoopsOp>(op)) {
    generateLoops(kernel, loops);
  } else if (auto pack = dyn_cast<OpenPackOp>(op)) {
    pack.getPlan().getPlan().algorithm == Algorithm::Strassen ? generateStrassenFilter(kernel, pack)
                                                              : generatePackFilter(kernel, pack);
  } else if (auto attention = dyn_cast<OpenAttentionOp>(op)) {
    generateAttention(kernel, attention);
  } else {
    kernel.skipScratch(conv.getUsedScratch());
    ConvTask convTask(kernel, conv);
    if (convTask.layout.plan.algorithm == Algorithm::Sliding)
      emitSlidingConv(convTask);
    else if (convTask.layout.isStrassen())
      emitStrassenConv(convTask);
    else
      emitConv(convTask);
  }
  op->erase();
  return kernel.getScratchBytes();
}

} // namespace

int64_t generateKernel(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<OpenLoopsOp, OpenPackOp, OpenAttentionOp, OpenConvOp>(op))
      ops.push_back(op);
  });
  ArrayRef<BlockArgument> last = function.getArguments().take_back(2);
  int64_t scratchBytes = 0;
  for (Operation *op : ops)
    scratchBytes = std::max(scratchBytes, generate(op, last[0], last[1]));
  return scratchBytes;
}

} // namespace faltung::cpu
