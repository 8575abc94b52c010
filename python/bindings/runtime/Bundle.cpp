#include "Bundle.h"

#include "Interpreter.h"
#include "LoadedModel.h"
#include "runtime/ArtifactFile.h"
#include "runtime/OutputFile.h"

#include <algorithm>
#include <set>

namespace nb = nanobind;
using namespace nb::literals;
using namespace faltung::runtime;

namespace faltung::python {
namespace {

class Bundle {
public:
  Bundle(const LoadedModel &model, const nb::dict &weights) { add(model, weights); }

  void add(const LoadedModel &model, const nb::dict &weights);
  nb::list storedWeights() const;
  void save(const nb::bytes &path) const;
  nb::bytes serialize(bool hasWeights) const;

private:
  std::optional<Sizes> sizes;
  /// Those whose memory the sizes refer to.
  std::vector<Array> arrays;
};

void Bundle::add(const LoadedModel &model, const nb::dict &weights) {
  BorrowedWeights given(model.sizes.signature(), weights);
  for (size_t i = 0; i < given.values.size(); ++i)
    if (!given.values[i])
      given.values[i] = model.sizes.weights()[i];
  size_t known = sizes ? sizes->weights().size() : 0;
  // A refusal leaves the bundle as it was.
  std::optional<Sizes> joined = sizes;
  for (const Size &size : model.sizes.all()) {
    if (joined)
      joined->add(size.withWeights(given.values));
    else
      joined.emplace(size.withWeights(given.values));
  }

  std::set<const void *> taken;
  for (const std::optional<Tensor> &weight : std::span(joined->weights()).subspan(known))
    if (weight)
      taken.insert(weight->data());
  std::ranges::copy_if(given.arrays, std::back_inserter(arrays),
                       [&](const Array &array) { return taken.contains(array.data()); });
  sizes = std::move(joined);
}

nb::list Bundle::storedWeights() const {
  nb::list positions;
  const ArgumentValues &weights = sizes->first().weights;
  for (size_t i = 0; i < weights.size(); ++i)
    if (weights[i])
      positions.append(i);
  return positions;
}

void Bundle::save(const nb::bytes &path) const {
  OutputFile file(std::string(path.c_str(), path.size()));
  GilRelease release;
  writeArtifact(*sizes, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

nb::bytes Bundle::serialize(bool hasWeights) const {
  std::string bytes;
  writeArtifact(hasWeights ? *sizes
                           : withWeights(sizes->all(), ArgumentValues(sizes->weights().size())),
                [&](std::string_view piece) { bytes += piece; });
  return nb::bytes(bytes.data(), bytes.size());
}

} // namespace

void defineBundle(nb::module_ &module) {
  nb::class_<Bundle>(module, "Bundle")
      .def(nb::init<const LoadedModel &, const nb::dict &>())
      .def("add", &Bundle::add)
      .def("stored_weights", &Bundle::storedWeights)
      .def("save", &Bundle::save)
      .def("serialize", &Bundle::serialize, "with_weights"_a);
}

} // namespace faltung::python
