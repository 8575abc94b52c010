#include "support/Fingerprint.h"

#include "support/Invariant.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/BLAKE3.h"

using namespace mlir;

namespace faltung {
namespace {

void appendNumber(std::string &bytes, uint64_t number) {
  bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
}

StringRef asBytes(ArrayRef<char> data) { return {data.data(), data.size()}; }

} // namespace

std::string fingerprintOf(ArrayRef<StringRef> parts) {
  llvm::BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  auto bytes = hash.final<20>();
  return {bytes.begin(), bytes.end()};
}

std::string Fingerprints::ofBody(Operation *root) {
  std::string bytes;
  // Values and blocks are numbered as they are first met, since a use may come before a block.
  DenseMap<const void *, uint64_t> numbers;
  auto mention = [&](const void *identity) {
    appendNumber(bytes, numbers.try_emplace(identity, numbers.size()).first->second);
  };
  size_t definitions = 0;
  auto define = [&](ValueRange values) {
    appendNumber(bytes, values.size());
    definitions += values.size();
    for (Value value : values) {
      mention(value.getAsOpaquePointer());
      bytes += find(value.getType());
    }
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root) {
      bytes += find(op->getName().getIdentifier());
      // Not every property is an attribute of the op.
      Attribute properties = op->getPropertiesAsAttribute();
      bytes += find(properties ? properties : DictionaryAttr::get(op->getContext()));
      bytes += find(op->getRawDictionaryAttrs());
      appendNumber(bytes, op->getNumOperands());
      for (Value operand : op->getOperands())
        mention(operand.getAsOpaquePointer());
      appendNumber(bytes, op->getNumSuccessors());
      llvm::for_each(op->getSuccessors(), mention);
      define(op->getResults());
    }
    appendNumber(bytes, op->getNumRegions());
    for (Region &region : op->getRegions()) {
      appendNumber(bytes, region.getBlocks().size());
      for (Block &block : region) {
        mention(&block);
        ++definitions;
        appendNumber(bytes, block.getOperations().size());
        define(block.getArguments());
      }
    }
  });
  invariant(definitions == numbers.size(), "a fingerprint covers every value that is read");
  return fingerprintOf({bytes});
}

std::string Fingerprints::of(Attribute attribute) { return find(attribute); }

std::string Fingerprints::of(Type type) { return find(type); }

template <typename Printable>
std::string Fingerprints::ofText(Printable printable) {
  if (!printing)
    printing.emplace(printable.getContext());
  std::string text;
  llvm::raw_string_ostream stream(text);
  printable.print(stream, *printing);
  return fingerprintOf({text});
}

const std::string &Fingerprints::find(Type type) {
  std::string &found = known[type.getAsOpaquePointer()];
  if (found.empty())
    found = ofText(type);
  return found;
}

const std::string &Fingerprints::find(Attribute attribute) {
  if (auto found = known.find(attribute.getAsOpaquePointer()); found != known.end())
    return found->second;
  std::string computed = compute(attribute);
  return known[attribute.getAsOpaquePointer()] = std::move(computed);
}

std::string Fingerprints::compute(Attribute attribute) {
  // The text of a resource is only its name.
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    return fingerprintOf({"resource", of(resource.getType()), asBytes(resource.getData())});
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    return fingerprintOf(
        {dense.isSplat() ? "splat" : "dense", of(dense.getType()), asBytes(dense.getRawData())});
  if (auto dictionary = dyn_cast<DictionaryAttr>(attribute)) {
    std::string entries;
    for (NamedAttribute entry : dictionary) {
      entries += find(entry.getName());
      entries += find(entry.getValue());
    }
    return fingerprintOf({"dictionary", entries});
  }
  return ofText(attribute);
}

} // namespace faltung
