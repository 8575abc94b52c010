#include "driver/Compilation.h"

#include "driver/DeriveStep.h"
#include "driver/Entry.h"
#include "driver/Evaluate.h"
#include "driver/Registration.h"
#include "graph/ArgumentTypes.h"
#include "graph/Expand.h"
#include "graph/Pipeline.h"
#include "graph/SpecializeShapes.h"
#include "runtime/Descriptions.h"
#include "runtime/LoadOptions.h"
#include "runtime/ProgramEncoding.h"
#include "runtime/SystemLimits.h"
#include "stablehlo/ReadModule.h"
#include "support/FatalErrors.h"
#include "support/FileKind.h"
#include "support/Invariant.h"
#include "support/RunPipeline.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

/// Holds a reader to the signature. An argument that the user has made an input loses its value.
stablehlo::Weights heldToSignature(stablehlo::Weights weights) {
  weights.load = [load = std::move(weights.load)](const runtime::Signature &signature) {
    runtime::ArgumentValues values = load(signature);
    invariant(values.size() == signature.arguments.size(),
              "weights have a place for each argument");
    for (auto [value, argument] : llvm::zip(values, signature.arguments)) {
      if (!argument.isWeight())
        value.reset();
      invariant(!value || value->type() == argument.type, "a weight has its argument's type");
    }
    return values;
  };
  return weights;
}

/// No file may be lost for want of a place of its own.
void checkNames(ArrayRef<File> files, const std::string &outputName, const Target &target) {
  invariant(!files.empty() && files.front().name == outputName,
            "a target's first file is the one that was asked for");
  std::string writes = "the target '" + target.name.str() + "' writes ";
  if (outputName == "-" && files.size() > 1)
    throw runtime::Error(writes + std::to_string(files.size()) +
                         " files, and so needs `faltung compile` with a file's name after -o");
  llvm::StringSet<> names;
  for (const File &file : files)
    if (!names.insert(file.name).second)
      throw runtime::Error(writes + "another file as " + file.name +
                           "; choose another name for the output");
}

LogicalResult runPasses(const Target &target, ModuleOp module, const Job &job) {
  return runPipeline(module, [&](OpPassManager &passes) { target.buildPipeline(passes, job); });
}

FailureOr<Code> lowerAndEmit(const Target &target, ModuleOp module, const Job &job) {
  return succeeded(runPasses(target, module, job)) ? target.emit(module, job) : FailureOr<Code>();
}

} // namespace

Compilation::Compilation(const runtime::Options &options, MessageSink warn,
                         MessageSink showProgress)
    : Compilation(chooseTarget(options), options, std::move(warn), std::move(showProgress)) {}

