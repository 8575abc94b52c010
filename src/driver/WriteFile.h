// A compiled model loses its absolute paths (support/AbsolutePaths.h) when it is written. If its
// source has any, that becomes UTF-8 text.
#pragma once

#include "runtime/OutputFile.h"
#include "targets/Target.h"

namespace faltung {

void removeAbsolutePaths(runtime::Artifact &artifact);

std::string contentOf(File file);

/// Writes the first file to `first`, and each other under its name. None appears before all are
/// written.
void saveFiles(std::vector<File> files, runtime::OutputFile &first);

} // namespace faltung
