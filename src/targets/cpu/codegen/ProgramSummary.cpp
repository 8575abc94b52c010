#include "targets/cpu/codegen/ProgramSummary.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr StringLiteral attributeName = "host.summary";

int64_t getNumber(DictionaryAttr fields, StringRef name) {
  return fields.getAs<IntegerAttr>(name).getInt();
}

} // namespace

FailureOr<ProgramSummary> ProgramSummary::readFrom(ModuleOp module) {
  auto fields = module->getAttrOfType<DictionaryAttr>(attributeName);
  if (!fields)
    return emitError(module.getLoc()) << "the module has not been through the CPU pipeline";
  ProgramSummary summary;
  summary.memory = {.prepared = getNumber(fields, "prepared"),
                    .prepareArena = getNumber(fields, "prepare_arena"),
                    .arena = getNumber(fields, "arena"),
                    .scratch = getNumber(fields, "scratch"),
                    .state = getNumber(fields, "state"),
                    .file = getNumber(fields, "file")};
  for (auto [prepare, run] :
       llvm::zip_equal(fields.getAs<DenseBoolArrayAttr>("prepare_reads").asArrayRef(),
                       fields.getAs<DenseBoolArrayAttr>("run_reads").asArrayRef()))
    summary.argumentUses.push_back({prepare, run});
  for (auto layer : fields.getAs<ArrayAttr>("layers").getAsRange<DictionaryAttr>()) {
    summary.layers.push_back({.name = layer.getAs<StringAttr>("name").str(),
                              .algorithm = layer.getAs<StringAttr>("algorithm").str(),
                              .flops = getNumber(layer, "flops"),
                              .inPrepare = layer.getAs<BoolAttr>("in_prepare").getValue(),
                              .dispatches = getNumber(layer, "times"),
                              .usesFile = layer.getAs<BoolAttr>("uses_file").getValue(),
                              .tasks = getNumber(layer, "tasks")});
    summary.layerLocations.emplace_back(layer.getAs<LocationAttr>("location"));
  }
  return summary;
}

void ProgramSummary::attachTo(ModuleOp module) const {
  Builder builder(module);
  SmallVector<bool> prepareReads, runReads;
  for (runtime::ArgumentUse use : argumentUses) {
    prepareReads.push_back(use.prepare);
    runReads.push_back(use.run);
  }
  SmallVector<Attribute> described;
  for (auto [layer, location] : llvm::zip_equal(layers, layerLocations))
    described.push_back(
        builder.getDictionaryAttr({{"name", builder.getStringAttr(layer.name)},
                                   {"algorithm", builder.getStringAttr(layer.algorithm)},
                                   {"flops", builder.getI64IntegerAttr(layer.flops)},
                                   {"in_prepare", builder.getBoolAttr(layer.inPrepare)},
                                   {"times", builder.getI64IntegerAttr(layer.dispatches)},
                                   {"uses_file", builder.getBoolAttr(layer.usesFile)},
                                   {"tasks", builder.getI64IntegerAttr(layer.tasks)},
                                   {"location", LocationAttr(location)}}));
  module->setAttr(
      attributeName,
      builder.getDictionaryAttr({{"prepared", builder.getI64IntegerAttr(memory.prepared)},
                                 {"prepare_arena", builder.getI64IntegerAttr(memory.prepareArena)},
                                 {"arena", builder.getI64IntegerAttr(memory.arena)},
                                 {"scratch", builder.getI64IntegerAttr(memory.scratch)},
                                 {"state", builder.getI64IntegerAttr(memory.state)},
                                 {"file", builder.getI64IntegerAttr(memory.file)},
                                 {"prepare_reads", builder.getDenseBoolArrayAttr(prepareReads)},
                                 {"run_reads", builder.getDenseBoolArrayAttr(runReads)},
                                 {"layers", builder.getArrayAttr(described)}}));
}

} // namespace faltung::cpu
