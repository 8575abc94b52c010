#include "driver/Pipelines.h"

#include "driver/CompileOptions.h"
#include "driver/Entry.h"
#include "driver/Targets.h"
#include "graph/ArgumentTypes.h"
#include "graph/Pipeline.h"
#include "support/TransformPass.h"

#include "mlir/Pass/PassOptions.h"
#include "mlir/Pass/PassRegistry.h"

#include <deque>

using namespace mlir;
using faltung::runtime::Options;

namespace faltung {
namespace {

void add(OpPassManager &passes, llvm::StringLiteral flag, Transform transform) {
  passes.addPass(createTransformPass(flag, "", std::move(transform)));
}

/// The compiler's options in MLIR's syntax, which has braces around a value with spaces.
struct Flags : PassPipelineOptions<Flags> {
  Flags() {
    for (const runtime::Option *option : values.known())
      if (option != &targetOption)
        texts.emplace_back(*this, option->name, llvm::cl::desc(option->help));
  }

  LogicalResult parse(StringRef text, function_ref<LogicalResult(const Twine &)> fail) try {
    if (failed(parseFromString(text)))
      return failure();
    for (const Option<std::string> &given : texts)
      if (given.hasValue())
        values.set(values.find(given.ArgStr), given.getValue());
    return success();
  } catch (const runtime::UsageError &error) {
    return fail(error.what());
  }

  Options values = defaultOptions();
  std::deque<Option<std::string>> texts;
};

/// Registers the graph passes, from a model as it was read, followed by what `buildRest` adds.
void registerPipeline(StringRef flag, StringRef summary,
                      std::function<void(OpPassManager &, const Options &)> buildRest) {
  auto build = [buildRest = std::move(buildRest)](OpPassManager &passes, StringRef text,
                                                  function_ref<LogicalResult(const Twine &)> fail) {
    Flags flags;
    if (failed(flags.parse(text, fail)))
      return failure();
    add(passes, "populate-argument-types",
        [spec = flags.values.text(argumentTypesOption)](ModuleOp module) {
          return graph::populateArgumentTypes(module, spec);
        });
    add(passes, "select-entry", [entry = flags.values.text(entryOption)](ModuleOp module) {
      return selectEntry(module, entry);
    });
    graph::buildSpecializationPipeline(passes);
    graph::buildSimplificationPipeline(passes);
    buildRest(passes, flags.values);
    return success();
  };
  registerPassPipeline(flag, summary, build, [](auto describe) { describe(Flags()); });
}

} // namespace

void registerPipelines() {
  registerPipeline("graph-pipeline", "Takes a model to simplified StableHLO",
                   [](OpPassManager &, const Options &) {});
  for (const Target *target : targets())
    for (const NamedPipeline &pipeline : target->namedPipelines)
      registerPipeline(pipeline.flag, pipeline.summary,
                       [target, &pipeline](OpPassManager &passes, const Options &options) {
                         add(passes, "check-support", [target](ModuleOp module) {
                           return target->checkSupport(module, {});
                         });
                         pipeline.build(passes, options);
                       });
}

} // namespace faltung
