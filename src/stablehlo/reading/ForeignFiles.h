#pragma once

#include "llvm/ADT/StringRef.h"

namespace faltung::stablehlo {

/// If `bytes` are empty, or a kind of file that people take for a model, says what it is and what
/// to do, as the end of the sentence "The file is ...". Gives an empty text for anything else.
llvm::StringRef recognizeForeignFile(llvm::StringRef bytes);

} // namespace faltung::stablehlo
