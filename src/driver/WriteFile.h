#pragma once

#include "targets/Target.h"

namespace faltung {

/// Hands a file's bytes to `write`, piece by piece. A compiled model loses its absolute paths
/// (support/AbsolutePaths.h). If its source has any, that becomes UTF-8 text.
void writeFile(File file, const File::Sink &write);

} // namespace faltung
