// faltung._runtime: loads and runs artifacts. _runtime.pyi documents it.
#include "Arrays.h"
#include "BoundModel.h"
#include "Calls.h"
#include "Contents.h"
#include "Interpreter.h"
#include "Streams.h"
#include "digest/Digest.h"
#include "faltung/runtime.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/Instance.h"
#include "runtime/OutputFile.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace nb = nanobind;
using namespace nb::literals;
using namespace faltung::runtime;

namespace faltung::python {
namespace {

/// Takes its own from the text of all options, by their keywords.
LoadOptions readLoadOptions(const nb::dict &texts) {
  Options options({&threadsOption, &memoryLimitOption}, Options::Spelling::Keyword);
  for (const Option *option : options.known())
    if (nb::object text = texts.get(options.spell(*option).c_str(), nb::none()); !text.is_none())
      options.set(*option, nb::cast<std::string>(text));
  return loadOptionsOf(options);
}

struct LoadedModel {
  LoadedModel(const std::function<Artifact()> &read, const nb::dict &texts) {
    LoadOptions options = readLoadOptions(texts);
    GilRelease release;
    model = std::make_shared<Model>(read(), options);
    for (const Result &result : model->signature().results)
      pools.push_back(std::make_shared<ResultPool>(result.type.byteSize()));
  }

  std::shared_ptr<const Model> model;
  std::vector<std::shared_ptr<ResultPool>> pools;
};

/// The caller's weights, in a place for each argument.
struct BorrowedWeights {
  BorrowedWeights(const Signature &signature, const nb::dict &weights)
      : values(signature.arguments.size()) {
    for (auto [key, weight] : weights) {
      auto position = nb::cast<size_t>(key);
      if (position >= values.size() || !signature.arguments[position].isWeight())
        throw Error("argument " + std::to_string(position) + " is not a weight");
      arrays.push_back(importArray(weight, signature, position));
      values[position] = Tensor::borrow(signature.arguments[position].type, arrays.back().data());
    }
  }

