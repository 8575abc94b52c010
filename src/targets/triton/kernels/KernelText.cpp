#include "targets/triton/kernels/KernelText.h"

#include "targets/PythonText.h"

using namespace mlir;

namespace faltung::triton {

std::string KernelText::freshName(StringRef stem) {
  int earlier = uses[stem]++;
  return earlier == 0 ? stem.str() : spell("{}{}", stem, earlier);
}

void KernelText::line(const Twine &statement) {
  source.body += (indentation(scopes.size()) + statement + "\n").str();
}

std::string KernelText::assign(StringRef stem, const Twine &expression) {
  std::string name = freshName(stem);
  line(name + " = " + expression);
  return name;
}

std::string KernelText::let(StringRef stem, const std::string &expression) {
  for (const llvm::StringMap<std::string> &scope : scopes)
    if (auto known = scope.find(expression); known != scope.end())
      return known->second;
  return scopes.back()[expression] = assign(stem, expression);
}

void KernelText::block(const Twine &header, function_ref<void()> fill) {
  line(header + ":");
  scopes.emplace_back();
  size_t before = source.body.size();
  fill();
  if (source.body.size() == before)
    line("pass");
  scopes.pop_back();
}

KernelSource KernelText::finish(StringRef kind) {
  source.kind = kind;
  return std::move(source);
}

} // namespace faltung::triton
