#include "stablehlo/reading/RespellText.h"

#include "stablehlo/reading/StoredAttributes.h"
#include "support/MlirTokens.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// `dense<literal> : type`, as parts of the text.
struct DenseText {
  StringRef whole, literal, type;
};

StringRef between(const char *begin, const char *end) { return StringRef(begin, end - begin); }

/// Takes all that is left in a bracket, and its `closer`.
void takeThrough(char closer, StringRef &rest) {
  for (StringRef token; !(token = takeToken(rest)).empty() && token.front() != closer;)
    if (char inner = closerOf(token))
      takeThrough(inner, rest);
}

/// Takes what follows `keyword`, which is `dense`.
std::optional<DenseText> takeDense(StringRef keyword, StringRef &rest) {
  if (!rest.consume_front("<"))
    return std::nullopt;
  const char *literal = rest.begin();
  takeThrough('>', rest);
  const char *literalEnd = rest.begin();
  StringRef after = rest, colon = takeToken(after), type = takeToken(after);
  if (colon != ":" || type != "tensor" || takeToken(after) != "<")
    return std::nullopt;
  takeThrough('>', rest = after);
  return DenseText{.whole = between(keyword.begin(), rest.begin()),
                   .literal = between(literal, literalEnd).drop_back(),
                   .type = between(type.begin(), rest.begin())};
}

std::optional<std::string> spellAsArray(const DenseText &dense, MLIRContext &context) {
  // MLIR takes a complex literal for an integer tensor, and gives it too few elements.
  if (dense.literal.contains('('))
    return std::nullopt;
  DenseArrayAttr array = arrayFromTensor(parseAttribute(dense.whole, &context));
  return array ? std::optional(llvm::formatv("{0}", array).str()) : std::nullopt;
}

std::optional<std::string> spellWithBits(const DenseText &dense, MLIRContext &context) {
  StringRef digits = dense.literal;
  if (!digits.consume_front("\"0x") || !digits.consume_back("\""))
    return std::nullopt;
  auto type = dyn_cast_if_present<ShapedType>(parseType(dense.type, &context));
  std::string bytes;
  if (!type || !type.getElementType().isInteger(1) || !llvm::tryGetFromHex(digits, bytes))
    return std::nullopt;
  DenseElementsAttr value = denseFromBytes(type, {bytes.data(), bytes.size()});
  if (!value || value.size() != std::ssize(bytes))
    return std::nullopt;
  std::string bits = llvm::toHex(llvm::toStringRef(value.getRawData()));
  return llvm::formatv("dense<\"0x{0}\"> : {1}", bits, Type(type));
}

/// `spelling`, and then as much white space as keeps what follows `old` in its place.
std::string inPlaceOf(StringRef old, StringRef spelling) {
  std::string blank = old.str();
  std::ranges::replace_if(blank, [](char c) { return c != '\n'; }, ' ');
  return blank.replace(0, std::min(spelling.size(), blank.find('\n')), spelling);
}

} // namespace

std::string respellText(StringRef text, MLIRContext &context) {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  std::string respelled;
  respelled.reserve(text.size());
  const char *copied = text.begin();
  // Within an attribute's value, such as a backend_config, names mean what their owner likes.
  const char *valueEnd = text.begin();
  StringRef rest = text, name, sign;
  for (StringRef token; !(token = takeToken(rest)).empty(); name = std::exchange(sign, token)) {
    bool startsValue = sign == "=" && token.begin() >= valueEnd;
    if (char closer = closerOf(token); closer && startsValue) {
      StringRef after = rest;
      takeThrough(closer, after);
      valueEnd = after.begin();
    }
    std::optional<DenseText> dense = token == "dense" ? takeDense(token, rest) : std::nullopt;
    if (!dense)
      continue;
    if (auto spelling = startsValue && wasTensorAttribute(name) ? spellAsArray(*dense, context)
                                                                : spellWithBits(*dense, context)) {
      respelled.append(copied, token.begin()).append(inPlaceOf(dense->whole, *spelling));
      copied = rest.begin();
    }
  }
  respelled.append(copied, text.end());
  return respelled;
}

} // namespace faltung::stablehlo