  std::vector<Array> arrays;
  ArgumentValues values;
};

BoundModel *bind(const LoadedModel &loaded, const nb::dict &weights) {
  const Signature &signature = loaded.model->signature();
  BorrowedWeights borrowed(signature, weights);
  std::vector<size_t> inputs;
  for (size_t i = 0; i < signature.arguments.size(); ++i)
    if (!signature.arguments[i].isWeight())
      inputs.push_back(i);
  std::unique_ptr<BoundModel> bound;
  runAttended([&](const CallOptions &options) {
    bound = std::make_unique<BoundModel>(Instance(loaded.model, borrowed.values, options),
                                         loaded.pools, inputs);
  });
  return bound.release();
}

nb::list run(const BoundModel &bound, const nb::list &inputs, bool forNumpy) {
  const Signature &signature = bound.instance.model().signature();
  if (inputs.size() != bound.inputs.size())
    throw Error("the model has " + std::to_string(bound.inputs.size()) + " inputs, but got " +
                std::to_string(inputs.size()));
  std::vector<Array> arrays;
  std::vector<const void *> given;
  for (size_t i = 0; i < inputs.size(); ++i) {
    arrays.push_back(importArray(inputs[i], signature, bound.inputs[i]));
    given.push_back(arrays.back().data());
  }

  nb::list results;
  std::vector<void *> taken;
  for (size_t i = 0; i < signature.results.size(); ++i) {
    const TensorType &type = signature.results[i].type;
    std::unique_ptr<ResultPool::Lease> lease = bound.pools[i]->take();
    taken.push_back(lease->block.data());
    nb::capsule owner(lease.release(),
                      [](void *ended) noexcept { delete static_cast<ResultPool::Lease *>(ended); });
    results.append(exportArray(taken.back(), type, owner, forNumpy));
  }
  runAttended([&](const CallOptions &options) { bound.instance.run(given, taken, options); },
              currentProgressCallback());
  return results;
}

/// The model's artifact, with the given weights in place of those that it stores.
Artifact withWeights(const Model &model, const ArgumentValues &weights) {
  Artifact artifact = model.artifact();
  for (size_t i = 0; i < weights.size(); ++i)
    if (weights[i])
      artifact.weights[i] = weights[i];
  return artifact;
}

void save(const LoadedModel &loaded, const nb::bytes &path, const nb::dict &weights) {
  BorrowedWeights borrowed(loaded.model->signature(), weights);
  OutputFile file(std::string(path.c_str(), path.size()));
  GilRelease release;
  writeArtifact(withWeights(*loaded.model, borrowed.values),
                [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

void writeFile(const nb::bytes &path, const nb::bytes &content) {
  std::string name(path.c_str(), path.size());
  std::string_view bytes(content.c_str(), content.size());
  GilRelease release;
  OutputFile file(name);
  file.write(bytes);
  file.commit();
}

nb::bytes serialize(const LoadedModel &loaded, bool withStoredWeights) {
  Artifact artifact = loaded.model->artifact();
  if (!withStoredWeights)
    artifact.weights.clear();
  std::string bytes;
  writeArtifact(artifact, [&](std::string_view piece) { bytes += piece; });
  return nb::bytes(bytes.data(), bytes.size());
}

nb::tuple describeTensor(const std::string &name, const TensorType &type, bool isWeight) {
  nb::list shape;
  for (int64_t size : type.shape)
    shape.append(size);
  return nb::make_tuple(name, std::string(nameOf(type.element)), nb::tuple(shape), isWeight);
}

nb::tuple describeSignature(const LoadedModel &loaded) {
  nb::list arguments, results;
  for (const Argument &argument : loaded.model->signature().arguments)
    arguments.append(describeTensor(argument.name, argument.type, argument.isWeight()));
  for (const Result &result : loaded.model->signature().results)
    results.append(describeTensor(result.name, result.type, false));
  return nb::make_tuple(arguments, results);
}

nb::list listStoredWeights(const LoadedModel &loaded) {
  nb::list positions;
  const ArgumentValues &weights = loaded.model->artifact().weights;
  for (size_t i = 0; i < weights.size(); ++i)
    if (weights[i])
      positions.append(i);
  return positions;
}

nb::list listConstants(const LoadedModel &loaded) {
  nb::list positions;
  const std::vector<Argument> &arguments = loaded.model->signature().arguments;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (arguments[i].argumentType == ArgumentType::Constant)
      positions.append(i);
  return positions;
}

nb::bytes digestMemory(uintptr_t address, size_t size) {
  // Taking the GIL back can cost a wait for another thread, which a short read does not repay.
  constexpr size_t smallestWithoutGil = 1 << 20;
  std::optional<GilRelease> release;
  if (size >= smallestWithoutGil)
    release.emplace();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has no other way to name memory.
  Digest digest = digestOf(reinterpret_cast<const void *>(address), size);
  release.reset();
  return nb::bytes(digest.bytes, sizeof digest.bytes);
}

void translateError(const std::exception_ptr &thrown, void * /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error &error) {
    setPythonError(static_cast<int>(error.kind()), error.what());
  }
}

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is nanobind's.
NB_MODULE(_runtime, module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translateError);
  module.attr("version") = faltung_version();
  module.def("digest", digestMemory, "address"_a, "size"_a);
  defineContents(module);
  defineProgress(module);
  module.def("free_idle_workspaces", Workspaces::freeIdle);
  module.def("write_file", writeFile);

  nb::class_<LoadedModel>(module, "Model")
      .def_static("from_file",
                  [](const nb::bytes &path, const nb::dict &options) {
                    std::string name(path.c_str(), path.size());
                    return LoadedModel([&] { return loadArtifact(name); }, options);
                  })
      .def_static("from_bytes",
                  [](const nb::bytes &bytes, const nb::dict &options) {
                    auto file = InputFile::fromBytes("the model", {bytes.c_str(), bytes.size()});
                    return LoadedModel([&] { return readArtifact(file); }, options);
                  })
      .def("threads", [](const LoadedModel &loaded) { return loaded.model->threads(); })
      .def("signature", describeSignature)
      .def("stream_layout",
           [](const LoadedModel &loaded) { return describeStream(loaded.model->signature()); })
      .def("stored_weights", listStoredWeights)
      .def("constants", listConstants)
      .def("bind", python::bind, nb::rv_policy::take_ownership)
      .def("save", save)
      .def("serialize", serialize, "with_weights"_a);
  nb::class_<BoundModel>(module, "Instance").def("run", run);
  defineStream(module);
}

} // namespace faltung::python
