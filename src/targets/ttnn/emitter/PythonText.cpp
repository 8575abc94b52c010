#include "targets/ttnn/emitter/PythonText.h"

#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;

namespace faltung::ttnn {

std::string pythonString(StringRef text) {
  // A JSON string is also a Python one.
  return formatJson(text.str());
}

std::string pythonList(ArrayRef<int64_t> numbers) {
  return "[" + llvm::join(llvm::map_to_vector(numbers, llvm::itostr), ", ") + "]";
}

std::string pythonNumber(double value, Type element) {
  if (isa<IntegerType>(element))
    return llvm::itostr(static_cast<int64_t>(value));
  auto single = static_cast<float>(value);
  if (!std::isfinite(single))
    return std::isnan(single) ? R"(float("nan"))"
           : single < 0       ? R"(float("-inf"))"
                              : R"(float("inf"))";
  // The shortest digits of the largest floats lie beyond them, which PyTorch refuses.
  std::array<char, 32> digits;
  char *end = std::abs(single) < 1e38F
                  ? std::to_chars(digits.begin(), digits.end(), single).ptr
                  : std::to_chars(digits.begin(), digits.end(), double(single)).ptr;
  std::string text(digits.data(), end);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string pythonFill(double value, Type element) {
  return pythonNumber(element.isInteger() && value > INT32_MAX ? value - 0x1p32 : value, element);
}

static std::string typeName(Type element) {
  if (element.isInteger(1))
    return "bool";
  StringRef kind = element.isBF16()              ? "bfloat"
                   : isa<FloatType>(element)     ? "float"
                   : element.isUnsignedInteger() ? "uint"
                                                 : "int";
  return (kind + Twine(element.getIntOrFloatBitWidth())).str();
}

std::string torchType(Type element) { return "torch." + typeName(element); }

std::string ttnnType(Type element) { return "ttnn." + typeName(element); }

std::string commentText(StringRef text) {
  // The way through JSON replaces what is not UTF-8.
  auto plain = parseJson(pythonString(text)).get<std::string>();
  std::ranges::replace_if(plain, [](char c) { return llvm::isASCII(c) && !llvm::isPrint(c); }, ' ');
  return plain;
}

std::string indentation(size_t depth) { return std::string(4 * depth, ' '); }

std::string Bracketed::asStatement(StringRef prefix, size_t depth) const {
  constexpr size_t width = 110;
  std::string indent = indentation(depth), deeper = indentation(depth + 1);
  std::string text = (indent + prefix + head).str();
  if (std::string whole = text + llvm::join(items, ", ") + tail;
      whole.size() <= width || items.empty())
    return whole + "\n";
  size_t column = width;
  for (const std::string &item : items) {
    bool fits = column + item.size() + 2 <= width;
    text += fits ? " " : "\n" + deeper;
    text += item + ",";
    column = (fits ? column + 1 : deeper.size()) + item.size() + 1;
  }
  return text + "\n" + indent + tail + "\n";
}

} // namespace faltung::ttnn
