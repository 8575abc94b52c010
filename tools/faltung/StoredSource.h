// The StableHLO that a compiled model holds, from which it can be compiled again.
#pragma once

#include "ModelOptions.h"
#include "driver/Compilation.h"
#include "runtime/Artifact.h"

namespace faltung::tool {

/// The size of a compiled model whose source `--shape` means.
std::shared_ptr<const runtime::Artifact>
chooseSource(const std::shared_ptr<const runtime::InputFile> &file, const ModelOptions &options);

std::shared_ptr<const runtime::InputFile> storedSourceOf(const runtime::Artifact &artifact,
                                                         const std::string &name);

/// The arguments that take the shapes which they were compiled with.
enum class KeptShapes : uint8_t { OfWeights, OfAll };

/// Reads the source, and selects the entry that was compiled.
void readStoredSource(Compilation &compilation, const runtime::Artifact &artifact,
                      const std::string &name, KeptShapes kept);

[[noreturn]] void refuseForeignSource(const std::string &name);

} // namespace faltung::tool
