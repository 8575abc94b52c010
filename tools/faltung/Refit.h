#pragma once

#include "OpenModel.h"

namespace faltung::tool {

/// If a compiled model passes the memory limit, replaces its code by new code from the source that
/// it holds. The machine's own memory counts only for a model that is about to run.
/// Says whether it has compiled.
bool refit(runtime::Artifact &artifact, const ModelOptions &options, Purpose purpose);

} // namespace faltung::tool
