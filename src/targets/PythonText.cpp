#include "targets/PythonText.h"

#include "support/AbsolutePaths.h"
#include "support/Json.h"
#include "support/Locations.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung {

std::string pythonString(StringRef text) {
  // A JSON string is also a Python one.
  return formatJson(text.str());
}

std::string pythonList(ArrayRef<int64_t> numbers) {
  return "[" + llvm::join(llvm::map_to_vector(numbers, llvm::itostr), ", ") + "]";
}

std::string elementName(Type element) {
  if (element.isInteger(1))
    return "bool";
  StringRef kind = element.isBF16()              ? "bfloat"
                   : isa<FloatType>(element)     ? "float"
                   : element.isUnsignedInteger() ? "uint"
                                                 : "int";
  return (kind + Twine(element.getIntOrFloatBitWidth())).str();
}

std::string torchType(Type element) { return "torch." + elementName(element); }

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

std::vector<std::string> argumentNames(const Job &job) {
  const std::vector<std::string> &keys = job.weights.keys;
  std::vector<std::string> names;
  llvm::StringMap<int> uses;
  for (auto [index, argument] : llvm::enumerate(job.signature.arguments)) {
    bool hasKey = index < keys.size() && !keys[index].empty();
    ++uses[names.emplace_back(hasKey ? keys[index] : argument.name)];
  }
  for (auto [index, name] : llvm::enumerate(names))
    if (name.empty() || uses[name] > 1)
      name = "arg" + std::to_string(index);
  return names;
}

std::string describeSavedLocation(Location location) {
  return withoutAbsolutePath(describeLocation(location));
}

std::vector<File> packageProgram(std::vector<Code> codes, const Job &job) {
  return {{job.outputName,
           [text = std::move(codes.front().bytes)](const File::Sink &write) { write(text); }}};
}

} // namespace faltung
