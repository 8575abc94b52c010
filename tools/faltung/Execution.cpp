#include "Execution.h"

#include "Console.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace faltung::runtime;

namespace faltung::tool {

Execution::Execution(const Instance &instance, ArgumentValues values)
    : instance(instance), inputs(std::move(values)) {
  const Signature &signature = instance.model().signature();
  for (size_t index = 0; index < inputs.size(); ++index)
    if (!signature.arguments[index].isWeight())
      inputPointers.push_back(inputs[index]->data());
  for (const Result &result : signature.results)
    resultPointers.push_back(outputs.emplace_back(Tensor::allocate(result.type)).mutableData());
}

void Execution::run(const CallOptions &options) const {
  instance.run(inputPointers, resultPointers, options);
  for (const std::optional<Tensor> &input : inputs)
    if (input && input->file())
      input->file()->requireUnchanged();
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