Compilation::Compilation(const Target &target, runtime::Options options, MessageSink warn,
                         MessageSink showProgress)
    : options(std::move(options)), target(target), warn(std::move(warn)),
      showProgress(std::move(showProgress)) {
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
    model.module.release();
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

void Compilation::read(const std::shared_ptr<const runtime::InputFile> &file) {
  if (isOnnx(file->bytes()))
    return import(onnx::ModelFile(file->bytes(), {.name = file->name()}), {});
  stablehlo::Model result{.source = file};
  run(ErrorKind::Invalid, [&] {
    result.module = stablehlo::readModule(file->bytes(), file->name(), context());
    return success(static_cast<bool>(result.module));
  });
  file->requireUnchanged();
  adopt(std::move(result));
}

void Compilation::import(const onnx::ModelFile &file, const onnx::InputShapes &shapes) {
  FailureOr<stablehlo::Model> result;
  run(ErrorKind::Invalid, [&] { return LogicalResult(result = file.import(shapes, context())); });
  adopt(std::move(*result));
}

void Compilation::adopt(stablehlo::Model adopted) {
  model = std::move(adopted);
  if (!model.source)
    model.source = runtime::InputFile::fromBytes("model", print());
  run(ErrorKind::Invalid,
      [&] { return graph::populateArgumentTypes(module(), options.text(argumentTypesOption)); });
}

std::string Compilation::print(OpPrintingFlags flags) {
  std::string text;
  run(ErrorKind::Internal, [&] {
    llvm::raw_string_ostream stream(text);
    module().print(stream, flags.enableDebugInfo().assumeVerified());
    return success();
  });
  return text;
}

void Compilation::selectEntry(const std::string &name) {
  run(ErrorKind::Invalid, [&] {
    FailureOr<func::FuncOp> entry =
        findEntry(module(), name.empty() ? options.text(entryOption) : name);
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
    if (failed(result) && succeeded(runPipeline(module(), graph::buildSpecializationPipeline)) &&
        succeeded(runPipeline(module(), graph::buildSimplificationPipeline)))
      (void)target.checkSupport(module(), {});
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
  setArgumentTypes(types);
}

void Compilation::setArgumentTypes(ArrayRef<std::optional<runtime::ArgumentType>> types) {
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
  progress("simplifying the graph");
  run(ErrorKind::Invalid,
      [&] { return runPipeline(module(), graph::buildSpecializationPipeline); });
  runtime::Signature result = signature();
  run(ErrorKind::Invalid, [&] {
    return success(succeeded(runPipeline(module(), graph::buildSimplificationPipeline)) &&
                   succeeded(target.checkSupport(module(), result)));
  });
  if (asksForStream(options)) {
    StreamRequest request(options, result);
    run(ErrorKind::Limit, [&] {
      return deriveStep(module().lookupSymbol<func::FuncOp>(entryName), request, result);
    });
  }
  return result;
}

FailureOr<Code> Compilation::generateCode(ModuleOp module, const Job &job) {
  if (!limit)
    return lowerAndEmit(target, module, job);

  // Only the module that is chosen gets tuned. Others may be far too large to run.
  bool tunes = target.tuning && options.flag(*target.tuning);
  Job untuned = job;
  if (tunes)
    untuned.options.reset(*target.tuning);
  DenseMap<ModuleOp, OwningOpRef<ModuleOp>> originals;
  OwningOpRef<ModuleOp> chosen;

  Job measured{.options = options, .signature = job.signature};
  FailureOr<Code> code;
  auto lower = [&](ModuleOp copy) -> FailureOr<Footprint> {
    if (tunes)
      originals[copy] = copy.clone();
    if (failed(runPasses(target, copy, untuned)))
      return failure();
    return target.measure(copy, measured);
  };
  auto finish = [&](ModuleOp lowered, const Footprint &footprint) -> FailureOr<int64_t> {
    chosen = std::move(originals[lowered]);
    if (code = target.emit(lowered, job); failed(code))
      return failure();
    return target.peakOf ? target.peakOf(*code, measured) : footprint.peak;
  };
  FailureOr<Fit> found =
      fitMemory(module.lookupSymbol<func::FuncOp>(entryName),
                {target.backEnd, lower, finish, /*mayLoop=*/!job.signature.stream}, *limit);
  if (failed(found))
    return failure();
  fit.isWhole &= found->isWhole;
  if (found->shortfall &&
      (!fit.shortfall || found->shortfall->neededBytes > fit.shortfall->neededBytes))
    fit.shortfall = found->shortfall;
  if (tunes && found->shortfall && warn)
    warn("warning: nothing is tuned, since the model does not fit the memory limit");
  if (tunes && !found->shortfall && failed(tune(*chosen, job, *code)))
    return failure();
  return code;
}

LogicalResult Compilation::tune(ModuleOp module, const Job &job, Code &code) {
  progress("timing plans");
  for (bool keepsSizes : {false, true}) {
    OwningOpRef<ModuleOp> copy = module.clone();
    if (keepsSizes)
      (*copy)->setAttr(keepsSizesAttributeName, UnitAttr::get(&context()));
    FailureOr<Code> tuned = lowerAndEmit(target, *copy, job);
    if (failed(tuned))
      return failure();
    if (target.peakOf(*tuned, {.options = options, .signature = job.signature}) <= limit->bytes) {
      code = std::move(*tuned);
      return success();
    }
    // The code now depends on the limit, and must not be cached as that of the whole model.
    fit.isWhole &= !limit->isGiven;
  }
  if (warn)
    warn("warning: nothing is tuned, since the faster plans do not fit the memory limit");
  return success();
}

Compiled Compilation::generate(Job job) {
  job.signature = simplify();
  Compiled compiled{.signature = job.signature};
  std::vector<std::string> machines =
      target.machines ? options.list(*target.machines) : std::vector{target.name.str()};
  for (const std::string &machine : machines) {
    progress("generating code for " + machine);
    if (target.machines) {
      job.options.reset(*target.machines);
      job.options.set(*target.machines, machine);
    }
    run(ErrorKind::Internal, [&] {
      OwningOpRef<ModuleOp> copy =
          &machine == &machines.back() ? model.module.release() : module().clone();
      FailureOr<Code> code = generateCode(*copy, job);
      if (succeeded(code))
        compiled.codes.push_back(std::move(*code));
      return LogicalResult(code);
    });
  }
  return compiled;
}

int64_t Compilation::peakOf(const Compiled &compiled) const {
  Job job{.options = options, .signature = compiled.signature};
  int64_t peak = 0;
  for (const Code &code : compiled.codes)
    peak = std::max(peak, target.peakOf(code, job));
  return peak;
}

Compiled Compilation::findOrGenerate() {
  // The signature holds all that was changed since the source was read. Locations may name the
  // file.
  std::string key =
      CompileCache::keyOf({model.source->bytes(), model.source->name(),
                           runtime::encodeSignature(signature()), options.cacheKey()});
  // Or the code would be cached under another model's bytes.
  model.source->requireUnchanged();
  std::optional<CompileCache> cache;
  if (!options.flag(noCacheOption))
    cache.emplace(warn);
  // The code of the whole model serves every limit that it fits. Any other depends on the limit,
  // and through their scratch memory on the threads.
  if (std::optional<Compiled> found = cache ? cache->findProgram(key) : std::nullopt)
    if (!limit || peakOf(*found) <= limit->bytes)
      return std::move(*found);
  std::string fittedKey;
  if (limit) {
    int threads = runtime::threadCountOf(runtime::loadOptionsOf(options));
    fittedKey = CompileCache::keyOf(
        {key, llvm::formatv("{0} {1} {2}", limit->bytes, limit->isGiven, threads).str()});
    if (std::optional<Compiled> found = cache ? cache->findProgram(fittedKey) : std::nullopt) {
      fit.isWhole = false;
      return std::move(*found);
    }
  }
  // The target sees only what the key covers, so that its code cannot go stale.
  Job job{.options = options, .source = model.source, .store = cache ? &*cache : &Store::none()};
  for (const runtime::Option *option : options.known())
    if (!option->changesCode)
      job.options.reset(*option);
  Compiled compiled = generate(std::move(job));
  if (cache && (fit.isWhole || !fit.shortfall))
    cache->keepProgram(fit.isWhole ? key : fittedKey, compiled);
  return compiled;
}

void Compilation::reportFit(const Compiled &compiled, Purpose purpose) const {
  if (fit.shortfall) {
    std::string text = describeShortfall(*fit.shortfall, *limit);
    // The room that a machine's limit leaves is no reason to refuse.
    if (limit->isGiven
            ? purpose != Purpose::Inspecting
            : purpose == Purpose::Running && peakOf(compiled) > runtime::usableMemoryBytes())
      throw runtime::Error(text, ErrorKind::OutOfMemory);
    if (warn)
      warn("warning: " + text);
  } else if (!fit.isWhole && !limit->isGiven && warn) {
    warn("note: the model is streamed, since it would not fit the " +
         runtime::describeBytes(limit->bytes) + " that this machine or its cgroup has left; " +
         options.spell(runtime::memoryLimitOption) + " sets another limit");
  }
}

Output Compilation::compile(const std::string &outputName, Purpose purpose) {
  if (target.measure && (target.makesArtifact || options.isGiven(runtime::memoryLimitOption)))
    limit = MemoryLimit::of(options);
  for (auto [option, applies] : {std::pair(&runtime::threadsOption, target.makesArtifact),
                                 std::pair(&runtime::memoryLimitOption, limit.has_value())})
    if (!applies && options.isGiven(*option) && warn)
      warn("note: " + options.spell(*option) +
           " is ignored, since Faltung's runtime does not run " + "what the target '" +
           target.name.str() + "' writes");
  Job job{.options = options,
          .weights = heldToSignature(model.weights),
          .source = model.source,
          .outputName = outputName,
          .evaluate = std::bind_front(evaluate, options)};
  Compiled compiled = target.isCached ? findOrGenerate() : generate(job);
  reportFit(compiled, purpose);
  job.signature = std::move(compiled.signature);
  Output output;
  for (const Code &code : compiled.codes)
    llvm::append_range(output.summary, code.summary);
  output.files = target.package(std::move(compiled.codes), job);
  checkNames(output.files, outputName, target);
  return output;
}

void Compilation::progress(const std::string &stage) const {
  if (showProgress)
    showProgress(stage);
}

} // namespace faltung
