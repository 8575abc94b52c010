#include "StoredSource.h"

#include "ChooseSizes.h"
#include "runtime/ArtifactFile.h"

using namespace faltung::runtime;

namespace faltung::tool {

std::shared_ptr<const Artifact> chooseSource(const std::shared_ptr<const InputFile> &file,
                                             const ModelOptions &options) {
  Sizes held = readArtifact(file);
  // A source that all sizes share has dynamic shapes, and so serves others too.
  bool isShared = llvm::all_of(held.all(), [&](const Size &size) {
    return size.artifact->source.bytes == held.first().source.bytes;
  });
  return isShared ? held.at(0).artifact : chooseSize(held, options, nullptr).artifact;
}

std::shared_ptr<const InputFile> storedSourceOf(const Artifact &artifact, const std::string &name) {
  return InputFile::fromBytes(name, std::string(artifact.source.bytes));
}

void readStoredSource(Compilation &compilation, const Artifact &artifact, const std::string &name,
                      KeptShapes kept) {
  const Signature &compiled = artifact.program.signature;
  compilation.read(storedSourceOf(artifact, name));
  compilation.selectEntry(compiled.entry);
  Signature read = compilation.signature();
  if (read.arguments.size() != compiled.arguments.size())
    refuseForeignSource(name);
  for (auto [index, argument, asRead] : llvm::enumerate(compiled.arguments, read.arguments)) {
    if (kept == KeptShapes::OfWeights && !argument.isWeight())
      continue;
    if (argument.type != asRead.type)
      compilation.setArgumentShape(index, argument.type.shape);
    if (argument.type.element != asRead.type.element)
      refuseForeignSource(name);
  }
}

void refuseForeignSource(const std::string &name) {
  throw Error(name + " holds the source of another model");
}

} // namespace faltung::tool
