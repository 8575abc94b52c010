#include "driver/WriteFile.h"

#include "driver/Compilation.h"
#include "support/AbsolutePaths.h"
#include "support/DecodeText.h"

namespace faltung {
namespace {

std::optional<std::string> cutPathsInBytecode(std::string_view bytes) {
  Compilation compilation;
  compilation.read(runtime::InputFile::fromBytes("model", std::string(bytes)));
  // The constants, which may be most of the model, are printed only if they are needed.
  if (!cutPathsInModule(compilation.print(mlir::OpPrintingFlags().elideLargeElementsAttrs())))
    return std::nullopt;
  return cutPathsInModule(compilation.print());
}

std::optional<std::string> cutPathsInSource(std::string_view bytes) {
  std::string storage;
  std::optional<std::string_view> text = decodeText(bytes, storage);
  return text ? cutPathsInModule(*text) : cutPathsInBytecode(bytes);
}

void removeAbsolutePaths(runtime::Artifact &artifact) {
  for (runtime::CodeVariant &variant : artifact.program.variants)
    for (runtime::Layer &layer : variant.layers)
      layer.location = withoutAbsolutePath(layer.location);
  for (runtime::Check &check : artifact.program.signature.checks)
    check.message = cutPlaces(check.message);

  runtime::Source &source = artifact.source;
  if (std::optional<std::string> text = cutPathsInSource(source.bytes)) {
    source.file->requireUnchanged();
    source.file = runtime::InputFile::fromBytes(source.file->name(), std::move(*text));
    source.bytes = source.file->bytes();
  }
}

} // namespace

void writeFile(File file, const File::Sink &write) {
  if (auto *artifact = std::get_if<runtime::Artifact>(&file.content)) {
    removeAbsolutePaths(*artifact);
    runtime::writeArtifact(*artifact, write);
  } else {
    std::get<File::Writer>(file.content)(write);
  }
}

} // namespace faltung
