#pragma once

#include "runtime/FileDescriptor.h"

#include <cstdint>

namespace faltung::runtime {

/// Copies the first `size` bytes of a file into one without a name in TMPDIR. Gives none if that
/// folder is unwritable, short of room or itself in memory, or if the file has become shorter.
FileDescriptor copyToTemporaryFile(const FileDescriptor &file, int64_t size);

} // namespace faltung::runtime
