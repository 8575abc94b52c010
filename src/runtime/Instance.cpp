#include "runtime/Instance.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <algorithm>

namespace faltung::runtime {
namespace {

constexpr size_t longestCheckMessage = 2000;

/// What is wrong with a pointer to a tensor, or null.
const char *findPointerFault(const void *data, const TensorType &type) {
  if (type.elementCount() == 0)
    return nullptr;
  if (!data)
    return " is null";
  if (reinterpret_cast<uintptr_t>(data) % alignmentOf(type.element) != 0)
    return " is not aligned to its elements";
  return nullptr;
}

/// Fills the empty places from the artifact, and checks the whole.
void completeWeights(const Model &model, const Pieces &pieces, ArgumentValues &weights) {
  const Signature &signature = model.signature();
  if (!weights.empty() && weights.size() != signature.arguments.size())
    throw Error("the model has " + std::to_string(signature.arguments.size()) + " arguments, not " +
                std::to_string(weights.size()));
  weights.resize(signature.arguments.size());
  std::vector<std::string> missing;
  for (size_t i = 0; i < weights.size(); ++i) {
    const Argument &argument = signature.arguments[i];
    if (!pieces.needs(i)) {
      weights[i].reset();
      continue;
    }
    if (!weights[i])
      weights[i] = model.artifact().weights[i];
    if (!weights[i])
      missing.push_back(describeArgument(signature, i));
    else if (weights[i]->type() != argument.type)
      throw Error(describeArgument(signature, i) + " is " + argument.type.str() +
                  ", but the weight is " + weights[i]->type().str());
    else if (const char *fault = findPointerFault(weights[i]->data(), argument.type))
      throw Error("the buffer for " + describeArgument(signature, i) + fault);
  }
  if (!missing.empty())
    throw Error("no weight was given for " + describeList(missing));
}

struct Extent {
  uintptr_t begin;
  uintptr_t end;
  bool isResult;
};

Extent extentOf(const void *data, const TensorType &type, bool isResult) {
  auto begin = reinterpret_cast<uintptr_t>(data);
  return {begin, begin + type.byteSize(), isResult};
}

void checkResultsOverlapNothing(std::vector<Extent> &extents) {
  std::erase_if(extents, [](const Extent &extent) { return extent.begin == extent.end; });
  std::ranges::sort(extents, {}, &Extent::begin);
  uintptr_t endOfAny = 0, endOfResults = 0;
  for (const Extent &extent : extents) {
    if (extent.begin < (extent.isResult ? endOfAny : endOfResults))
      throw Error("the buffer for a result overlaps an input or another result");
    endOfAny = std::max(endOfAny, extent.end);
    if (extent.isResult)
      endOfResults = extent.end;
  }
}

} // namespace

Instance::Instance(const std::shared_ptr<const Model> &model, ArgumentValues weights,
                   const CallOptions &options)
    : Instance(model, std::move(weights), options, Pieces(*model, {})) {}

Instance::Instance(const std::shared_ptr<const Model> &model, ArgumentValues weights,
                   const CallOptions &options, Pieces found)
    : loaded(model), pieces(std::move(found)) {
  if (!pieces.isFor(*loaded))
    throw Error("the pieces were found for another model", ErrorKind::Internal);
  completeWeights(*loaded, pieces, weights);
  pieces.complete(weights, options);
  prepared = pieces.preparedPointers();
  kept = pieces.argumentPointers();
}

void Instance::run(std::span<const void *const> inputs, std::span<void *const> results,
                   const CallOptions &options) const {
  if (loaded->signature().stream)
    throw Error("the model is a stream, so its input must be pushed to one");
  call(inputs, results, nullptr, options);
}

void Instance::step(std::span<const void *const> inputs, std::span<void *const> results,
                    StreamStep step, const CallOptions &options) const {
  if (!loaded->signature().stream)
    throw Error("the model was not compiled as a stream");
  call(inputs, results, &step, options);
}

void Instance::call(std::span<const void *const> inputs, std::span<void *const> results,
                    StreamStep *step, const CallOptions &options) const {
  const Signature &signature = loaded->signature();
  size_t inputCount = pieces.givenInCalls().size();
  if (inputs.size() != inputCount || results.size() != signature.results.size())
    throw Error("the model has " + std::to_string(inputCount) + " inputs and " +
                std::to_string(signature.results.size()) + " results, but got buffers for " +
                std::to_string(inputs.size()) + " and " + std::to_string(results.size()));

  std::vector<void *> arguments = kept;
  std::vector<Extent> extents;
  extents.reserve(inputs.size() + results.size());
  for (size_t next = 0; size_t i : pieces.givenInCalls()) {
    const Argument &argument = signature.arguments[i];
    arguments[i] = const_cast<void *>(inputs[next++]);
    if (const char *fault = findPointerFault(arguments[i], argument.type))
      throw Error("the buffer for " + describeArgument(signature, i) + fault);
    extents.push_back(extentOf(arguments[i], argument.type, /*isResult=*/false));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (const char *fault = findPointerFault(results[i], signature.results[i].type))
      throw Error("the buffer for result " + std::to_string(i) + fault);
    extents.push_back(extentOf(results[i], signature.results[i].type, /*isResult=*/true));
  }
  checkResultsOverlapNothing(extents);

  std::vector<uint8_t> holds(signature.checks.size());
  std::vector<void *> outputs(results.begin(), results.end());
  if (step) {
    arguments.insert(arguments.end(), {&step->index, &step->length});
    outputs.push_back(step->lengths);
  }
  for (uint8_t &flag : holds)
    outputs.push_back(&flag);
  loaded->run(arguments.data(), outputs.data(), prepared.data(), step ? step->state : nullptr,
              options);
  if (auto broken = std::ranges::find(holds, 0); broken != holds.end() && !options.ignoresChecks) {
    const Check &check = signature.checks[broken - holds.begin()];
    throw Error(printable(check.message, longestCheckMessage),
                check.isOfIndex ? ErrorKind::BadIndex : ErrorKind::BadValue);
  }
}

} // namespace faltung::runtime
