#pragma once

#include "driver/Compilation.h"

namespace faltung {

struct Legalization {
  std::string text; ///< StableHLO, with locations.
  /// Finished lines without a newline: one for each rewrite of each op, and then the totals.
  std::vector<std::string> report;
};

/// Rewrites every function of the model for a profile, which is a built-in one's name, a JSON
/// file's path, or the JSON itself. If the options give a memory limit, the entry is streamed to
/// fit it. Needs no entry to be selected, and throws as `Compilation` does.
Legalization legalize(Compilation &compilation, const std::string &profile);

} // namespace faltung
