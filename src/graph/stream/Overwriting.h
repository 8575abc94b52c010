#pragma once

#include "graph/stream/Flow.h"
#include "graph/stream/Layouts.h"

namespace faltung::graph {

/// The flow in which tracks that escape take the memory of tensors that it is the last to read.
/// Nothing if none can. The flow has the stages up to `last`.
std::optional<Flow> withOverwriting(const Flow &flow, size_t last, const Stages &stages,
                                    const Layouts &layouts);

} // namespace faltung::graph
