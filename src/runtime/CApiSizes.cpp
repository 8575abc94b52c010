#include "runtime/CApiSizes.h"

#include "runtime/CApiHandles.h"
#include "runtime/Descriptions.h"

#include <algorithm>
#include <array>
#include <set>

namespace faltung::runtime {
namespace {

static_assert(static_cast<int>(ElementType::F16) == FALTUNG_F16 &&
              static_cast<int>(ElementType::Complex128) == FALTUNG_COMPLEX128);

faltung_tensor_info infoOf(const std::string &name, size_t position, const TensorType &type,
                           bool isStored, const StreamPort *port) {
  return {name.c_str(),
          position,
          static_cast<faltung_element_type>(type.element),
          type.shape.size(),
          type.shape.data(),
          static_cast<size_t>(type.byteSize()),
          isStored,
          port ? static_cast<int>(port->dimension) : -1};
}

std::vector<faltung_tensor_info> describeInputs(const Signature &signature) {
  const std::optional<StreamLayout> &stream = signature.stream;
  std::vector<faltung_tensor_info> infos;
  for (size_t i = 0; i < signature.arguments.size(); ++i)
    if (const Argument &argument = signature.arguments[i]; !argument.isWeight())
      infos.push_back(infoOf(argument.name, i, argument.type, false,
                             stream && stream->argument == i ? &stream->input : nullptr));
  return infos;
}

std::vector<faltung_tensor_info> describeResults(const Signature &signature) {
  std::vector<faltung_tensor_info> infos;
  infos.reserve(signature.results.size());
  for (size_t i = 0; i < signature.results.size(); ++i)
    infos.push_back(infoOf(signature.results[i].name, i, signature.results[i].type, false,
                           signature.stream ? &signature.stream->results[i] : nullptr));
  return infos;
}

WeightNames nameWeights(const Sizes &sizes) {
  WeightNames names(sizes.weights().size());
  std::ranges::generate(names, newWeightName);
  return names;
}

/// Of a call of the size that needs most, beside what only the other sizes hold.
int64_t estimatePeak(const Sizes &sizes, std::span<const std::shared_ptr<const Model>> models) {
  WeightNames names = nameWeights(sizes);
  std::set<std::string> counted;
  int64_t heldByAll = 0, mostBeyondHeld = 0;
  for (size_t i = 0; i < models.size(); ++i) {
    const MemoryEstimate &memory = models[i]->memory();
    int64_t held = sumOfBytes({memory.prepared, memory.keptWeights, copiesOfCode * memory.code});
    mostBeyondHeld = std::max(mostBeyondHeld, memory.peak - held);
    for (const auto &[name, bytes] : Pieces(*models[i], sizes.at(i).pick(names)).sharedBytes())
      if (!counted.insert(name).second)
        held -= bytes;
    heldByAll = sumOfBytes({heldByAll, held});
  }
  return sumOfBytes({heldByAll, mostBeyondHeld});
}

} // namespace

LoadedSizes::LoadedSizes(Sizes held, const LoadOptions &options) : sizes(std::move(held)) {
  try {
    for (const Size &size : sizes.all())
      models.push_back(std::make_shared<Model>(size.artifact, options));
    peak = estimatePeak(sizes, models);
    checkMemoryLimit(peak, options.memoryLimit);
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::OutOfMemory || sizes.all().size() == 1)
      throw;
    throw Error(std::string(error.what()) + "\nnote: all its " +
                    std::to_string(sizes.all().size()) +
                    " sizes are loaded; `faltung compile --shape` keeps only some",
                error.kind());
  }
  for (const Size &size : sizes.all()) {
    inputInfos.push_back(describeInputs(size.signature()));
    resultInfos.push_back(describeResults(size.signature()));
  }
  for (size_t i = 0; i < sizes.weights().size(); ++i)
    if (const Argument &argument = sizes.signature().arguments[i]; argument.isWeight())
      weightInfos.push_back(
          infoOf(argument.name, i, argument.type, sizes.weights()[i].has_value(), nullptr));
}

std::span<const faltung_tensor_info> LoadedSizes::tensors(size_t size, faltung_role role) const {
  if (size >= models.size() || static_cast<size_t>(role) > FALTUNG_RESULT)
    return {};
  return role == FALTUNG_WEIGHT  ? weightInfos
         : role == FALTUNG_INPUT ? inputInfos[size]
                                 : resultInfos[size];
}

void LoadedSizes::checkCount(faltung_role role, const faltung_buffer *buffers, size_t count) const {
  const char *noun = std::array{"inputs", "weights", "results"}[role];
  if (count != tensors(0, role).size())
    throw Error("the model has " + std::to_string(tensors(0, role).size()) + " " + noun +
                ", but got " + std::to_string(count) + " buffers for them");
  if (count > 0)
    requirePointer(buffers, noun);
}

void LoadedSizes::checkBytes(size_t size, faltung_role role, size_t index,
                             const faltung_buffer &buffer) const {
  const faltung_tensor_info &info = tensors(size, role)[index];
  if (buffer.size == info.byte_size)
    return;
  const Signature &signature =
      role == FALTUNG_WEIGHT ? sizes.signature() : sizes.at(size).signature();
  std::string tensor = role == FALTUNG_RESULT ? "result " + std::to_string(index) + ", " +
                                                    signature.results[index].type.str()
                                              : describeArgument(signature, info.position) + ", " +
                                                    signature.arguments[info.position].type.str();
  std::string text = tensor + ", takes " + std::to_string(info.byte_size) +
                     " bytes, but its buffer has " + std::to_string(buffer.size);
  if (role != FALTUNG_WEIGHT && models.size() > 1)
    text += "\nnote: that is for the size " + std::to_string(size) +
            "; the `size` of a faltung_run_options chooses another";
  throw Error(text);
}

std::vector<Instance> LoadedSizes::bind(const ArgumentValues &weights,
                                        const CallOptions &options) const {
  WeightNames names = nameWeights(sizes);
  std::vector<Instance> instances;
  instances.reserve(models.size());
  for (size_t i = 0; i < models.size(); ++i)
    instances.emplace_back(models[i], sizes.at(i).pick(weights), options,
                           Pieces(*models[i], sizes.at(i).pick(names)));
  return instances;
}

} // namespace faltung::runtime
