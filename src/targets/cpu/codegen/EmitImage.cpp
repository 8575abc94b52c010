#include "targets/cpu/codegen/EmitImage.h"

#include "graph/stream/Stream.h"
#include "support/Fingerprint.h"
#include "support/Locations.h"
#include "targets/cpu/codegen/ImportStubs.h"
#include "targets/cpu/codegen/KernelCode.h"
#include "targets/cpu/codegen/LinkImage.h"
#include "targets/cpu/codegen/LowerPairProducts.h"
#include "targets/cpu/codegen/MachineCode.h"
#include "targets/cpu/codegen/ProgramSummary.h"
#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/Explain.h"
#include "targets/cpu/schedule/DescribePieces.h"
#include "targets/cpu/schedule/HostOps.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The host functions, apart from their tables, which are all that most sizes of a model differ in.
struct HostParts {
  OwningOpRef<ModuleOp> code, data;
};

/// Leaves only the kernels in `module`.
HostParts takeHostParts(ModuleOp module) {
  HostParts parts{createModuleFor(module), createModuleFor(module)};
  auto builder = OpBuilder::atBlockEnd(parts.code->getBody());
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    if (op.hasAttr(host::kernelAttributeName))
      continue;
    if (auto table = dyn_cast<LLVM::GlobalOp>(op))
      LLVM::GlobalOp::create(builder, op.getLoc(), LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
                             /*isConstant=*/true, LLVM::Linkage::External, table.getName(),
                             Attribute());
    auto function = dyn_cast<FunctionOpInterface>(op);
    Block *body = (function && !function.isExternal() ? parts.code : parts.data)->getBody();
    op.moveBefore(body, body->end());
  }
  return parts;
}

Unit unitOf(ModuleOp code) {
  Unit unit{.fingerprint = Fingerprints().ofBody(code), .location = code.getLoc(), .build = [code] {
              return cast<ModuleOp>(code->clone());
            }};
  code.walk([&](Operation *) { ++unit.ops; });
  return unit;
}

LogicalResult link(std::vector<std::string> objects, ModuleOp data, const CpuDescription &cpu,
                   runtime::CodeVariant &variant) {
  auto refuse = [&](llvm::Error error) -> LogicalResult {
    return emitError(data.getLoc())
           << "cannot link the model's code: " << llvm::toString(std::move(error));
  };
  llvm::Expected<ImportStubs> stubs = createImportStubs(objects, cpu);
  if (!stubs)
    return refuse(stubs.takeError());
  variant.importCount = stubs->count;
  data->setAttr(LLVM::LLVMDialect::getModuleLevelAsmAttrName(),
                Builder(data).getStrArrayAttr({stubs->assembly}));
  FailureOr<std::string> tables = CodeGenerator(cpu).compile(data);
  if (failed(tables))
    return failure();
  objects.push_back(std::move(*tables));
  llvm::Error error = linkImage(objects).moveInto(variant.image);
  return error ? refuse(std::move(error)) : success();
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

/// A model without pair products also runs where the CPU has only its level.
std::vector<std::string> listFeatures(ModuleOp kernels, const CpuDescription &cpu) {
  auto findPairs = [](OpenConvOp conv) {
    return conv.getPlan().getPlan().pairsChannels ? WalkResult::interrupt() : WalkResult::skip();
  };
  std::vector<std::string> features = cpu.features;
  if (cpu.hasQuickPairProducts && kernels.walk<WalkOrder::PreOrder>(findPairs).wasInterrupted())
    features.emplace_back(pairFeature);
  return features;
}

} // namespace

void registerCodegenDialects(DialectRegistry &registry) {
  registry.insert<cf::ControlFlowDialect, CpuDialect, host::HostDialect, tile::TileDialect,
                  ub::UBDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

FailureOr<runtime::CodeVariant> emitImage(ModuleOp module, void (*lower)(OpPassManager &),
                                          Store &store) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  FailureOr<ProgramSummary> summary = ProgramSummary::readFrom(module);
  if (failed(cpu) || failed(summary))
    return failure();
  std::vector<runtime::PlanEntry> plan = readPlan(module);
  std::vector<runtime::PreparedPiece> pieces = readPieces(module, summary->layers);
  HostParts host = takeHostParts(module);
  std::vector<Unit> units = listKernelUnits(module);
  units.push_back(unitOf(*host.code));
  FailureOr<std::vector<std::string>> objects = compileUnits(units, lower, *cpu, store);
  if (failed(objects))
    return failure();

  runtime::CodeVariant variant{.cpu = cpu->name,
                               .architecture = cpu->architecture(),
                               .features = listFeatures(module, *cpu),
                               .memory = summary->memory,
                               .argumentUses = summary->argumentUses,
                               .layers = summary->layers,
                               .plan = std::move(plan),
                               .pieces = std::move(pieces)};
  // Other code also runs in the runtimes that know only the first version.
  if (!variant.pieces.empty())
    variant.abiVersion = 3;
  else if (variant.memory.state > 0 || variant.memory.file > 0)
    variant.abiVersion = 2;
  for (auto [layer, location] : llvm::zip_equal(variant.layers, summary->layerLocations)) {
    layer.location = describeLocation(location);
    // A copy that a convolution needs has its location too.
    if (layer.flops > 0)
      layer.reasons = readReasons(location);
  }
  if (failed(link(std::move(*objects), *host.data, *cpu, variant)))
    return failure();
  return variant;
}

FailureOr<std::string> emitAssembly(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  return CodeGenerator(*cpu).compile(module, CodeFormat::Assembly);
}

} // namespace faltung::cpu
