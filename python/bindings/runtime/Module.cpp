// faltung._runtime: loads and runs artifacts. _runtime.pyi documents it.
#include "Arrays.h"
#include "BoundModel.h"
#include "Bundle.h"
#include "Calls.h"
#include "Contents.h"
#include "Interpreter.h"
#include "LoadedModel.h"
#include "Streams.h"
#include "TensorHeaders.h"
#include "digest/Digest.h"
#include "faltung/runtime.h"
#include "runtime/ArtifactFile.h"
#include "runtime/CpuFeatures.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/Instance.h"
#include "runtime/OutputFile.h"

#include <algorithm>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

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

LoadedModel *readModel(const std::function<Sizes()> &read, const nb::dict &texts) {
  LoadOptions options = readLoadOptions(texts);
  GilRelease release;
  return new LoadedModel(read(), options);
}

/// Python's `Pieces`.
struct FoundPieces {
  std::shared_ptr<const Model> model;
  size_t size;
  Pieces pieces;
  std::vector<size_t> neededWeights = {}, lentWeights = {};
};

FoundPieces findPieces(LoadedModel &loaded, const std::vector<nb::bytes> &names, size_t size,
                       const std::vector<size_t> &lendable) {
  WeightNames common;
  for (const nb::bytes &name : names)
    common.emplace_back(name.c_str(), name.size());
  common.resize(loaded.sizes.signature().arguments.size());
  std::shared_ptr<const Model> model = loaded.load(size);
  const Size &own = loaded.sizes.at(size);
  std::vector<size_t> ownLendable;
  for (size_t i = 0; i < own.places.size(); ++i)
    if (std::ranges::count(lendable, own.places[i]) != 0)
      ownLendable.push_back(i);
  FoundPieces found{model, size, Pieces(*model, own.pick(common), ownLendable)};
  for (size_t i : found.pieces.givenInCalls())
    if (model->signature().arguments[i].isWeight())
      found.lentWeights.push_back(own.places[i]);
  for (size_t i = 0; i < own.places.size(); ++i)
    if (found.pieces.needs(i))
      found.neededWeights.push_back(own.places[i]);
  return found;
}

BoundModel *bind(LoadedModel &loaded, const nb::dict &weights, const FoundPieces &found) {
  std::shared_ptr<const Model> model = loaded.load(found.size);
  BorrowedWeights borrowed(loaded.sizes.signature(), weights);
  ArgumentValues values = loaded.sizes.at(found.size).pick(borrowed.values);
  std::optional<Instance> instance;
  runAttended(
      [&](const CallOptions &options) { instance.emplace(model, values, options, found.pieces); });
  return new BoundModel{std::move(*instance), ResultPool(model->memory().results),
                        found.pieces.givenInCalls(), found.lentWeights};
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
    std::unique_ptr<ResultPool::Lease> lease = ResultPool::take(type.byteSize());
    taken.push_back(lease->block.data());
    nb::capsule owner(lease.release(),
                      [](void *ended) noexcept { delete static_cast<ResultPool::Lease *>(ended); });
    results.append(exportArray(taken.back(), type, owner, forNumpy));
  }
  runAttended([&](const CallOptions &options) { bound.instance.run(given, taken, options); },
              currentProgressCallback());
  return results;
}

void writeFile(const nb::bytes &path, const nb::bytes &content) {
  std::string name(path.c_str(), path.size());
  std::string_view bytes(content.c_str(), content.size());
  GilRelease release;
  OutputFile file(name);
  file.write(bytes);
  file.commit();
}

nb::tuple describeTensor(const std::string &name, const TensorType &type, bool isWeight) {
  return nb::make_tuple(name, std::string(nameOf(type.element)), nb::tuple(nb::cast(type.shape)),
                        isWeight);
}

nb::tuple describeSignature(const LoadedModel &loaded) {
  const Signature &first = loaded.sizes.first().program.signature;
  nb::list arguments, results;
  for (size_t i = 0; i < loaded.sizes.signature().arguments.size(); ++i) {
    const Argument &argument =
        (i < first.arguments.size() ? first : loaded.sizes.signature()).arguments[i];
    arguments.append(describeTensor(argument.name, argument.type, argument.isWeight()));
  }
  for (const Result &result : first.results)
    results.append(describeTensor(result.name, result.type, false));
  return nb::make_tuple(arguments, results);
}

nb::list listSizes(const LoadedModel &loaded) {
  nb::list sizes;
  for (const Size &size : loaded.sizes.all()) {
    nb::list shapes;
    for (const TensorType &type : size.inputTypes())
      shapes.append(nb::tuple(nb::cast(type.shape)));
    sizes.append(nb::tuple(shapes));
  }
  return sizes;
}

nb::list listStoredConstants(const LoadedModel &loaded) {
  nb::list positions;
  const std::vector<Argument> &arguments = loaded.sizes.signature().arguments;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (arguments[i].argumentType == ArgumentType::Constant && loaded.sizes.weights()[i])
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
  defineTensorHeaders(module);
  defineProgress(module);
  module.def("free_idle_workspaces", Workspaces::freeLargeIdle);
  module.def("new_weight_name", [] {
    std::string name = newWeightName();
    return nb::bytes(name.data(), name.size());
  });
  module.def("write_file", writeFile);

  nb::class_<LoadedModel>(module, "Model")
      .def_static("from_file",
                  [](const nb::bytes &path, const nb::dict &options) {
                    std::string name(path.c_str(), path.size());
                    return readModel([&] { return loadArtifact(name); }, options);
                  })
      .def_static("from_bytes",
                  [](const nb::bytes &bytes, const nb::dict &options) {
                    auto file = InputFile::fromBytes("the model", {bytes.c_str(), bytes.size()});
                    return readModel([&] { return readArtifact(file); }, options);
                  })
      .def("threads", [](const LoadedModel &loaded) { return threadCountOf(loaded.options); })
      .def("signature", describeSignature)
      .def("sizes", listSizes)
      .def("find_size",
           [](const LoadedModel &loaded, const std::vector<std::optional<Shape>> &shapes) {
             return loaded.sizes.find(shapes).front();
           })
      .def("runs_here",
           [](const LoadedModel &loaded) {
             return canRunAny(loaded.sizes.first().program.variants, detectCpu());
           })
      .def("load", [](LoadedModel &loaded, size_t size) { loaded.load(size); })
      .def("stream_layout",
           [](const LoadedModel &loaded) { return describeStream(loaded.sizes.signature()); })
      .def("stored_constants", listStoredConstants)
      .def("find_pieces", findPieces)
      .def("bind", python::bind, nb::rv_policy::take_ownership);
  nb::class_<FoundPieces>(module, "Pieces").def_ro("needed_weights", &FoundPieces::neededWeights);
  nb::class_<BoundModel>(module, "Instance")
      .def("run", run)
      .def_ro("lent_weights", &BoundModel::lentWeights);
  defineBundle(module);
  defineStream(module);
}

} // namespace faltung::python
