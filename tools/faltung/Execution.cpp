#include "Execution.h"

#include "Console.h"

#include <algorithm>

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

CallOptions showingProgress(const std::string &activity, const CodeVariant &variant,
                            bool inPrepare) {
  showStatus(activity);
  std::string total =
      " of " + std::to_string(std::ranges::count(variant.layers, inPrepare, &Layer::inPrepare));
  std::vector<bool> isDone(variant.layers.size());
  return {.afterDispatch = [=, done = 0](int64_t layer, double /*seconds*/) mutable {
    if (layer < 0 || layer >= std::ssize(isDone) || isDone[layer])
      return;
    isDone[layer] = true;
    showStatus(activity + ": layer " + std::to_string(++done) + total);
  }};
}

} // namespace faltung::tool
