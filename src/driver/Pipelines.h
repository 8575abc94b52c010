#pragma once

namespace faltung {

/// Registers `--graph-pipeline` and the targets' named pipelines. They take the compiler's options.
void registerPipelines();

} // namespace faltung
