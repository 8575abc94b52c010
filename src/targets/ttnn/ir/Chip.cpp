#include "targets/ttnn/ir/Chip.h"

#include "runtime/Error.h"
#include "support/Json.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

constexpr std::pair<StringLiteral, StringLiteral> builtInChips[] = {
#include "targets/ttnn/BuiltInChips.inc"
};

struct Field {
  StringLiteral key;
  int64_t Chip::*member;
  int64_t least, most;
};

/// With less memory in a core, not even one tap of a window would fit.
constexpr Field fields[] = {{"core_columns", &Chip::columns, 1, 1024},
                            {"core_rows", &Chip::rows, 1, 1024},
                            {"core_memory", &Chip::coreMemory, 256 << 10, int64_t{1} << 32},
                            {"dram", &Chip::dram, 1, int64_t{1} << 50}};

Chip parseChip(StringRef name, StringRef bytes) {
  Json json = parseJsonFile(bytes);
  if (!json.is_object())
    throw runtime::Error("it must hold an object");
  Chip chip{name.str()};
  for (const Field &field : fields) {
    Json value = json.value(field.key.str(), Json());
    if (!value.is_number_integer() || value < field.least || value > field.most)
      throw runtime::Error(llvm::formatv("`{0}` must be a whole number from {1} to {2}", field.key,
                                         field.least, field.most));
    chip.*field.member = value.get<int64_t>();
    json.erase(field.key.str());
  }
  json.erase("description");
  if (!json.empty())
    throw runtime::Error("it has the unknown key " + formatJson(json.begin().key()));
  return chip;
}

const Chips &allBuiltIn() {
  static const auto chips = llvm::map_to_vector<3>(
      builtInChips, [](const auto &entry) { return parseChip(entry.first, entry.second); });
  return chips;
}

Chip loadChip(const std::string &nameOrPath) {
  for (const Chip &chip : allBuiltIn())
    if (chip.name == nameOrPath)
      return chip;
  auto file = llvm::MemoryBuffer::getFile(nameOrPath);
  if (!file)
    throw runtime::Error("it is neither built in (" +
                         llvm::join(llvm::make_first_range(builtInChips), ", ") +
                         ") nor a file that can be read: " + file.getError().message());
  return parseChip(nameOrPath, (*file)->getBuffer());
}

bool isChipEntry(NamedAttribute entry) {
  auto numbers = dyn_cast<DenseI64ArrayAttr>(entry.getValue());
  return numbers &&
         llvm::equal(numbers.asArrayRef(), fields, [](int64_t number, const Field &field) {
           return number >= field.least && number <= field.most;
         });
}

} // namespace

LogicalResult chooseChips(ModuleOp module, ArrayRef<std::string> namesOrPaths) {
  NamedAttrList entries;
  for (const std::string &name : namesOrPaths) {
    try {
      Chip chip = loadChip(name);
      auto numbers =
          llvm::map_to_vector(fields, [&](const Field &field) { return chip.*field.member; });
      entries.set(name, DenseI64ArrayAttr::get(module.getContext(), numbers));
    } catch (const runtime::Error &error) {
      return emitError(UnknownLoc::get(module.getContext()))
             << "invalid chip '" << name << "': " << error.what();
    }
  }
  module->removeAttr(chipsAttributeName);
  if (!entries.empty())
    module->setAttr(chipsAttributeName, entries.getDictionary(module.getContext()));
  return success();
}

Chips chipsOf(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto entries = module ? module->getAttrOfType<DictionaryAttr>(chipsAttributeName) : nullptr;
  if (!entries)
    return allBuiltIn();
  return llvm::map_to_vector<3>(entries, [](NamedAttribute entry) {
    Chip chip{entry.getName().str()};
    for (auto [field, number] :
         llvm::zip_equal(fields, cast<DenseI64ArrayAttr>(entry.getValue()).asArrayRef()))
      chip.*field.member = number;
    return chip;
  });
}

Chip smallestOf(const Chips &chips) {
  Chip smallest = *std::ranges::min_element(chips, {}, &Chip::coreMemory);
  for (const Chip &chip : chips)
    for (const Field &field : fields)
      smallest.*field.member = std::min(smallest.*field.member, chip.*field.member);
  return smallest;
}

LogicalResult TtnnDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  auto entries = dyn_cast<DictionaryAttr>(attribute.getValue());
  if (attribute.getName() != chipsAttributeName ||
      (entries && !entries.empty() && llvm::all_of(entries, isChipEntry)))
    return success();
  return op->emitError() << chipsAttributeName
                         << " must give each chip's columns, rows, core memory and DRAM";
}

} // namespace faltung::ttnn
