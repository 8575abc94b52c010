#include "targets/ttnn/emitter/PythonText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;

namespace faltung::ttnn {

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

std::string ttnnType(Type element) { return "ttnn." + elementName(element); }

} // namespace faltung::ttnn
