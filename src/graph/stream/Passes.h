#pragma once

namespace faltung::graph {

/// Gives `faltung-opt` the flags `--stream` and `--make-step`, which work on each public function.
void registerStreamPasses();

} // namespace faltung::graph
