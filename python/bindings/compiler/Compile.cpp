// The functions that take a whole model, for compiler.py.
#include "Parts.h"

#include "faltung/onnx.h"

#include <list>
#include <nanobind/ndarray.h>

namespace faltung::python {
namespace {

/// From the model's name, and a dict with the text of each option.
class CompileOptions {
public:
  CompileOptions(nb::handle name, const nb::dict &values) {
    for (auto [option, value] : values)
      more.push_back({texts.emplace_back(option), texts.emplace_back(value)});
    options.name = texts.emplace_back(name);
    options.more = more.data();
    options.more_count = more.size();
  }
  operator const faltung_compile_options *() const { return &options; }

private:
  std::list<Text> texts;
  std::vector<faltung_option> more;
  faltung_compile_options options = FALTUNG_COMPILE_OPTIONS_INIT;
};

void checkOptions(const nb::dict &options) {
  check(faltung_check_compile_options(CompileOptions(nb::none(), options)));
}

nb::bytes compile(const nb::bytes &model, nb::handle name, const nb::dict &options) {
  return callForBytes(faltung_compile, model.data(), model.size(), CompileOptions(name, options));
}

void compareSteps(const nb::bytes &first, const nb::bytes &second, nb::handle name,
                  const nb::dict &options) {
  CompileOptions given(name, options);
  check([&] {
    GilRelease release;
    return faltung_compare_steps(first.data(), first.size(), second.data(), second.size(), given);
  }());
}

nb::bytes generalizeShapes(const nb::list &models, const nb::bytes &sizes) {
  std::vector<const char *> texts;
  for (nb::handle model : models)
    texts.push_back(nb::cast<nb::bytes>(model).c_str());
  return callForBytes(faltung_generalize_shapes, texts.data(), texts.size(), sizes.c_str());
}

nb::bytes legalize(const nb::bytes &model, nb::handle name, nb::handle profile,
                   const nb::dict &options) {
  return callForBytes(faltung_legalize, model.data(), model.size(), Text(profile),
                      CompileOptions(name, options));
}

/// Each weight is its name, the code of its element type, and an array.
nb::bytes writeOnnx(const nb::bytes &model, nb::handle name, const nb::list &weights,
                    const nb::dict &options, nb::handle path) {
  std::list<Text> names;
  std::list<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>> arrays;
  std::vector<faltung_onnx_tensor> tensors;
  for (nb::handle weight : weights) {
    auto &array = arrays.emplace_back(nb::cast<decltype(arrays)::value_type>(weight[2]));
    tensors.push_back({names.emplace_back(weight[0]),
                       static_cast<faltung_element_type>(integerOf(weight[1])),
                       {array.shape_ptr(), array.ndim()},
                       array.data(),
                       array.nbytes()});
  }
  return callForBytes(faltung_onnx_write, model.data(), model.size(), tensors.data(),
                      tensors.size(), CompileOptions(name, options), Text(path));
}

nb::bytes inspect(const nb::bytes &artifact, nb::handle weights, int32_t threads) {
  faltung_load_options options = FALTUNG_LOAD_OPTIONS_INIT;
  options.threads = threads;
  return callForBytes(faltung_inspect, artifact.data(), artifact.size(), Ints(weights), &options);
}

nb::bytes findInCache(const nb::bytes &key) {
  return callForBytes(faltung_cache_find, key.data(), key.size());
}

void keepInCache(const nb::bytes &key, const nb::bytes &value) {
  check([&] {
    GilRelease release;
    return faltung_cache_keep(key.data(), key.size(), value.data(), value.size());
  }());
}

} // namespace

void defineCompile(nb::module_ &module) {
  module.def("check_options", checkOptions);
  module.def("compile", compile);
  module.def("compare_steps", compareSteps);
  module.def("generalize_shapes", generalizeShapes);
  module.def("legalize", legalize);
  module.def("write_onnx", writeOnnx, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("inspect", inspect);
  module.def("find_in_cache", findInCache);
  module.def("keep_in_cache", keepInCache);
}

} // namespace faltung::python
