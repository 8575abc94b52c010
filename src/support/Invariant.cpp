#include "support/Invariant.h"

#include "support/FatalErrors.h"

#include "llvm/Support/Path.h"

void faltung::detail::failInvariant(const llvm::Twine &statement, std::source_location place) {
  raiseFatalError((llvm::sys::path::filename(place.file_name()) + ":" + llvm::Twine(place.line()) +
                   " expects that " + statement)
                      .str());
}
