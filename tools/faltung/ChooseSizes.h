// Which sizes of a compiled model the user means, by `--shape` and by the input files.
#pragma once

#include "ModelOptions.h"
#include "runtime/Sizes.h"

namespace faltung::tool {

/// All that fit, and at least one. `files` may be null.
std::vector<runtime::Size> chooseSizes(const runtime::Sizes &held, const ModelOptions &options,
                                       const tensor_files::Binding *files);

/// The first of those, with a note if there are more.
runtime::Size chooseSize(const runtime::Sizes &held, const ModelOptions &options,
                         const tensor_files::Binding *files);

} // namespace faltung::tool
