#include "targets/ttnn/emitter/EmitPython.h"

#include "graph/WeightAnalysis.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/emitter/FunctionWriter.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

constexpr StringLiteral preamble = R"py("""A model for Tenstorrent's TTNN, written by Faltung.

    device = ttnn.open_device(device_id=0, l1_small_size=32768)
    prepared = prepare(weights, device)
    results = forward(prepared, inputs, device)

`weights` maps names to PyTorch tensors. `inputs` and `results` are lists of PyTorch tensors.
`del` frees a tensor's memory on the device, once no view of it is left.
"""

import torch
import ttnn

COMPUTE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi4, math_approx_mode=False, fp32_dest_acc_en=True
)


def checked(tensor, name, shape, dtype):
    if list(tensor.shape) != shape:
        raise ValueError(f"{name} must have shape {shape}, but has {list(tensor.shape)}")
    return tensor.detach().to(dtype).contiguous()
)py";

constexpr StringLiteral conv3dConfig = R"py(

def conv3d_config(device, dtype, C_in_block):
    return ttnn.Conv3dConfig(
        weights_dtype=dtype, output_layout=ttnn.ROW_MAJOR_LAYOUT, C_in_block=C_in_block, C_out_block=32,
        compute_with_storage_grid_size=device.compute_with_storage_grid_size(),
    )
)py";

void writePrepare(std::string &text, func::CallOp call, const EmitterOptions &options) {
  text += "\n\ndef prepare(weights, device):\n";
  if (!call) {
    text += "    return []\n";
    return;
  }
  auto function = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  FunctionWriter writer(text, options);
  for (auto [weight, argument] : llvm::zip_equal(call.getOperands(), function.getArguments())) {
    const std::string &name = options.argumentNames[cast<BlockArgument>(weight).getArgNumber()];
    writer.addArgument(argument, "weights[" + pythonString(name) + "]", name);
  }
  writer.writeBody(function);
}

void writeForward(std::string &text, func::FuncOp function, func::CallOp call,
                  const EmitterOptions &options) {
  text += "\n\ndef forward(prepared, inputs, device):\n";
  FunctionWriter writer(text, options);
  int64_t inputs = 0;
  for (auto [argument, name] : llvm::zip_equal(function.getArguments(), options.argumentNames))
    if (!graph::isWeightArgument(argument))
      writer.addArgument(argument, "inputs[" + llvm::itostr(inputs++) + "]", name);
  text += "    if len(inputs) != " + llvm::itostr(inputs) + ":\n";
  text += "        raise ValueError(f\"inputs must be a list of " + llvm::itostr(inputs) +
          ", but has {len(inputs)}\")\n";
  if (call)
    for (OpResult result : call.getResults())
      writer.addPrepared(result);
  writer.writeBody(function);
}

} // namespace

std::string emitPython(func::FuncOp function, const EmitterOptions &options) {
  std::string text = preamble.str();
  auto hasOp = [&](function_ref<bool(Operation *)> isWanted) {
    return function->getParentOp()
        ->walk([&](Operation *op) {
          return isWanted(op) ? WalkResult::interrupt() : WalkResult::advance();
        })
        .wasInterrupted();
  };
  if (hasOp([](Operation *op) { return isa<Conv3dOp>(op); }))
    text += conv3dConfig;
  if (hasOp(takesIndex))
    text += rowFunctions;
  auto call = dyn_cast<func::CallOp>(function.front().front());
  writePrepare(text, call, options);
  writeForward(text, function, call, options);
  return text;
}

} // namespace faltung::ttnn
