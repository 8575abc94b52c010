#pragma once

#include "graph/stream/Plan.h"
#include "graph/stream/Wholes.h"

namespace faltung::graph {

/// Writes the `while` of one region, and gives `wholes` what escapes from it.
void buildLoop(const Schedule &schedule, const Plan &plan, const Layouts &layouts, Wholes &wholes);

} // namespace faltung::graph
