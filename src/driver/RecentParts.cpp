#include "driver/RecentParts.h"

namespace faltung {

std::optional<std::string> RecentParts::find(llvm::StringRef key) {
  std::scoped_lock lock(mutex);
  auto place = places.find(key);
  if (place == places.end())
    return std::nullopt;
  parts.splice(parts.begin(), parts, place->second);
  return parts.front().bytes;
}

void RecentParts::keep(llvm::StringRef key, llvm::StringRef bytes) {
  std::list<Part> added{{key.str(), bytes.str()}};
  std::scoped_lock lock(mutex);
  // One part must not push out all the others.
  if (added.front().size() > maxBytes / 2 || !places.try_emplace(key, added.begin()).second)
    return;
  heldBytes += added.front().size();
  parts.splice(parts.begin(), added);
  for (; heldBytes > maxBytes; parts.pop_back()) {
    heldBytes -= parts.back().size();
    places.erase(parts.back().key);
  }
}

} // namespace faltung
