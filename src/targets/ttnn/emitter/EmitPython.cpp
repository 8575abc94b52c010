#include "targets/ttnn/emitter/EmitPython.h"

#include "graph/WeightAnalysis.h"
#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::shapeOf;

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

/// Writes the statements of one Python function.
class FunctionWriter {
public:
  FunctionWriter(std::string &text, const EmitterOptions &options) : text(text), options(options) {}

  /// A value that the caller owns, and that has to be checked before its first use.
  void addArgument(Value value, const std::string &expression, StringRef name) {
    arguments[value] = {"checked(",
                        {expression, pythonString(name), pythonList(shapeOf(value)),
                         torchType(getElementTypeOrSelf(value))}};
  }

  void addPrepared(OpResult value) {
    names[value] = "prepared[" + llvm::utostr(value.getResultNumber()) + "]";
    prepared.insert(value);
  }

  void writeBody(func::FuncOp function) {
    for (Operation &op : function.front())
      for (Value operand : op.getOperands())
        lastUsers[operand] = &op;
    for (Operation &op : function.front().without_terminator())
      if (!isa<func::CallOp>(op))
        writeOp(op);

    Bracketed results{"[", namesOf(*function.front().getTerminator()), "]"};
    for (auto [index, name] : llvm::enumerate(results.items))
      if (auto type = function.getResultAttrOfType<TypeAttr>(index, modelTypeAttributeName))
        name += ".to(" + torchType(type.getValue()) + ")";
    text += results.asStatement("return ");
  }

private:
  void writeOp(Operation &op) {
    writeLocation(op);
    SmallVector<std::string> operands = namesOf(op);
    if (auto cast = dyn_cast<TypecastOp>(op); cast && cast.getForcedBy())
      text +=
          "    # Rounded, because ttnn." + cast.getForcedBy()->str() + " takes only bfloat16.\n";
    bool isTorch = storageOf(op.getResult(0)) == Storage::Torch && !isa<ToTorchOp>(op);
    Bracketed call = isTorch ? torchCall(&op, operands) : ttnnCall(&op, operands);
    std::string targets = nameAnew(op.getResult(0));
    if (keepsItsWeights(op)) {
      call.items.push_back("return_weights_and_bias=True");
      targets += ", (" + operands[1] + ", " + (operands.size() == 3 ? operands[2] : "_") + ")";
    }
    text += call.asStatement(targets + " = ");

    SmallVector<std::string> unneeded;
    for (auto [operand, name] : llvm::zip_equal(op.getOperands(), operands))
      if (lastUsers[operand] == &op && !prepared.contains(operand) &&
          !llvm::is_contained(unneeded, name))
        unneeded.push_back(name);
    if (!unneeded.empty())
      text += (unneeded.size() <= 8 ? Bracketed{"", unneeded, ""} : Bracketed{"(", unneeded})
                  .asStatement("del ");
  }

  /// A 2D convolution moves its weights to the device in a form of its own, which later calls
  /// reuse.
  bool keepsItsWeights(Operation &op) const {
    return isa<Conv2dOp, ConvTranspose2dOp>(op) &&
           llvm::all_of(op.getOperands().drop_front(),
                        [&](Value x) { return prepared.contains(x) && x.hasOneUse(); });
  }

  /// The ops that only bring data into shape belong to the layer that they stand in.
  void writeLocation(Operation &op) {
    if (isa<ReshapeOp, ToLayoutOp, TypecastOp, FullOp>(op))
      return;
    std::string place = commentText(options.describeLocation(op.getLoc()));
    if (!place.empty() && place != std::exchange(lastPlace, place))
      text += "    # " + place + "\n";
  }

  SmallVector<std::string> namesOf(Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      if (!names.contains(operand))
        text += arguments[operand].asStatement(nameAnew(operand) + " = ");
      return names[operand];
    });
  }

  /// PyTorch's tensors are t0, t1, ... and TTNN's are v0, v1, ...
  std::string nameAnew(Value value) {
    return names[value] = storageOf(value) == Storage::Torch ? "t" + llvm::itostr(torchCount++)
                                                             : "v" + llvm::itostr(ttnnCount++);
  }

  std::string &text;
  const EmitterOptions &options;
  DenseMap<Value, Bracketed> arguments;
  DenseMap<Value, std::string> names;
  DenseSet<Value> prepared;
  DenseMap<Value, Operation *> lastUsers;
  std::string lastPlace;
  int64_t torchCount = 0, ttnnCount = 0;
};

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
  if (function->getParentOp()
          ->walk([](Conv3dOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    text += conv3dConfig;
  auto call = dyn_cast<func::CallOp>(function.front().front());
  writePrepare(text, call, options);
  writeForward(text, function, call, options);
  return text;
}

} // namespace faltung::ttnn
