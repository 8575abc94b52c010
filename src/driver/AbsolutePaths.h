// What is saved goes to other people, who should learn nothing of its author's folders. An absolute
// path is cut to the file's name, or to its part from `site-packages` on.
#pragma once

#include "runtime/Artifact.h"

#include "llvm/ADT/StringRef.h"

namespace faltung {

/// Cuts the path of a location such as "/home/me/vae.py:33:12 in decoder.conv_in".
std::string withoutAbsolutePath(llvm::StringRef location);

/// Cuts the paths in the layers' locations, the checks' messages and the source. A source that has
/// any becomes UTF-8 text, and others stay as they are.
void removeAbsolutePaths(runtime::Artifact &artifact);

} // namespace faltung
