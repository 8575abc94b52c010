// Constants along the streamed axis, as resizing and pooling have them.
#pragma once

#include "graph/axes/Passage.h"

namespace faltung::graph {

/// For a gather along the axis by a constant table, a narrow window on its operand that holds every
/// row that the table names. Nothing for any other op, or if the table jumps about.
std::optional<Reach> findLookupReach(const Passage &passage);

} // namespace faltung::graph
