#include "support/AbsolutePaths.h"

#include "support/MlirTokens.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;
namespace paths = llvm::sys::path;

namespace faltung {
namespace {

constexpr size_t longestPath = 4096;

/// Models are exported on Windows too.
bool isAbsolute(StringRef path) {
  return path.starts_with("/") || paths::is_absolute(path, paths::Style::windows);
}

std::string cut(StringRef path) {
  if (!isAbsolute(path))
    return path.str();
  std::string slashed =
      path.starts_with("/") ? path.str() : paths::convert_to_slash(path, paths::Style::windows);
  // The package's folder is how a framework's frames are told from the user's.
  return slashed.substr(slashed.rfind('/', slashed.rfind("-packages/")) + 1);
}

/// Where the ":33" or ":33:12" after "net.py" starts, or npos. A folder name may have colons too.
size_t findLineNumber(StringRef text) {
  text = text.take_front(longestPath);
  for (size_t colon = text.find(':'); colon != StringRef::npos; colon = text.find(':', colon + 1)) {
    StringRef number = text.substr(colon + 1), after = number.ltrim(":0123456789");
    if (!number.empty() && llvm::isDigit(number.front()) && number.front() != '0' &&
        (after.empty() || StringRef(" ),").contains(after.front())) &&
        paths::has_extension(text.take_front(colon)))
      return colon;
  }
  return StringRef::npos;
}

/// What stands between the quotes of a string of MLIR's.
std::string unescape(StringRef literal) {
  std::string text;
  for (size_t i = 0; i < literal.size(); ++i) {
    if (literal[i] != '\\' || i + 1 == literal.size()) {
      text += literal[i];
    } else if (char next = literal[++i]; llvm::isHexDigit(next) && i + 1 < literal.size()) {
      text += static_cast<char>(llvm::hexFromNibbles(next, literal[++i]));
    } else {
      text += next == 'n' ? '\n' : next == 't' ? '\t' : next;
    }
  }
  return text;
}

} // namespace

std::string withoutAbsolutePath(StringRef location) {
  size_t end = findLineNumber(location);
  return cut(location.take_front(end)) + location.substr(end).str();
}

std::string cutPlaces(StringRef text) {
  std::string result;
  while (!text.empty()) {
    size_t end =
        text.starts_with("/ ") || !isAbsolute(text) ? StringRef::npos : findLineNumber(text);
    bool isPlace = end != StringRef::npos;
    if (!isPlace)
      end = std::min(text.find_first_of(" ("), text.size() - 1) + 1;
    result += isPlace ? cut(text.take_front(end)) : text.take_front(end).str();
    text = text.drop_front(end);
  }
  return result;
}

std::optional<std::string> cutPathsInModule(StringRef text) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  const char *copied = text.begin();
  for (StringRef rest = text, literal; !(literal = takeToken(rest)).empty();) {
    if (!literal.consume_front("\"") || !literal.consume_back("\"") ||
        !(literal.contains('/') || literal.contains('\\')))
      continue;
    bool isFileName = rest.size() > 1 && rest[0] == ':' && llvm::isDigit(rest[1]);
    std::string before = unescape(literal), after = isFileName ? cut(before) : cutPlaces(before);
    if (after == before)
      continue;
    stream << StringRef(copied, literal.begin() - copied);
    llvm::printEscapedString(after, stream);
    copied = literal.end();
  }
  if (copied == text.begin())
    return std::nullopt;
  stream << StringRef(copied, text.end() - copied);
  return result;
}

} // namespace faltung
