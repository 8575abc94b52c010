#include "LoadedModel.h"

#include "Interpreter.h"
#include "runtime/Error.h"

namespace nb = nanobind;
using namespace faltung::runtime;

namespace faltung::python {

std::shared_ptr<const Model> LoadedModel::load(size_t size) {
  if (auto found = loaded.find(size); found != loaded.end())
    return found->second;
  std::shared_ptr<const Model> model;
  {
    GilRelease release;
    model = std::make_shared<Model>(sizes.at(size).artifact, options);
  }
  // Another thread may have been quicker.
  return loaded.emplace(size, std::move(model)).first->second;
}

BorrowedWeights::BorrowedWeights(const Signature &signature, const nb::dict &weights)
    : values(signature.arguments.size()) {
  for (auto [key, weight] : weights) {
    auto position = nb::cast<size_t>(key);
    if (position >= values.size() || !signature.arguments[position].isWeight())
      throw Error("argument " + std::to_string(position) + " is not a weight");
    arrays.push_back(importArray(weight, signature, position));
    values[position] = Tensor::borrow(signature.arguments[position].type, arrays.back().data());
  }
}

} // namespace faltung::python
