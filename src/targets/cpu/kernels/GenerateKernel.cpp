#include "targets/cpu/kernels/GenerateKernel.h"

#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/Generators.h"

using namespace mlir;

namespace faltung::cpu {

int64_t generateKernel(func::FuncOp function) {
  Operation *op = function.front().getTerminator()->getPrevNode();
  if (!isa_and_present<OpenLoopsOp, OpenPackOp, OpenAttentionOp, OpenConvOp>(op))
    return 0;
  OpBuilder builder(op);
  ArrayRef<BlockArgument> last = function.getArguments().take_back(2);
  KernelBuilder kernel(builder, op->getLoc(), last[0], last[1]);
  if (auto loops = dyn_cast<OpenLoopsOp>(op)) {
    generateLoops(kernel, loops);
  } else if (auto pack = dyn_cast<OpenPackOp>(op)) {
    generatePackFilter(kernel, pack);
  } else if (auto attention = dyn_cast<OpenAttentionOp>(op)) {
    generateAttention(kernel, attention);
  } else {
    ConvTask task(kernel, cast<OpenConvOp>(op));
    task.layout.plan.algorithm == Algorithm::Sliding ? emitSlidingConv(task) : emitConv(task);
  }
  op->erase();
  return kernel.getScratchBytes();
}

} // namespace faltung::cpu
