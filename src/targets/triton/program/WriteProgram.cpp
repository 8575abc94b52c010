#include "targets/triton/program/WriteProgram.h"

#include "graph/WeightAnalysis.h"
#include "kernel/ir/ConstantData.h"
#include "runtime/LoadOptions.h"
#include "stablehlo/RuntimeTypes.h"
#include "targets/triton/program/HostWriter.h"

using namespace mlir;

namespace faltung::triton {
namespace {

constexpr StringLiteral opening = R"py("""A model as Triton kernels, written by Faltung.

    prepared = prepare(weights, "cuda")
    results = forward(prepared, inputs, "cuda")

`weights` maps names to PyTorch tensors. `inputs` and `results` are lists of PyTorch tensors. The model
itself is at the end, in `forward_steps`.
"""

import torch

try:
    import triton
except ImportError as error:
    raise ImportError("this program needs Triton: pip install triton") from error
import triton.language as tl
from triton.language.extra import libdevice
)py";

constexpr StringLiteral entryPoints = R"py(

def prepare(weights, device, method=None, executor=None):
    """Copies the weights into the forms that calls read, and times each layer's methods, once for each GPU.

    `method` is taken untimed by every layer that has it: "direct", "staged", "winograd" or "library".
    With a `concurrent.futures.ThreadPoolExecutor`, the methods are compiled side by side.
    """
    if method not in (None, "direct", "staged", "winograd", "library"):
        raise ValueError(f"there is no method {method!r}")
    device = find_device(device)
    with made_current(device), torch.no_grad(), torch.autocast(device.type, enabled=False):
        return {"device": device, **prepare_steps(weights, method, executor, device)}


def forward(prepared, inputs, device):
    """Runs on the device's current stream."""
    device = find_device(device)
    if device != prepared["device"]:
        raise ValueError(f"the weights were prepared for {prepared['device']}, not for {device}")
    with made_current(device), torch.no_grad(), torch.autocast(device.type, enabled=False):
        return forward_steps(prepared, inputs, device)
)py";

class ProgramWriter {
public:
  ProgramWriter(func::FuncOp entry, const Memory &memory, const Job &job)
      : entry(entry), job(job), names(argumentNames(job)), call(findPrepareCall(entry)),
        isStrict(job.options.text(mathOption) == "strict"), memory(memory) {}

  FailureOr<std::string> write() {
    std::string preparation = call ? writePreparation() : "", forward = writeForward();
    std::string steps = "\n\ndef prepare_steps(weights, method, executor, device):\n";
    if (!layers.empty())
      steps += Bracketed{"[", layers, "]"}.asStatement("layers = ", 1) +
               "    compile_ahead(layers, None if method else executor, device)\n";
    steps += "    prepared = {}\n" + preparation + lateSteps +
             "    return prepared\n\n\ndef forward_steps(prepared, inputs, device):\n";
    if (hasFailed)
      return failure();
    return opening.str() + preludeFor(definitions.getText()) + entryPoints.str() +
           definitions.getText() + steps + forward;
  }

private:
  std::string modelType(runtime::ElementType element) {
    if (isComplex(element))
      return element == runtime::ElementType::Complex64 ? "torch.complex64" : "torch.complex128";
    return torchType(stablehlo::mlirTypeOf(element, *entry.getContext()));
  }

  /// Kernels see no sign, and a complex number as two real ones.
  static std::string retyped(const std::string &tensor, const std::string &from,
                             const std::string &to) {
    return from == to ? tensor : spell("retype({}, {})", tensor, to);
  }

  std::string takeArgument(BlockArgument argument, const std::string &source) {
    const runtime::TensorType &type = job.signature.arguments[argument.getArgNumber()].type;
    std::string taken =
        spell("take({}, {}, {}, {}, device)", source, pythonString(names[argument.getArgNumber()]),
              pythonList(type.shape), modelType(type.element));
    return retyped(taken, modelType(type.element), torchType(getElementTypeOrSelf(argument)));
  }

