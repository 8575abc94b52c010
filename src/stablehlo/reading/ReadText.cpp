#include "stablehlo/reading/ReadText.h"

#include "stablehlo/reading/CheckText.h"
#include "stablehlo/reading/RespellText.h"
#include "support/DecodeText.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace faltung::stablehlo {

OwningOpRef<ModuleOp> readText(StringRef bytes, StringRef name, MLIRContext &context) {
  std::string storage;
  std::optional<StringRef> text = decodeText(bytes, storage);
  if (!text) {
    emitError(UnknownLoc::get(&context))
        << name << " is neither StableHLO text nor a portable artifact, or it is damaged. Text "
        << "must be " << textEncodings;
    return nullptr;
  }
  if (failed(checkText(*text, name, context)))
    return nullptr;

  // Producers attach attributes of their own dialects, which are kept as text.
  bool wasAllowed = context.allowsUnregisteredDialects();
  context.allowUnregisteredDialects();
  llvm::scope_exit restore([&] { context.allowUnregisteredDialects(wasAllowed); });
  return parseSourceString<ModuleOp>(respellText(*text, context),
                                     ParserConfig(&context, /*verifyAfterParse=*/false), name);
}

} // namespace faltung::stablehlo
