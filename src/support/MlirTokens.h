// For the little that is done to a module's text without parsing it. MLIR's own lexer is private.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace faltung {

/// Takes the next token from `text`, passing over white space and comments. A token is a string
/// with its quotes, a word or number with its sigil (`%`, `@`, `#`, `!` or `^`), an arrow, or any
/// other character. It is empty at the end.
llvm::StringRef takeToken(llvm::StringRef &text);

/// The bracket that closes `token`, or '\0' if that is not an opening one.
char closerOf(llvm::StringRef token);

} // namespace faltung
