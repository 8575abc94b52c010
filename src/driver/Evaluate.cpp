#include "driver/Evaluate.h"

#include "driver/Compilation.h"
#include "runtime/Instance.h"

using namespace faltung::runtime;

namespace faltung {

std::vector<Tensor> evaluate(const Options &settings, const std::string &module,
                             std::span<const Tensor> inputs) {
  Options options = defaultOptions();
  options.set(mathOption, "strict");
  options.set(noCacheOption, settings.text(noCacheOption));
  Compilation compilation(options);
  compilation.read(InputFile::fromBytes("the work on the weights", module));
  compilation.selectEntry();
  Output output = compilation.compile("-", Purpose::Running);
  auto artifact =
      std::make_shared<Artifact>(std::get<Artifact>(std::move(output.files[0].content)));
  Instance instance(std::make_shared<const Model>(artifact, LoadOptions()), {});

  std::vector<const void *> given;
  for (const Tensor &input : inputs)
    given.push_back(input.data());
  std::vector<Tensor> results;
  std::vector<void *> places;
  for (const Result &result : artifact->program.signature.results)
    places.push_back(results.emplace_back(Tensor::allocate(result.type)).mutableData());
  instance.run(given, places);
  for (const Tensor &input : inputs)
    if (input.file())
      input.file()->requireUnchanged();
  return results;
}

} // namespace faltung
