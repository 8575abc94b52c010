// For a target whose output is not run by Faltung.
#pragma once

#include "ModelOptions.h"
#include "runtime/OutputFile.h"
#include "targets/Target.h"

namespace faltung::tool {

/// Compiles MODEL with the given weights, and prints what the target says about it.
/// `destination` was opened for `path`.
std::vector<File> compileProgram(const std::shared_ptr<const runtime::InputFile> &file,
                                 const ModelOptions &options, const std::string &path,
                                 const runtime::OutputFile &destination);

void saveProgram(std::vector<File> files, runtime::OutputFile &destination);

} // namespace faltung::tool
