#include "Execution.h"

#include "Console.h"
#include "runtime/Stream.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace faltung::runtime;

namespace faltung::tool {

Execution::Execution(const Instance &instance, ArgumentValues values, int64_t memoryLimit)
    : instance(instance), inputs(std::move(values)), memoryLimit(memoryLimit) {
  const Signature &signature = instance.model().signature();
  for (size_t index = 0; index < inputs.size(); ++index)
    if (!signature.arguments[index].isWeight())
      inputPointers.push_back(inputs[index]->data());
  for (const Result &result : signature.results)
    resultPointers.push_back(outputs.emplace_back(Tensor::allocate(result.type)).mutableData());
}

void Execution::run(const CallOptions &options) const {
  if (instance.model().signature().stream)
    pushWholeInput(options);
  else
    instance.run(inputPointers, resultPointers, options);
  for (const std::optional<Tensor> &input : inputs)
    if (input && input->file())
      input->file()->requireUnchanged();
}

void Execution::pushWholeInput(const CallOptions &options) const {
  const Signature &signature = instance.model().signature();
  const StreamLayout &layout = *signature.stream;
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = Tensor::allocate(withLength(outputs[i].type(), layout.results[i], 0));
  const Tensor &input = *inputs[layout.argument];
  int64_t needed = instance.model().memory().peak + input.type().byteSize();
  PieceSink sink = joinPieces(signature, [&](size_t result, const TensorType &type) {
    checkMemoryLimit(needed += type.byteSize(), memoryLimit);
    return (outputs[result] = Tensor::allocate(type)).mutableData();
  });
  Stream(instance, inputPointers)
      .finish(input.data(), input.type().shape[layout.input.dimension], sink, options);
}

CallOptions showingProgress(const std::string &activity) {
  showStatus(activity);
  return {.onProgress = [activity](const Progress &progress) {
    showStatus(llvm::formatv("{0}: {1}%, about {2} left", activity,
                             static_cast<int>(100 * progress.fraction),
                             describeDuration(std::ceil(progress.secondsLeft))));
  }};
}

} // namespace faltung::tool
