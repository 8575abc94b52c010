#pragma once

#include "graph/stream/Stream.h"
#include "runtime/Artifact.h"
#include "runtime/Options.h"
#include "stablehlo/Model.h"
#include "support/Store.h"
#include "targets/Footprint.h"

#include "mlir/Pass/PassManager.h"

#include <span>
#include <variant>

namespace faltung {

/// For every target, though some have only one way to take a sum.
inline constexpr runtime::Option mathOption = {
    .name = "math", .help = "strict forbids Winograd and Strassen", .choices = [] {
      return std::vector<std::string>{"fast", "strict"};
    }};

/// What a target knows of the compilation that it serves.
struct Job {
  runtime::Options options;
  /// The entry's, before any type was lowered.
  runtime::Signature signature;
  stablehlo::Weights weights;
  std::shared_ptr<const runtime::InputFile> source;
  /// The name of the file that the user has asked for, or "-" for a stream of bytes.
  std::string outputName;
  /// Where a cached target may keep parts of its work, for other models and processes.
  Store *store = &Store::none();
  /// Runs a module's text on this machine, for a target that is not cached and that works on the
  /// weights ahead. It must not be called before `package`, and may outlive the compilation.
  std::function<std::vector<runtime::Tensor>(const std::string &, std::span<const runtime::Tensor>)>
      evaluate;
};

struct File {
  using Sink = std::function<void(std::string_view)>;
  /// Hands over the bytes piece by piece, since they may hold weights.
  using Writer = std::function<void(const Sink &)>;

  std::string name;
  /// A compiled model stays data, so that it can run without being written.
  std::variant<Writer, runtime::Artifact> content;
};

/// What a target makes of one lowered module.
struct Code {
  std::string bytes;
  /// Lines for the user about it. The cache does not keep them.
  std::vector<std::string> summary;
  /// For a target that is not cached, and whose files need more of the module than bytes can hold.
  std::vector<File> files = {};
};

/// A pipeline of `faltung-opt` that starts from a model as it was read.
struct NamedPipeline {
  llvm::StringLiteral flag;
  llvm::StringLiteral summary;
  /// What follows the graph passes and the support check.
  void (*build)(mlir::OpPassManager &, const runtime::Options &);
};

/// Turns a model into named files. The driver runs the graph passes, and then the steps below
/// in their order. Steps report errors and notes as diagnostics; `package` throws runtime::Error.
struct Target {
  llvm::StringLiteral name;
  /// Its own options, which are refused with any other target.
  llvm::ArrayRef<const runtime::Option *> options;
  /// The one of those, if any, that lists machines. `buildPipeline` and `emit` run once for each,
  /// with the option set to it alone.
  const runtime::Option *machines = nullptr;
  /// The flag among those, if any, with which `buildPipeline` times parts of the model. It needs
  /// the default machine, and is only set for a module that is known to fit the memory limit.
  const runtime::Option *tuning = nullptr;

  void (*registerDialects)(mlir::DialectRegistry &);
  /// Gives each of its passes a flag in `faltung-opt`.
  void (*registerPasses)();
  llvm::ArrayRef<NamedPipeline> namedPipelines;

  /// Reports all that the target lacks for a simplified module, at once. The signature is empty
  /// where none has been read.
  mlir::LogicalResult (*checkSupport)(mlir::ModuleOp, const runtime::Signature &);

  /// Its failure is a bug, except in a step that may refuse (support/TransformPass.h).
  void (*buildPipeline)(mlir::OpPassManager &, const Job &);

  /// Reads what a lowered module needs, and reports nothing. If that is over the memory limit, the
  /// driver streams a copy of the simplified module for `backEnd` and lowers again, a few times. So
  /// slow work that changes no size belongs in `emit`. A target without this takes no limit.
  Footprint (*measure)(mlir::ModuleOp, const Job &) = nullptr;
  graph::BackEnd backEnd = {};

  /// Uses up the lowered module.
  mlir::FailureOr<Code> (*emit)(mlir::ModuleOp, const Job &);
  /// The exact peak of emitted code. A target needs this if it measures and is cached. It and
  /// `measure` see all options.
  int64_t (*peakOf)(const Code &, const Job &) = nullptr;
  /// Whether the code is kept in the compile cache. `buildPipeline` and `emit` then see no weights,
  /// no output name and no option that is not in the key. What they tell the user is not told
  /// again.
  bool isCached = false;

  /// Joins the code for each machine with the weights. The first file has the job's output name,
  /// and others go beside it.
  std::vector<File> (*package)(std::vector<Code>, const Job &);
  /// Whether that file is a compiled model, for the runtime.
  bool makesArtifact = false;
  /// Whether the weights' values are in its files. Otherwise what it writes takes them as
  /// arguments.
  bool holdsWeights = false;
};

} // namespace faltung
