#include "stablehlo/reading/ReadText.h"

#include "stablehlo/reading/PrepareText.h"
#include "support/DecodeText.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace faltung::stablehlo {

OwningOpRef<ModuleOp> readText(StringRef bytes, StringRef name, MLIRContext &context) {
  std::string storage;
  std::optional<StringRef> decoded = decodeText(bytes, storage);
  if (!decoded || decoded->trim().empty()) {
    emitError(UnknownLoc::get(&context))
        << name
        << (decoded ? " is empty"
                    : " is neither StableHLO text nor a portable artifact, or it is damaged");
    return nullptr;
  }
  FailureOr<std::string> text = prepareText(*decoded, name, context);
  if (failed(text))
    return nullptr;

  // Producers attach attributes of their own dialects, which are kept as text.
  bool wasAllowed = context.allowsUnregisteredDialects();
  context.allowUnregisteredDialects();
  llvm::scope_exit restore([&] { context.allowUnregisteredDialects(wasAllowed); });
  return parseSourceString<ModuleOp>(*text, ParserConfig(&context, /*verifyAfterParse=*/false),
                                     name);
}

} // namespace faltung::stablehlo
