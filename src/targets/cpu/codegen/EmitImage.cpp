#include "targets/cpu/codegen/EmitImage.h"

#include "graph/stream/Stream.h"
#include "targets/cpu/codegen/ImportStubs.h"
#include "targets/cpu/codegen/LinkImage.h"
#include "targets/cpu/codegen/MachineCode.h"
#include "targets/cpu/codegen/ProgramSummary.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/schedule/HostOps.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

llvm::Error link(std::vector<std::string> objects, const CpuDescription &cpu,
                 runtime::CodeVariant &variant) {
  llvm::Expected<ImportStubs> stubs = createImportStubs(objects, cpu);
  if (!stubs)
    return stubs.takeError();
  variant.importCount = stubs->count;
  objects.push_back(std::move(stubs->object));
  return linkImage(objects).moveInto(variant.image);
}

std::vector<runtime::PlanEntry> readPlan(ModuleOp module) {
  std::vector<runtime::PlanEntry> plan;
  auto entries = module->getAttrOfType<ArrayAttr>(graph::planAttributeName);
  if (!entries)
    return plan;
  for (auto fields : entries.getAsRange<DictionaryAttr>()) {
    runtime::PlanEntry &entry = plan.emplace_back();
    for (NamedAttribute field : fields) {
      if (auto text = dyn_cast<StringAttr>(field.getValue()))
        entry.texts[field.getName().str()] = text.str();
      else
        entry.numbers[field.getName().str()] = cast<IntegerAttr>(field.getValue()).getInt();
    }
  }
  return plan;
}

} // namespace

void registerCodegenDialects(DialectRegistry &registry) {
  registry.insert<cf::ControlFlowDialect, CpuDialect, host::HostDialect, tile::TileDialect,
                  ub::UBDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

FailureOr<runtime::CodeVariant> emitImage(ModuleOp module,
                                          function_ref<std::string(Location)> describeLocation) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  FailureOr<ProgramSummary> summary = ProgramSummary::readFrom(module);
  if (failed(cpu) || failed(summary))
    return failure();
  std::vector<runtime::PlanEntry> plan = readPlan(module);
  FailureOr<std::vector<std::string>> objects = compileModule(module, *cpu, CodeFormat::Object);
  if (failed(objects))
    return failure();

  runtime::CodeVariant variant{.cpu = cpu->name,
                               .architecture = cpu->architecture(),
                               .features = cpu->features,
                               .memory = summary->memory,
                               .argumentUses = summary->argumentUses,
                               .layers = summary->layers,
                               .plan = std::move(plan)};
  // Other code also runs in the runtimes that know only the first version.
  if (variant.memory.state > 0 || variant.memory.file > 0)
    variant.abiVersion = 2;
  for (auto [layer, location] : llvm::zip_equal(variant.layers, summary->layerLocations))
    layer.location = describeLocation(location);
  if (llvm::Error error = link(std::move(*objects), *cpu, variant))
    return emitError(module.getLoc())
           << "cannot link the model's code: " << llvm::toString(std::move(error));
  return variant;
}

FailureOr<std::string> emitAssembly(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  FailureOr<std::vector<std::string>> parts = compileModule(module, *cpu, CodeFormat::Assembly);
  if (failed(parts))
    return failure();
  return llvm::join(*parts, "\n");
}

} // namespace faltung::cpu
