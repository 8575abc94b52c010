// The functions of faltung/onnx.h.
#include "faltung/onnx.h"

#include "api/Request.h"
#include "driver/Compilation.h"
#include "driver/WriteFile.h"
#include "onnx/import/ModelFile.h"
#include "support/FileKind.h"

using namespace faltung;
using namespace faltung::api;
using runtime::Error;
using runtime::requirePointer;

struct faltung_onnx : onnx::ModelFile {
  using ModelFile::ModelFile;
};

struct faltung_imported {
  std::string text;
  std::vector<std::pair<std::string, runtime::Tensor>> weights;
};

namespace {

faltung_onnx_tensor describe(const std::string &name, const runtime::TensorType &type) {
  return {.name = name.c_str(),
          .element_type = static_cast<faltung_element_type>(type.element),
          .shape = {type.shape.data(), type.shape.size()}};
}

void requireIndex(size_t index, size_t count, const char *things) {
  if (index >= count)
    throw Error("the index is " + std::to_string(index) + ", but the model has " +
                std::to_string(count) + " " + things);
}

void importInto(Compilation &compilation, const faltung_onnx *model, const faltung_ints *shapes,
                size_t count) {
  requirePointer(model, "model");
  if (count > 0)
    requirePointer(shapes, "shapes");
  onnx::InputShapes named;
  for (size_t index : llvm::seq(count)) {
    requireIndex(index, model->inputs().size(), "inputs");
    named[model->inputs()[index].name] = listOf(shapes[index]).vec();
  }
  compilation.import(*model, named);
  compilation.selectEntry();
}

} // namespace

int faltung_is_onnx(const void *bytes, size_t size) {
  return bytes && isOnnx({static_cast<const char *>(bytes), size});
}

faltung_error *faltung_onnx_open(const char *path, const void *bytes, size_t size,
                                 faltung_onnx **model) {
  return api::catchErrors([&] {
    requirePointer(static_cast<const void *>(model), "model");
    *model = nullptr;
    if (!bytes)
      requirePointer(path, "path");
    std::shared_ptr<const runtime::InputFile> file =
        bytes ? nullptr : runtime::InputFile::open(path);
    onnx::Origin origin{.name = path ? path : "model", .isKept = true};
    if (path)
      origin.path = path;
    auto opened = std::make_unique<faltung_onnx>(
        file ? file->bytes() : std::string_view(static_cast<const char *>(bytes), size), origin);
    if (file)
      file->requireUnchanged();
    *model = opened.release();
  });
}

void faltung_onnx_free(faltung_onnx *model) { delete model; }

size_t faltung_onnx_input_count(const faltung_onnx *model) {
  return model ? model->inputs().size() : 0;
}

faltung_error *faltung_onnx_input(const faltung_onnx *model, size_t index,
                                  faltung_onnx_tensor *input) {
  return runtime::catchErrors([&] {
    requirePointer(model, "model");
    requirePointer(input, "input");
    requireIndex(index, model->inputs().size(), "inputs");
    *input = describe(model->inputs()[index].name, model->inputs()[index].type);
  });
}

faltung_error *faltung_onnx_compile(const faltung_onnx *model, const faltung_ints *shapes,
                                    size_t shape_count, const faltung_compile_options *options,
                                    faltung_bytes **output) {
  return produceAndRelease(output, [&](const MessageSink &warn) {
    Compilation compilation(readRequest(options).options, warn);
    importInto(compilation, model, shapes, shape_count);
    return contentOf(std::move(compilation.compile().files.front()));
  });
}

faltung_error *faltung_onnx_import(const faltung_onnx *model, const faltung_ints *shapes,
                                   size_t shape_count, faltung_imported **imported) {
  return api::catchErrors([&] {
    requirePointer(static_cast<const void *>(imported), "imported");
    *imported = nullptr;
    Compilation compilation;
    importInto(compilation, model, shapes, shape_count);
    auto result = std::make_unique<faltung_imported>(faltung_imported{.text = compilation.print()});
    const stablehlo::Weights &weights = compilation.weights();
    runtime::ArgumentValues values = weights.load(compilation.signature());
    for (auto [name, value] : llvm::zip_equal(weights.keys, values))
      if (value)
        result->weights.emplace_back(name, *value);
    *imported = result.release();
  });
}

void faltung_imported_free(faltung_imported *imported) { delete imported; }

const char *faltung_imported_text(const faltung_imported *imported) {
  return imported ? imported->text.c_str() : "";
}

size_t faltung_imported_weight_count(const faltung_imported *imported) {
  return imported ? imported->weights.size() : 0;
}

faltung_error *faltung_imported_weight(const faltung_imported *imported, size_t index,
                                       faltung_onnx_tensor *weight) {
  return runtime::catchErrors([&] {
    requirePointer(imported, "imported");
    requirePointer(weight, "weight");
    requireIndex(index, imported->weights.size(), "weights");
    const auto &[name, value] = imported->weights[index];
    *weight = describe(name, value.type());
    weight->data = value.data();
    weight->byte_size = value.type().byteSize();
  });
}
