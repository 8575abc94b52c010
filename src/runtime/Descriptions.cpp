#include "runtime/Descriptions.h"

#include <array>
#include <cmath>
#include <cstdio>

namespace faltung::runtime {

static constexpr std::array<std::string_view, 3> argumentTypeNames{"input", "parameter",
                                                                   "constant"};

std::string_view nameOf(ArgumentType type) { return argumentTypeNames[static_cast<size_t>(type)]; }

std::optional<ArgumentType> parseArgumentType(std::string_view name) {
  for (size_t i = 0; i < argumentTypeNames.size(); ++i)
    if (argumentTypeNames[i] == name)
      return static_cast<ArgumentType>(i);
  return std::nullopt;
}

std::string describeArgument(const Signature &signature, size_t index) {
  const std::string &name = signature.arguments[index].name;
  return "argument " + std::to_string(index) + (name.empty() ? "" : " (" + printable(name) + ")");
}

static std::string formatBytes(int64_t bytes, double (*round)(double)) {
  if (bytes < 1024)
    return std::to_string(bytes) + " B";
  double value = static_cast<double>(bytes) / 1024;
  const char *prefix = "KMGTPE";
  for (; value >= 1024; ++prefix)
    value /= 1024;
  int digits = value < 10 ? 2 : 1;
  double scale = std::pow(10, digits);
  char text[32];
  std::snprintf(text, sizeof text, "%.*f %ciB", digits, round(value * scale) / scale, *prefix);
  return text;
}

std::string describeBytes(int64_t bytes) { return formatBytes(bytes, std::nearbyint); }

std::string describeBytesRoundedUp(int64_t bytes) { return formatBytes(bytes, std::ceil); }

std::string describeList(std::span<const std::string> items, size_t limit) {
  std::string text;
  for (size_t i = 0; i < items.size() && i < limit; ++i)
    text += (i > 0 ? ", " : "") + items[i];
  if (items.size() > limit)
    text += " and " + std::to_string(items.size() - limit) + " more";
  return text;
}

std::string printable(std::string_view text, size_t limit) {
  std::string result;
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    bool continuesCharacter = (byte & 0xc0) == 0x80 && result.size() < limit + 4;
    if (result.size() >= limit && !continuesCharacter)
      return result + "...";
    if (byte >= 0x20 && byte != 0x7f) {
      result += c;
      continue;
    }
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\x%02x", byte);
    result += escape;
  }
  return result;
}

} // namespace faltung::runtime
