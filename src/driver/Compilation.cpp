#include "driver/Compilation.h"

#include "driver/CompileCache.h"
#include "driver/Entry.h"
#include "driver/Locations.h"
#include "driver/Pipelines.h"
#include "driver/Registration.h"
#include "faltung/runtime.h"
#include "graph/ArgumentTypes.h"
#include "graph/Expand.h"
#include "graph/SpecializeShapes.h"
#include "runtime/CpuFeatures.h"
#include "runtime/Descriptions.h"
#include "runtime/ProgramEncoding.h"
#include "stablehlo/ReadModule.h"
#include "support/FatalErrors.h"
#include "support/RunPipeline.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

FailureOr<runtime::CodeVariant> generateVariant(ModuleOp module, StringRef cpuName, bool fastMath) {
  if (failed(cpu::setTargetCpu(module, cpuName)) ||
      failed(runPipeline(
          module, [&](OpPassManager &passes) { cpu::buildCpuPipeline(passes, {fastMath}); })))
    return failure();
  FailureOr<runtime::CodeVariant> variant = cpu::emitImage(module, describeLocation);
  if (succeeded(variant))
    std::erase_if(variant->features, [&](const std::string &feature) {
      return !runtime::isKnownFeature(variant->architecture, feature);
    });
  return variant;
}

cpu::CpuDescription describeCpu(const std::string &name) {
  std::optional<cpu::CpuDescription> description = cpu::findCpu(name);
  if (!description)
    throw runtime::Error("the CPU '" + runtime::printable(name) + "' is unknown; choose among " +
                         llvm::join(cpu::getCpuNames(), ", "));
  return *description;
}

} // namespace

Compilation::Compilation(MessageSink warn) : warn(std::move(warn)) {
  DialectRegistry registry;
  registerDialects(registry);
  // A pool of threads would outlive neither a fork nor a fatal error.
  ownContext = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  ownContext->printOpOnDiagnostic(false);
}

Compilation::~Compilation() = default;

void Compilation::run(ErrorKind kind, function_ref<LogicalResult()> step) {
  if (!ownContext)
    throw runtime::Error("the compilation has already failed", ErrorKind::Internal);
  auto abandon = [&] {
    ownModule.release();
    [[maybe_unused]] MLIRContext *leaked = ownContext.release();
  };
  std::optional<std::string> fatalError;
  try {
    fatalError = catchFatalError([&] { runWithDiagnostics(*ownContext, warn, kind, step); });
  } catch (const std::bad_alloc &) {
    abandon();
    throw runtime::Error("out of memory while compiling", ErrorKind::OutOfMemory);
  }
  if (fatalError) {
    abandon();
    throw DiagnosticError(describeCompilerBug("error: " + runtime::printable(*fatalError, 1500)),
                          ErrorKind::Internal);
  }
}

void Compilation::read(std::shared_ptr<const runtime::InputFile> file) {
  source = std::move(file);
  run(ErrorKind::Invalid, [&] {
    ownModule = stablehlo::readModule(source->bytes(), source->name(), context());
    return success(static_cast<bool>(ownModule));
  });
  source->requireUnchanged();
}

void Compilation::adopt(OwningOpRef<ModuleOp> module) {
  ownModule = std::move(module);
  std::string text;
  run(ErrorKind::Internal, [&] {
    llvm::raw_string_ostream stream(text);
    ownModule->print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
    return success();
  });
  source = runtime::InputFile::fromBytes("<built>", std::move(text));
}

void Compilation::setArgumentTypes(const std::string &spec) {
  run(ErrorKind::Invalid, [&] { return graph::populateArgumentTypes(module(), spec); });
}

void Compilation::selectEntry(const std::string &name) {
  run(ErrorKind::Invalid, [&] {
    FailureOr<func::FuncOp> entry = findEntry(module(), name);
    if (failed(entry) || failed(faltung::selectEntry(module(), entry->getName())))
      return failure();
    entryName = entry->getName();
    bool hasTuples = llvm::any_of(entry->getArgumentTypes(), llvm::IsaPred<TupleType>) ||
                     llvm::any_of(entry->getResultTypes(), llvm::IsaPred<TupleType>);
    return hasTuples ? graph::flattenTuples(module()) : success();
  });
}

