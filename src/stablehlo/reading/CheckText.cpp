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
  // The depth outside the attribute or type of a dialect that the token is in.
  std::optional<size_t> outsideDialect;
  StringRef previous = text.take_front(0);
  for (StringRef rest = text, token; !rest.empty(); previous = token) {
    token = takeToken(rest);
    // MLIR finds the end of those without regard to comments, so one could hide any nesting.
    StringRef gap(previous.end(), token.begin() - previous.end());
    if (outsideDialect && gap.find_first_of("()[]{}<>\"") != StringRef::npos)
      return refuse(gap.ltrim()) << "a comment inside an attribute or a type may not have brackets "
                                    "or quotes; move it outside";
    if (!outsideDialect && token == "<" && (previous.starts_with('#') || previous.starts_with('!')))
      outsideDialect = closers.size();

    if (char closer = closerOf(token))
      closers.push_back(closer);
    else if (!closers.empty() && token.starts_with(closers.back()))
      closers.pop_back();
    if (outsideDialect == closers.size())
      outsideDialect.reset();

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
