#include "targets/cpu/codegen/KernelCode.h"

#include "runtime/Encoding.h"
#include "support/Fingerprint.h"
#include "targets/cpu/schedule/GenerateKernels.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// On an identified kernel: the name of its code, and how many ops that is generated as.
constexpr StringLiteral codeAttributeName = "host.code", opsAttributeName = "host.ops";

bool hasSummary(func::FuncOp kernel) {
  return kernel->hasAttrOfType<DictionaryAttr>(host::kernelAttributeName);
}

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
  host::KernelSummary summary;
  int64_t ops = 0;

  static Outline decode(std::string_view bytes) {
    runtime::Decoder in(bytes);
    auto number = [&] { return static_cast<int64_t>(in.u64()); };
    return {{number(), number(), number(), std::string(in.string()), std::string(in.string())},
            number()};
  }

  std::string encode() const {
    runtime::Encoder out;
    for (int64_t number : {summary.tasks, summary.scratchBytes, summary.flops})
      out.u64(number);
    out.string(summary.name);
    out.string(summary.algorithm);
    out.u64(ops);
    return out.bytes();
  }
};

FailureOr<Outline> findOutline(func::FuncOp kernel, const std::string &key, Store &store) {
  if (std::optional<std::string> known = store.find(key))
    return Outline::decode(*known);
  OwningOpRef<ModuleOp> module = isolate(kernel);
  if (failed(generateKernels(*module)))
    return failure();
  auto generated = cast<func::FuncOp>(module->getBody()->front());
  Outline outline;
  if (hasSummary(generated))
    outline.summary = host::KernelSummary::readFrom(generated);
  generated->walk([&](Operation *) { ++outline.ops; });
  store.keep(key, outline.encode());
  return outline;
}

} // namespace

LogicalResult identifyKernels(ModuleOp module, Store &store) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  std::string keyStart = "outline for " + cpu->fingerprint() + " of ";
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
    if (!outlines.contains(name)) {
      FailureOr<Outline> found = findOutline(kernel, keyStart + name, store);
      if (failed(found))
        return failure();
      outlines[name] = std::move(*found);
    }
    const Outline &outline = outlines[name];
    host::KernelSummary summary =
        hasSummary(kernel) ? host::KernelSummary::readFrom(kernel) : outline.summary;
    summary.scratchBytes = outline.summary.scratchBytes;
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
