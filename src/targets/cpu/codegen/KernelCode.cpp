#include "targets/cpu/codegen/KernelCode.h"

#include "runtime/Encoding.h"
#include "support/Fingerprint.h"
#include "targets/cpu/kernels/GenerateKernel.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// On an identified kernel: the name of its code, and how many ops that is generated as.
constexpr StringLiteral codeAttributeName = "host.code", opsAttributeName = "host.ops";

/// Both the name of the code and the code come from these and the body, and from nothing else.
DictionaryAttr getAttributesOfCode(func::FuncOp kernel) {
  NamedAttrList attributes(kernel->getAttrDictionary());
  for (StringRef name : {SymbolTable::getSymbolAttrName(), StringRef(codeAttributeName),
                         StringRef(opsAttributeName)})
    attributes.erase(name);
  attributes.set(host::kernelAttributeName, UnitAttr::get(kernel.getContext()));
  return attributes.getDictionary(kernel.getContext());
}

OwningOpRef<ModuleOp> isolate(func::FuncOp kernel) {
  OwningOpRef<ModuleOp> module = createModuleFor(kernel->getParentOfType<ModuleOp>());
  func::FuncOp copy = kernel.clone();
  copy->setAttrs(getAttributesOfCode(kernel));
  copy.setName(getCodeName(kernel));
  module->push_back(copy);
  return module;
}

/// What only generating a kernel tells.
struct Outline {
  int64_t scratchBytes = 0;
  int64_t ops = 0;
};

Outline findOutline(func::FuncOp kernel, const std::string &key, Store &store) {
  if (std::optional<std::string> known = store.find(key)) {
    runtime::Decoder in(*known);
    return {static_cast<int64_t>(in.u64()), static_cast<int64_t>(in.u64())};
  }
  OwningOpRef<func::FuncOp> copy = kernel.clone();
  Outline outline{.scratchBytes = generateKernel(*copy)};
  copy->walk([&](Operation *) { ++outline.ops; });
  runtime::Encoder out;
  out.u64(outline.scratchBytes);
  out.u64(outline.ops);
  store.keep(key, out.bytes());
  return outline;
}

} // namespace

LogicalResult identifyKernels(ModuleOp module, Store &store) {
  Builder builder(module);
  Fingerprints fingerprints;
  llvm::StringMap<Outline> outlines;
  for (func::FuncOp kernel : module.getOps<func::FuncOp>()) {
    if (!kernel->hasAttr(host::kernelAttributeName))
      continue;
    std::string name =
        "kernel_" + llvm::toHex(fingerprintOf({fingerprints.of(getAttributesOfCode(kernel)),
                                               fingerprints.ofBody(kernel)}));
    kernel->setAttr(codeAttributeName, builder.getStringAttr(name));
    if (!outlines.contains(name))
      outlines[name] = findOutline(kernel, "outline of " + name, store);
    const Outline &outline = outlines[name];
    auto summary = host::KernelSummary::readFrom(kernel);
    summary.scratchBytes = outline.scratchBytes;
    summary.attachTo(kernel);
    kernel->setAttr(opsAttributeName, builder.getI64IntegerAttr(outline.ops));
  }
  return success();
}

StringRef getCodeName(Operation *kernel) {
  auto name = kernel->getAttrOfType<StringAttr>(codeAttributeName);
  return name ? name : SymbolTable::getSymbolName(kernel);
}

std::vector<Unit> listKernelUnits(ModuleOp module) {
  std::vector<Unit> units;
  llvm::StringSet<> names;
  for (func::FuncOp kernel : module.getOps<func::FuncOp>())
    if (kernel->hasAttr(host::kernelAttributeName) && names.insert(getCodeName(kernel)).second)
      units.push_back({.fingerprint = getCodeName(kernel).str(),
                       .ops = kernel->getAttrOfType<IntegerAttr>(opsAttributeName).getInt(),
                       .location = kernel.getLoc(),
                       .build = [kernel] { return isolate(kernel); }});
  return units;
}

} // namespace faltung::cpu
