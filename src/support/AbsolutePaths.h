// What is saved goes to other people, who should learn nothing of its author's folders. An absolute
// path is cut to the file's name, or to its part from `site-packages` on.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace faltung {

/// Cuts the path of a location such as "/home/me/vae.py:33:12 in decoder.conv_in".
std::string withoutAbsolutePath(llvm::StringRef location);

/// Cuts the paths of places within other words, as in torch-xla's "forward(/home/me/net.py:33)". A
/// name such as "/encoder/conv" is no place.
std::string cutPlaces(llvm::StringRef text);

/// Cuts the paths in a module's text, or gives nothing if it has none. Lines keep their numbers.
std::optional<std::string> cutPathsInModule(llvm::StringRef text);

} // namespace faltung
