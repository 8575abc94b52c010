#include "support/MlirTokens.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace faltung {

static bool isInWord(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

/// Looks only at quotes, since most of a model's text may be the digits of its constants.
static size_t lengthOfString(StringRef text) {
  for (size_t quote = 0; (quote = text.find('"', quote + 1)) != StringRef::npos;) {
    size_t backslashes = quote - text.take_front(quote).rtrim('\\').size();
    if (backslashes % 2 == 0)
      return quote + 1;
  }
  return text.size();
}

static size_t lengthOfToken(StringRef text) {
  char first = text.front();
  if (first == '"')
    return lengthOfString(text);
  if (isInWord(first) || llvm::is_contained({'%', '@', '#', '!', '^'}, first))
    return 1 + text.drop_front().take_while(isInWord).size();
  return text.starts_with("->") ? 2 : 1;
}

StringRef takeToken(StringRef &text) {
  while ((text = text.drop_while(llvm::isSpace)).starts_with("//"))
    text = text.substr(text.find_first_of("\r\n"));
  StringRef token = text.take_front(text.empty() ? 0 : lengthOfToken(text));
  text = text.drop_front(token.size());
  return token;
}

char closerOf(StringRef token) {
  return token == "(" ? ')' : token == "[" ? ']' : token == "{" ? '}' : token == "<" ? '>' : '\0';
}

} // namespace faltung
