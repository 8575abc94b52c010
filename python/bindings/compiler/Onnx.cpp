// faltung/onnx.h, for onnx_file.py.
#include "faltung/onnx.h"

#include "Parts.h"

#include <memory>
#include <nanobind/ndarray.h>

namespace faltung::python {
namespace {

/// Its name, the code of its element type, and its shape.
nb::tuple describe(const faltung_onnx_tensor &tensor) {
  nb::list shape;
  for (size_t axis = 0; axis < tensor.shape.size; ++axis)
    shape.append(tensor.shape.data[axis]);
  return nb::make_tuple(nb::bytes(tensor.name), static_cast<int>(tensor.element_type),
                        nb::tuple(shape));
}

class Onnx {
public:
  Onnx(const nb::bytes &content, nb::handle path) {
    Text name(path);
    faltung_onnx *opened = nullptr;
    check([&] {
      GilRelease release;
      return faltung_onnx_open(name, content.data(), content.size(), &opened);
    }());
    model.reset(opened);
  }

  nb::list inputs() const {
    nb::list described;
    for (size_t index = 0; index < faltung_onnx_input_count(model.get()); ++index) {
      faltung_onnx_tensor input{};
      check(faltung_onnx_input(model.get(), index, &input));
      described.append(describe(input));
    }
    return described;
  }

  nb::tuple importAt(const nb::list &shapes) const {
    std::vector<Ints> owned;
    for (nb::handle shape : shapes)
      owned.emplace_back(shape);
    std::vector<faltung_ints> lists(owned.begin(), owned.end());
    faltung_imported *imported = nullptr;
    check([&] {
      GilRelease release;
      return faltung_onnx_import(model.get(), lists.data(), lists.size(), &imported);
    }());
    nb::capsule owner(imported, [](void *handle) noexcept {
      faltung_imported_free(static_cast<faltung_imported *>(handle));
    });

    nb::list weights;
    for (size_t index = 0; index < faltung_imported_weight_count(imported); ++index) {
      faltung_onnx_tensor weight{};
      check(faltung_imported_weight(imported, index, &weight));
      weights.append(nb::make_tuple(describe(weight), nb::ndarray<nb::numpy, const uint8_t>(
                                                          weight.data, {weight.byte_size}, owner)));
    }
    return nb::make_tuple(nb::bytes(faltung_imported_text(imported)), weights);
  }

private:
  std::unique_ptr<faltung_onnx, decltype(&faltung_onnx_free)> model{nullptr, faltung_onnx_free};
};

} // namespace

void defineOnnx(nb::module_ &module) {
  module.def("is_onnx", [](const nb::bytes &content) {
    return faltung_is_onnx(content.data(), content.size()) != 0;
  });
  nb::class_<Onnx>(module, "Onnx")
      .def(nb::init<const nb::bytes &, nb::handle>(), nb::arg(), nb::arg().none())
      .def("inputs", &Onnx::inputs)
      .def("import_at", &Onnx::importAt);
}

} // namespace faltung::python
