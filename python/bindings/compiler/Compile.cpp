// The functions that take a whole model, for compiler.py.
#include "Parts.h"

#include <list>

namespace faltung::python {
namespace {

/// From a dict with some of the struct's fields.
class CompileOptions {
public:
  explicit CompileOptions(const nb::dict &fields) {
    auto text = [&](const char *name) -> const char * {
      return texts.emplace_back(fields.get(name, nb::none()));
    };
    options = {.struct_size = sizeof options,
               .name = text("name"),
               .entry = text("entry"),
               .argument_types = text("argument_types"),
               .math = text("math"),
               .target = text("target"),
               .cpu = text("cpu"),
               .conv3d = text("conv3d")};
  }
  operator const faltung_compile_options *() const { return &options; }

private:
  std::list<Text> texts;
  faltung_compile_options options;
};

nb::bytes compile(const nb::bytes &model, const nb::dict &options) {
  return callForBytes(faltung_compile, model.data(), model.size(), CompileOptions(options));
}

nb::bytes legalize(const nb::bytes &model, nb::handle profile, const nb::dict &options) {
  return callForBytes(faltung_legalize, model.data(), model.size(), Text(profile),
                      CompileOptions(options));
}

nb::bytes inspect(const nb::bytes &artifact, nb::handle weights, int32_t threads,
                  int64_t memoryLimit) {
  faltung_load_options options{sizeof options, threads, memoryLimit};
  return callForBytes(faltung_inspect, artifact.data(), artifact.size(), Ints(weights), &options);
}

} // namespace

void defineCompile(nb::module_ &module) {
  module.def("compile", compile);
  module.def("legalize", legalize);
  module.def("inspect", inspect);
}

} // namespace faltung::python
