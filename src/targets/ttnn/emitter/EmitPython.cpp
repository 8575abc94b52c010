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


def precise(device):
    # With sums in f32, a fault of Wormhole's makes its highest fidelity less exact than the next.
    is_wormhole = device.arch() == ttnn.Arch.WORMHOLE_B0
    return ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.HiFi3 if is_wormhole else ttnn.MathFidelity.HiFi4,
        math_approx_mode=False, fp32_dest_acc_en=True,
    )


def checked(tensor, name, shape, dtype):
    if list(tensor.shape) != shape:
        raise ValueError(f"{name} must have shape {shape}, but has {list(tensor.shape)}")
    result = tensor.detach().to(dtype).contiguous()
    if tensor.dtype != dtype:
        lost = result.isinf() != tensor.isinf() if dtype.is_floating_point else result.to(tensor.dtype) != tensor
        if lost.any():
            value = tensor.flatten()[lost.flatten().nonzero()[0, 0]].item()
            raise OverflowError(f"{name} holds {value}, which does not fit {dtype}")
    return result
)py";

constexpr StringLiteral guardFunction = R"py(

def guard(x, has_wrapped, subject):
    if has_wrapped.item():
        raise OverflowError(f"{subject} gives a number that does not fit the 32 bits of TTNN's integers")
    return x
)py";

constexpr StringLiteral windowConfigs = R"py(

SHARDINGS = {
    "height": ttnn.TensorMemoryLayout.HEIGHT_SHARDED,
    "block": ttnn.TensorMemoryLayout.BLOCK_SHARDED,
    "width": ttnn.TensorMemoryLayout.WIDTH_SHARDED,
}


def conv2d_config(sharding=None, act_block_h=0):
    # The tables of positions stay with each compiled call, and would soon fill the cores.
    return ttnn.Conv2dConfig(
        shard_layout=SHARDINGS.get(sharding), act_block_h_override=act_block_h,
        config_tensors_in_dram=True, enable_kernel_stride_folding=False,
    )


def slices(axis, count):
    kind = ttnn.Op2DDRAMSliceWidth if axis else ttnn.Op2DDRAMSliceHeight
    return ttnn.Op2DSliceConfig(slice_type=kind, num_slices=count)
)py";

constexpr StringLiteral attentionConfig = R"py(

def attention_config(device, chunk_size):
    return ttnn.SDPAProgramConfig(
        compute_with_storage_grid_size=device.compute_with_storage_grid_size(),
        q_chunk_size=chunk_size, k_chunk_size=chunk_size, exp_approx_mode=False,
    )
)py";

constexpr StringLiteral conv3dConfig = R"py(

def conv3d_config(device, dtype, C_in_block):
    return ttnn.Conv3dConfig(
        weights_dtype=dtype, output_layout=ttnn.ROW_MAJOR_LAYOUT, C_in_block=C_in_block, C_out_block=32,
        H_out_block=4, W_out_block=8, compute_with_storage_grid_size=device.compute_with_storage_grid_size(),
    )
)py";

Type modelTypeOf(Value argument) {
  auto function = cast<func::FuncOp>(argument.getParentBlock()->getParentOp());
  auto type = function.getArgAttrOfType<TypeAttr>(cast<BlockArgument>(argument).getArgNumber(),
                                                  modelTypeAttributeName);
  return type ? type.getValue() : Type();
}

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
    writer.addArgument(argument, modelTypeOf(weight), "weights[" + pythonString(name) + "]", name);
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
      writer.addArgument(argument, modelTypeOf(argument), "inputs[" + llvm::itostr(inputs++) + "]",
                         name);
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
  if (hasOp(llvm::IsaPred<Conv2dOp, ConvTranspose2dOp, MaxPool2dOp, AvgPool2dOp>))
    text += windowConfigs;
  if (hasOp(llvm::IsaPred<Conv3dOp>))
    text += conv3dConfig;
  if (hasOp(llvm::IsaPred<AttentionOp>))
    text += attentionConfig;
  if (hasOp(llvm::IsaPred<GuardOp>))
    text += guardFunction;
  if (hasOp(takesIndex))
    text += rowFunctions;
  auto call = dyn_cast<func::CallOp>(function.front().front());
  writePrepare(text, call, options);
  writeForward(text, function, call, options);
  return text;
}

} // namespace faltung::ttnn
