// Files without a name, which are gone however the process ends. They take the place of memory, so
// they must be on a disk: in TMPDIR, or without that in /tmp, or if that is in memory in /var/tmp.
#pragma once

#include "runtime/FileDescriptor.h"

#include <cstdint>

namespace faltung::runtime {

/// A file of `size` bytes whose space is reserved, so that writing to a mapping of it cannot fail.
/// Throws if the folder is unwritable, short of room or in memory.
FileDescriptor reserveTemporaryFile(int64_t size);

/// A copy of the first `size` bytes of a file. Gives none where the function above would throw, if
/// it would take more than half of the room, or if the file has become shorter.
FileDescriptor copyToTemporaryFile(const FileDescriptor &file, int64_t size);

} // namespace faltung::runtime
