#include "driver/WriteFile.h"

#include "driver/Compilation.h"
#include "runtime/ArtifactFile.h"
#include "support/AbsolutePaths.h"
#include "support/DecodeText.h"

#include <deque>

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

void writeFile(File file, const File::Sink &write) {
  if (auto *artifact = std::get_if<runtime::Artifact>(&file.content)) {
    removeAbsolutePaths(*artifact);
    runtime::writeArtifact(runtime::Sizes(std::move(*artifact)), write);
  } else {
    std::get<File::Writer>(file.content)(write);
  }
}

} // namespace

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

std::string contentOf(File file) {
  std::string bytes;
  writeFile(std::move(file), [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void saveFiles(std::vector<File> files, runtime::OutputFile &first) {
  std::deque<runtime::OutputFile> others;
  for (File &file : files) {
    runtime::OutputFile &output = &file == &files.front() ? first : others.emplace_back(file.name);
    writeFile(std::move(file), [&](std::string_view piece) { output.write(piece); });
  }
  // The first may refer to the others.
  for (runtime::OutputFile &other : others)
    other.commit();
  first.commit();
}

} // namespace faltung
