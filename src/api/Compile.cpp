// The functions of faltung/compiler.h that take a whole model.
#include "api/Handles.h"
#include "driver/AbsolutePaths.h"
#include "driver/Compilation.h"
#include "driver/Legalization.h"
#include "driver/Report.h"
#include "driver/TtnnTarget.h"
#include "runtime/Descriptions.h"

#include "llvm/ADT/StringExtras.h"

using namespace faltung;
using namespace faltung::api;
using runtime::Error;

namespace {

std::string textOr(const char *text, const char *otherwise) { return text ? text : otherwise; }

/// An option with two values, of which the first is the default.
std::string choose(const std::string &option, const char *given, const char *first,
                   const char *second) {
  std::string value = textOr(given, first);
  if (value != first && value != second)
    throw Error(option + " must be '" + first + "' or '" + second + "', not '" +
                runtime::printable(value) + "'");
  return value;
}

std::shared_ptr<const runtime::InputFile> fileOf(const void *bytes, size_t size, const char *name) {
  runtime::requirePointer(bytes, "model");
  return runtime::InputFile::fromBytes(textOr(name, "model"),
                                       {static_cast<const char *>(bytes), size});
}

template <typename Options>
Options checked(const Options *options, Options defaults) {
  if (options && options->struct_size < sizeof(Options))
    throw Error("the options' struct_size is too small; start from their initialiser");
  return options ? *options : defaults;
}

void read(Compilation &compilation, const void *model, size_t size,
          const faltung_compile_options &options) {
  compilation.read(fileOf(model, size, options.name));
  compilation.setArgumentTypes(textOr(options.argument_types, ""));
}

std::string compileForCpu(Compilation &compilation, const faltung_compile_options &options) {
  std::string cpus = textOr(options.cpu, "native");
  CompileOptions settings{.cpus = {},
                          .fastMath = choose("math", options.math, "fast", "strict") == "fast"};
  for (llvm::StringRef cpu : llvm::split(cpus, ','))
    settings.cpus.push_back(cpu.str());

  runtime::Artifact artifact = compilation.compile(settings);
  removeAbsolutePaths(artifact);
  std::string bytes;
  runtime::writeArtifact(artifact, [&](std::string_view piece) { bytes += piece; });
  return bytes;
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

faltung_error *faltung_compile(const void *model, size_t size,
                               const faltung_compile_options *options, faltung_bytes **output) {
  return produceBytes(output, [&](const MessageSink &warn) {
    faltung_compile_options chosen = checked(options, FALTUNG_COMPILE_OPTIONS_INIT);
    std::string target = choose("target", chosen.target, "cpu", "ttnn");
    bool isNative = choose("conv3d", chosen.conv3d, "conv2d", "native") == "native";
    if (target == "ttnn" ? chosen.cpu != nullptr : isNative)
      throw Error("the option cpu is for the target 'cpu', and conv3d for the target 'ttnn'");
    Compilation compilation(warn);
    read(compilation, model, size, chosen);
    compilation.selectEntry(textOr(chosen.entry, ""));
    if (target == "cpu")
      return compileForCpu(compilation, chosen);
    TtnnProgram program = compileForTtnn(compilation, {.nativeConv3d = isNative});
    llvm::for_each(program.notes, warn);
    return program.source;
  });
}

faltung_error *faltung_legalize(const void *model, size_t size, const char *profile,
                                const faltung_compile_options *options, faltung_bytes **text) {
  return produceBytes(text, [&](const MessageSink &warn) {
    runtime::requirePointer(profile, "profile");
    Compilation compilation(warn);
    read(compilation, model, size, checked(options, FALTUNG_COMPILE_OPTIONS_INIT));
    return legalize(compilation, profile).text;
  });
}

faltung_error *faltung_inspect(const void *artifact, size_t size, faltung_ints weights,
                               const faltung_load_options *options, faltung_bytes **text) {
  return produceBytes(text, [&](const MessageSink &) {
    int threads = checked(options, FALTUNG_LOAD_OPTIONS_INIT).threads;
    runtime::Artifact contents = runtime::readArtifact(fileOf(artifact, size, "the artifact"));
    const std::vector<runtime::Argument> &arguments = contents.program.signature.arguments;
    for (size_t position : listOf(weights)) {
      if (position >= arguments.size() || !arguments[position].isWeight())
        throw Error("argument " + std::to_string(position) + " is not a weight");
      contents.weights[position] = runtime::Tensor::borrow(arguments[position].type, nullptr);
    }
    return describeArtifact(contents, runtime::threadCountOf({.threads = threads}));
  });
}