runtime::Signature Compilation::signature() {
  FailureOr<runtime::Signature> result;
  run(ErrorKind::Invalid, [&] {
    result = readSignature(module().lookupSymbol<func::FuncOp>(entryName));
    // The model is refused, so its other faults are reported in the same go.
    if (failed(result) && succeeded(runPipeline(module(), buildSpecializationPipeline)) &&
        succeeded(runPipeline(module(), buildSimplificationPipeline)))
      (void)cpu::checkSupport(module());
    return LogicalResult(result);
  });
  return std::move(*result);
}

void Compilation::markAsParameters(ArrayRef<size_t> arguments) {
  runtime::Signature current = signature();
  SmallVector<std::optional<runtime::ArgumentType>> types(current.arguments.size());
  for (size_t index : arguments)
    if (!current.arguments.at(index).isWeight())
      types[index] = runtime::ArgumentType::Parameter;
  run(ErrorKind::Invalid, [&] {
    graph::setArgumentTypes(module().lookupSymbol<func::FuncOp>(entryName), types);
    return success();
  });
}

void Compilation::setArgumentShape(size_t argument, const std::vector<int64_t> &shape) {
  runtime::Signature current = signature();
  run(ErrorKind::Invalid, [&] {
    auto entry = module().lookupSymbol<func::FuncOp>(entryName);
    if (succeeded(graph::setArgumentShape(entry, argument, shape)))
      return success();
    runtime::TensorType given{current.arguments.at(argument).type.element, shape};
    return LogicalResult(emitError(UnknownLoc::get(&context()))
                         << runtime::describeArgument(current, argument) << " is "
                         << current.arguments[argument].type.str() << ", and cannot be "
                         << given.str());
  });
}

runtime::Signature Compilation::simplify() {
  run(ErrorKind::Invalid, [&] { return runPipeline(module(), buildSpecializationPipeline); });
  runtime::Signature result = signature();
  run(ErrorKind::Invalid, [&] { return runPipeline(module(), buildSimplificationPipeline); });
  return result;
}

std::string Compilation::cacheKey(const CompileOptions &options) {
  // The signature holds all that was changed since the source was read.
  std::string entry = runtime::encodeSignature(signature()), cpus;
  for (const std::string &name : options.cpus)
    cpus += describeCpu(name).fingerprint() + "\n";
  // Layers' locations may name the file.
  return CompileCache::keyOf(
      {source->bytes(), source->name(), entry, cpus, options.fastMath ? "fast" : "strict"});
}

runtime::Program Compilation::generateProgram(const CompileOptions &options) {
  auto progress = [&](const std::string &stage) {
    if (options.onProgress)
      options.onProgress(stage);
  };
  progress("simplifying the graph");
  runtime::Program program{simplify(), {}};
  run(ErrorKind::Invalid, [&] { return cpu::checkSupport(module()); });
  for (const std::string &name : options.cpus) {
    progress("generating code for " + name);
    run(ErrorKind::Internal, [&] {
      OwningOpRef<ModuleOp> copy = &name == &options.cpus.back()
                                       ? std::move(ownModule)
                                       : OwningOpRef<ModuleOp>(module().clone());
      FailureOr<runtime::CodeVariant> variant = generateVariant(*copy, name, options.fastMath);
      if (failed(variant))
        return failure();
      if (variant->argumentUses.size() != program.signature.arguments.size())
        return LogicalResult(emitError(UnknownLoc::get(&context()),
                                       "the code and the signature differ in their arguments"));
      program.variants.push_back(std::move(*variant));
      return success();
    });
  }
  return program;
}

runtime::Artifact Compilation::compile(const CompileOptions &options) {
  if (options.cpus.empty())
    throw runtime::Error("there is no CPU to compile for");
  std::string key = cacheKey(options);
  // Or the code would be cached under another model's bytes.
  source->requireUnchanged();
  std::optional<CompileCache> cache =
      options.useCache ? CompileCache::fromEnvironment(warn) : std::nullopt;
  std::optional<runtime::Program> program = cache ? cache->find(key, warn) : std::nullopt;
  if (!program) {
    program = generateProgram(options);
    if (cache)
      cache->store(key, *program, warn);
  }
  size_t argumentCount = program->signature.arguments.size();
  return {std::move(*program),
          runtime::ArgumentValues(argumentCount),
          {source, source->bytes(), options.fastMath ? "fast" : "strict", faltung_version()}};
}

} // namespace faltung
