#include "runtime/Sizes.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <algorithm>
#include <numeric>

namespace faltung::runtime {
namespace {

constexpr size_t mostListedSizes = 64;

std::vector<size_t> inputPositionsOf(const Signature &signature) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < signature.arguments.size(); ++i)
    if (!signature.arguments[i].isWeight())
      positions.push_back(i);
  return positions;
}

std::vector<TensorType> inputTypesOf(const Signature &signature) {
  std::vector<TensorType> types;
  for (size_t position : inputPositionsOf(signature))
    types.push_back(signature.arguments[position].type);
  return types;
}

bool haveSameBytes(const std::optional<Tensor> &a, const std::optional<Tensor> &b) {
  if (!a || !b)
    return !a && !b;
  return a->data() == b->data() || a->bytes() == b->bytes();
}

} // namespace

std::vector<TensorType> Size::inputTypes() const { return inputTypesOf(signature()); }

std::vector<TensorType> Size::resultTypes() const {
  std::vector<TensorType> types;
  for (const Result &result : signature().results)
    types.push_back(result.type);
  return types;
}

Sizes::Sizes(Artifact first) : common(first.program.signature) {
  first.weights.resize(common.arguments.size());
  stored = first.weights;
  std::vector<size_t> places(stored.size());
  std::iota(places.begin(), places.end(), 0);
  sizes.push_back({std::make_shared<Artifact>(std::move(first)), std::move(places)});
}

void Sizes::requireSize(size_t index) const {
  if (index >= sizes.size())
    throw Error("the model has no size " + std::to_string(index) + "; its last is " +
                std::to_string(sizes.size() - 1));
}

const Size &Sizes::at(size_t index) const {
  requireSize(index);
  return sizes[index];
}

void Sizes::requireSameModel(const Size &size) const {
  const Signature &signature = size.signature();
  if (signature.stream || common.stream)
    throw Error("a stream has only one size");
  auto isSameInput = [&](size_t position, size_t place) {
    const Argument &a = signature.arguments[position], &b = common.arguments[place];
    return a.name == b.name && a.type.element == b.type.element &&
           a.type.shape.size() == b.type.shape.size();
  };
  if (!std::ranges::equal(inputPositionsOf(signature), inputPositionsOf(common), isSameInput))
    throw Error("its sizes differ in the number, names, element types or ranks of their inputs");
  auto isSameResult = [](const Result &a, const Result &b) {
    return a.name == b.name && a.type.element == b.type.element;
  };
  if (!std::ranges::equal(signature.results, common.results, isSameResult))
    throw Error("its sizes differ in the number, names or element types of their results");
  if (std::vector<TensorType> types = size.inputTypes();
      std::ranges::find(sizes, types, &Size::inputTypes) != sizes.end())
    throw Error("two of its sizes take " + describeTypes(types));
}

void Sizes::add(Artifact artifact) {
  auto added = std::make_shared<Artifact>(std::move(artifact));
  Size size{added, {}};
  requireSameModel(size);
  const std::vector<Argument> &arguments = size.signature().arguments;
  added->weights.resize(arguments.size());

  // Names need not be unique, so each earlier weight is taken at most once, in order.
  std::multimap<std::string, size_t> untaken;
  for (size_t place = 0; place < stored.size(); ++place)
    if (common.arguments[place].isWeight())
      untaken.emplace(common.arguments[place].name, place);
  auto placeWeight = [&](const Argument &argument, const std::optional<Tensor> &value) {
    for (auto [next, end] = untaken.equal_range(argument.name); next != end; ++next)
      if (const Argument &known = common.arguments[next->second];
          known.type == argument.type && known.argumentType == argument.argumentType &&
          haveSameBytes(stored[next->second], value))
        return untaken.extract(next).mapped();
    common.arguments.push_back(argument);
    stored.push_back(value);
    return stored.size() - 1;
  };

  std::vector<size_t> inputs = inputPositionsOf(common);
  for (size_t i = 0, nextInput = 0; i < arguments.size(); ++i) {
    if (arguments[i].isWeight()) {
      size.places.push_back(placeWeight(arguments[i], added->weights[i]));
      continue;
    }
    Shape &shape = common.arguments[size.places.emplace_back(inputs[nextInput++])].type.shape;
    std::ranges::transform(shape, arguments[i].type.shape, shape.begin(),
                           [](int64_t a, int64_t b) { return a == b ? a : -1; });
  }
  added->weights = size.pick(stored);
  sizes.push_back(std::move(size));
}

std::vector<size_t> Sizes::find(const std::vector<std::optional<Shape>> &inputs) const {
  std::vector<TensorType> wanted = inputTypesOf(common);
  if (inputs.size() != wanted.size())
    throw Error("the model has " + std::to_string(wanted.size()) + " inputs, but got " +
                std::to_string(inputs.size()) + " shapes");
  auto fits = [](const TensorType &type, const std::optional<Shape> &shape) {
    return !shape || type.shape == *shape;
  };
  std::vector<size_t> found;
  for (size_t index = 0; index < sizes.size(); ++index)
    if (std::ranges::equal(sizes[index].inputTypes(), inputs, fits))
      found.push_back(index);
  if (!found.empty())
    return found;

  for (size_t i = 0; i < inputs.size(); ++i)
    wanted[i].shape = inputs[i].value_or(wanted[i].shape);
  std::vector<std::string> held;
  held.reserve(sizes.size());
  for (const Size &size : sizes)
    held.push_back(describeTypes(size.inputTypes()));
  throw Error("the model is not compiled for " + describeTypes(wanted) +
              "\nnote: it is compiled for " + describeList(held, mostListedSizes));
}

Sizes withWeights(std::span<const Size> sizes, const ArgumentValues &weights) {
  Sizes result(sizes.front().withWeights(weights));
  for (const Size &size : sizes.subspan(1))
    result.add(size.withWeights(weights));
  return result;
}

std::string describeTypes(std::span<const TensorType> types) {
  std::vector<std::string> texts;
  for (const TensorType &type : types)
    texts.push_back(type.str());
  return texts.size() == 1 ? texts.front() : "(" + describeList(texts) + ")";
}

} // namespace faltung::runtime
