#include "stablehlo/reading/CheckText.h"

#include "stablehlo/Limits.h"
#include "support/MlirTokens.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace faltung::stablehlo {

LogicalResult checkText(StringRef text, StringRef name, MLIRContext &context) {
  auto refuse = [&](StringRef token) {
    StringRef before = text.take_front(token.begin() - text.begin());
    size_t column = before.size() - (before.rfind('\n') + 1) + 1;
    return emitError(FileLineColLoc::get(&context, name, before.count('\n') + 1, column));
  };

  SmallVector<char> closers;
  for (StringRef rest = text, token; !(token = takeToken(rest)).empty();) {
    if (char closer = closerOf(token))
      closers.push_back(closer);
    else if (!closers.empty() && token.front() == closers.back())
      closers.pop_back();

    if (closers.size() > maxNesting)
      return refuse(token) << "brackets are nested more than " << maxNesting << " levels deep";
    // Affine expressions nest without brackets.
    if (token == "affine_map" || token == "affine_set")
      return refuse(token) << token << " is not part of StableHLO; convert the model first";
    if (token == "opaque" && rest.starts_with('<'))
      return refuse(token) << "the values of a constant were elided when the model was printed. "
                              "Save the model again with its large constants";
  }
  return success();
}

} // namespace faltung::stablehlo
