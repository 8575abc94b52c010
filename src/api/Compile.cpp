// The functions of faltung/compiler.h that take a whole model.
#include "api/Request.h"
#include "driver/CompareSteps.h"
#include "driver/Compilation.h"
#include "driver/Legalization.h"
#include "driver/WriteFile.h"
#include "runtime/ArtifactFile.h"
#include "targets/Report.h"

using namespace faltung;
using namespace faltung::api;
using runtime::Error;

namespace {

std::shared_ptr<const runtime::InputFile> fileOf(const void *bytes, size_t size, const char *name) {
  runtime::requirePointer(bytes, "model");
  return runtime::InputFile::fromBytes(name, {static_cast<const char *>(bytes), size});
}

} // namespace

const char *faltung_bytes_data(const faltung_bytes *bytes) {
  return bytes ? bytes->content.c_str() : "";
}

size_t faltung_bytes_size(const faltung_bytes *bytes) { return bytes ? bytes->content.size() : 0; }

const char *faltung_bytes_warnings(const faltung_bytes *bytes) {
  return bytes ? bytes->warnings.c_str() : "";
}

void faltung_bytes_free(faltung_bytes *bytes) { delete bytes; }

faltung_error *faltung_check_compile_options(const faltung_compile_options *options) {
  return runtime::catchErrors([&] { chooseTarget(readRequest(options).options); });
}

faltung_error *faltung_compile(const void *model, size_t size,
                               const faltung_compile_options *options, faltung_bytes **output) {
  return produceAndRelease(output, [&](const MessageSink &warn) {
    Request request = readRequest(options);
    Compilation compilation(request.options, warn);
    compilation.read(fileOf(model, size, request.modelName));
    compilation.selectEntry();
    return contentOf(std::move(compilation.compile().files.front()));
  });
}

faltung_error *faltung_compare_steps(const void *first, size_t first_size, const void *second,
                                     size_t second_size, const faltung_compile_options *options) {
  return api::catchErrors([&] {
    Request request = readRequest(options);
    Compilation one(request.options), other(request.options);
    one.read(fileOf(first, first_size, request.modelName));
    one.selectEntry();
    other.read(fileOf(second, second_size, request.modelName));
    other.selectEntry();
    requireSameStep(one, other);
  });
}

faltung_error *faltung_legalize(const void *model, size_t size, const char *profile,
                                const faltung_compile_options *options, faltung_bytes **text) {
  return produceAndRelease(text, [&](const MessageSink &warn) {
    runtime::requirePointer(profile, "profile");
    Request request = readRequest(options);
    Compilation compilation(request.options, warn);
    compilation.read(fileOf(model, size, request.modelName));
    return legalize(compilation, profile).text;
  });
}

faltung_error *faltung_inspect(const void *artifact, size_t size, faltung_ints weights,
                               const faltung_load_options *options, faltung_bytes **text) {
  return produceBytes(text, [&](const MessageSink &) {
    int threads = runtime::threadCountOf(runtime::readLoadOptions(options));
    runtime::Sizes sizes = runtime::readArtifact(fileOf(artifact, size, "the artifact"));
    runtime::Artifact contents = sizes.first();
    const std::vector<runtime::Argument> &arguments = contents.program.signature.arguments;
    for (size_t position : listOf(weights)) {
      if (position >= arguments.size() || !arguments[position].isWeight())
        throw Error("argument " + std::to_string(position) + " is not a weight");
      contents.weights[position] = runtime::Tensor::borrow(arguments[position].type, nullptr);
    }
    return describeSizes(sizes.all(), threads) + describeArtifact(contents, threads);
  });
}
