#include "targets/cpu/codegen/ImportStubs.h"

#include "runtime/Abi.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace faltung::cpu {
namespace {

#define FALTUNG_IMPORT_NAME(name) #name,
constexpr StringLiteral importNames[] = {FALTUNG_IMPORTS(FALTUNG_IMPORT_NAME)};
#undef FALTUNG_IMPORT_NAME

Error collectSymbols(StringRef object, StringSet<> &names) {
  auto file = object::ObjectFile::createObjectFile(MemoryBufferRef(object, "object"));
  if (!file)
    return file.takeError();
  for (object::SymbolRef symbol : (*file)->symbols()) {
    Expected<StringRef> name = symbol.getName();
    if (!name)
      return name.takeError();
    names.insert(*name);
  }
  return Error::success();
}

/// Leaves every argument register as it is. AArch64 reserves x16 for such code.
std::string getJump(const CpuDescription &cpu, size_t offset) {
  if (cpu.architecture() == "x86_64")
    return formatv("jmp *.Limports+{0}(%rip)\n", offset);
  return formatv("adrp x16, .Limports+{0}\nldr x16, [x16, :lo12:.Limports+{0}]\nbr x16\n", offset);
}

} // namespace

Expected<ImportStubs> createImportStubs(ArrayRef<std::string> objects, const CpuDescription &cpu) {
  StringSet<> used;
  for (StringRef object : objects)
    if (Error error = collectSymbols(object, used))
      return error;

  ImportStubs stubs;
  std::string &text = stubs.assembly = ".text\n";
  for (auto [index, name] : enumerate(importNames)) {
    if (!used.contains(name))
      continue;
    text += formatv(".p2align 3\n.globl {0}\n.hidden {0}\n.type {0}, %function\n{0}:\n", name);
    text += getJump(cpu, 8 * index);
    stubs.count = index + 1;
  }
  if (stubs.count > 0)
    text +=
        formatv(".bss\n.p2align 3\n.globl {0}\n.type {0}, %object\n{0}:\n.Limports:\n.zero {1}\n"
                ".size {0}, {1}\n",
                FALTUNG_IMPORTS_SYMBOL, 8 * stubs.count);
  return stubs;
}

} // namespace faltung::cpu