  std::string takeWeight(Value weight) {
    if (auto argument = dyn_cast<BlockArgument>(weight))
      return takeArgument(argument,
                          "weights[" + pythonString(names[argument.getArgNumber()]) + "]");
    std::string bytes;
    auto constant = weight.getDefiningOp<arith::ConstantOp>();
    hasFailed |= failed(
        kernel::appendConstant(cast<ElementsAttr>(constant.getValue()), constant.getLoc(), bytes));
    std::string type = torchType(getElementTypeOrSelf(weight));
    return bytes.empty() ? spell("empty([0], {}, device)", type)
                         : spell("constant(\"{}\", {}, device)", llvm::toHex(bytes), type);
  }

  std::string addSlot() { return spell("prepared[{}]", slots++); }

  std::string addLateStep(const std::string &value) {
    std::string slot = addSlot();
    lateSteps += spell("    {} = {}\n", slot, value);
    return slot;
  }

  /// Its results are the first slots.
  std::string writePreparation() {
    func::FuncOp function = calleeOf(call);
    HostWriter writer(function, definitions, isStrict,
                      [](Operation *, const Layer &layer) { return layer.name + ".untimed()"; });
    for (auto [argument, weight] : llvm::zip_equal(function.getArguments(), call.getOperands()))
      writer.fetch(argument, takeWeight(weight));
    for (Value constant : findUnpreparedWeights(function))
      if (constant.getDefiningOp())
        writer.fetch(constant, takeWeight(constant));
    for (const std::string &result : writer.writeBody())
      writer.line(addSlot() + " = " + result);
    return std::move(writer.text);
  }

  std::string roomAt(Operation *op) const {
    if (!job.options.isGiven(runtime::memoryLimitOption))
      return "None";
    int64_t room = job.options.number(runtime::memoryLimitOption) - memory.heldAt.at(op);
    return llvm::itostr(std::max<int64_t>(room, 0));
  }

  std::string writeForward() {
    HostWriter writer(entry, definitions, isStrict, [&](Operation *op, const Layer &layer) {
      if (!llvm::is_contained(layers, layer.name))
        layers.push_back(layer.name);
      return addLateStep(spell("{}.choose({}, {}, method, device)", layer.name,
                               layer.weights ? writer.nameOf(layer.weights) : "None", roomAt(op)));
    });
    if (call)
      for (OpResult result : call.getResults())
        writer.bind(result, spell("prepared[{}]", result.getResultNumber()));
    for (Value weight : findUnpreparedWeights(entry))
      writer.bind(weight,
                  addLateStep(takeWeight(weight) + (weight.getDefiningOp() ? "" : ".clone()")));

    auto inputs =
        llvm::filter_to_vector(entry.getArguments(), std::not_fn(graph::isWeightArgument));
    writer.line(spell("if len(inputs) != {}:", inputs.size()));
    writer.line(spell("    raise TypeError(f\"inputs must be a list of {}, but has {}\")",
                      inputs.size(), "{len(inputs)}"));
    for (auto [index, input] : llvm::enumerate(inputs)) {
      writer.line(spell("x{} = {}", index, takeArgument(input, spell("inputs[{}]", index))));
      writer.bind(input, spell("x{}", index));
    }

    SmallVector<std::string> values = writer.writeBody();
    size_t count = job.signature.results.size();
    for (auto [check, holds] :
         llvm::zip_equal(job.signature.checks, ArrayRef(values).drop_front(count))) {
      writer.line("if not " + holds + ".item():");
      writer.line(spell("    raise {}({})", check.isOfIndex ? "IndexError" : "ValueError",
                        pythonString(check.message)));
    }
    Bracketed results{"[", {}, "]"};
    for (auto [result, value, type] :
         llvm::zip(job.signature.results, values, entry.getResultTypes()))
      results.items.push_back(
          retyped(value, torchType(getElementTypeOrSelf(type)), modelType(result.type.element)) +
          ".view(" + pythonList(result.type.shape) + ")");
    return writer.text + results.asStatement("return ", 1);
  }

  func::FuncOp entry;
  const Job &job;
  std::vector<std::string> names;
  func::CallOp call;
  bool isStrict;
  const Memory &memory;
  Definitions definitions;
  /// What `prepare` does for the entry's own ops.
  std::string lateSteps;
  SmallVector<std::string> layers;
  int64_t slots = 0;
  bool hasFailed = false;
};

} // namespace

FailureOr<std::string> writeProgram(func::FuncOp entry, const Memory &memory, const Job &job) {
  return ProgramWriter(entry, memory, job).write();
}

} // namespace faltung::triton
