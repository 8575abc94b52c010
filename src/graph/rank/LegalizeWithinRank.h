#pragma once

#include "conv/Legalize.h"
#include "graph/rank/LimitRank.h"

namespace faltung::graph {

/// `conv::legalize` for a profile with a `maxRank`, which then holds for every tensor. Calls are
/// inlined and ops are simplified, but the signature stays.
mlir::FailureOr<conv::Records> legalizeWithinRank(mlir::ModuleOp module,
                                                  const conv::Profile &profile);

/// What `limitRank` may do for a profile, with or without a `maxRank`.
RankLimit rankLimitOf(const conv::Profile &profile);

} // namespace faltung::graph
