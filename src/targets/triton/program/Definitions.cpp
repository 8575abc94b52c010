#include "targets/triton/program/Definitions.h"

#include "support/Fingerprint.h"
#include "targets/PythonText.h"

using namespace mlir;

namespace faltung::triton {
namespace {

constexpr std::pair<StringLiteral, StringLiteral> preludes[] = {
#include "targets/triton/Preludes.inc"
};

std::string withoutImports(StringRef module) {
  std::string text;
  for (StringRef line : llvm::split(module, '\n')) {
    bool isImport = line.starts_with("import ") || line.starts_with("from ");
    bool isSpare = line.empty() && StringRef(text).ends_with("\n\n\n");
    if (!isImport && !isSpare)
      text += line.str() + "\n";
  }
  return StringRef(text).rtrim().str() + "\n";
}

std::string digestOf(ArrayRef<StringRef> parts) {
  return llvm::toHex(fingerprintOf(parts), /*LowerCase=*/true);
}

/// Among 10,000 kernels, two would have one name once in five million programs.
constexpr size_t nameDigits = 12;

} // namespace

bool Definitions::begin(const std::string &name, StringRef place) {
  if (!names.insert(name).second)
    return false;
  text += place.empty() ? "\n\n" : "\n\n# " + commentText(place) + "\n";
  return true;
}

std::string Definitions::addKernel(const KernelSource &kernel, StringRef place) {
  std::string digest = digestOf({llvm::join(kernel.parameters, ","), kernel.body});
  std::string name = kernel.kind + "_" + digest.substr(0, nameDigits);
  if (begin(name, place))
    text += "@triton.jit\n" +
            Bracketed{name + "(", kernel.parameters, "):"}.asStatement("def ", 0) + kernel.body;
  return name;
}

std::string Definitions::addLayer(StringRef arguments, StringRef place) {
  // The timings also depend on the code that runs a layer.
  static const std::string prelude =
      digestOf(SmallVector<StringRef>(llvm::make_second_range(preludes)));
  std::string key = digestOf({prelude, arguments}), name = "layer_" + key.substr(0, nameDigits);
  if (begin(name, place))
    text += spell("{} = Layer(\n    \"{}\",\n{})\n", name, key, arguments);
  return name;
}

std::string preludeFor(StringRef program) {
  // Each with what calls for it, after those that it uses.
  constexpr std::pair<StringLiteral, StringLiteral> parts[] = {
      {"tensors", ""},
      {"elements", "\n@triton.jit\n"},
      {"layers", " = Layer(\n"},
      {"convolutions", "\n        Direct("},
      {"winograd", "\n        Winograd("},
      {"attention", "\n        OnePass("}};
  std::string text;
  for (auto [name, sign] : parts)
    for (auto [file, module] : preludes)
      if (file == name && program.contains(sign))
        text += "\n\n" + withoutImports(module);
  return text;
}

} // namespace faltung::triton
