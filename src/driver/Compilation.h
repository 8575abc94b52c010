#pragma once

#include "driver/CompileCache.h"
#include "driver/CompileOptions.h"
#include "driver/Diagnostics.h"

namespace faltung {

struct Output {
  /// The first has the name that was asked for. driver/WriteFile.h gives their bytes.
  std::vector<File> files;
  /// Finished lines for the user, without a newline.
  std::vector<std::string> summary;
};

/// Takes one model to the files of the target that its options name. The order of calls is `read`
/// or `adopt`, then `selectEntry`, any that adjust the signature or the weights, and `compile`.
///
/// Every step throws runtime::Error: of the kind Invalid if the model or an option is at fault, and
/// Internal if the compiler is. Separate compilations may run on separate threads.
class Compilation {
public:
  /// `showProgress` is told what the compiler is starting on, such as "simplifying the graph".
  explicit Compilation(const runtime::Options &options = defaultOptions(), MessageSink warn = {},
                       MessageSink showProgress = {});
  /// For a target that need not be in the list.
  Compilation(const Target &target, runtime::Options options, MessageSink warn = {},
              MessageSink showProgress = {});
  ~Compilation();

  mlir::MLIRContext &context() { return *ownContext; }
  mlir::ModuleOp module() { return *model.module; }
  /// At first, those that the model has brought.
  stablehlo::Weights &weights() { return model.weights; }

  /// Reads StableHLO in any of its forms, and adopts it.
  void read(const std::shared_ptr<const runtime::InputFile> &file);
  /// Takes a model that a reader has built in `context()`, and applies the argument types of the
  /// options.
  void adopt(stablehlo::Model adopted);

  /// Takes the entry of the options, and flattens the tuples in its signature.
  void selectEntry();

  /// The entry's signature as it is now. A dynamic extent is negative.
  runtime::Signature signature();
  /// Makes parameters of those arguments that are not weights yet.
  void markAsParameters(llvm::ArrayRef<size_t> arguments);
  /// Gives a dynamic argument its shape.
  void setArgumentShape(size_t argument, const std::vector<int64_t> &shape);

  /// Generates code, or finds it in the cache, and joins it with the weights. The module is used
  /// up. The name "-" stands for a stream of bytes, for which several files are an error.
  Output compile(const std::string &outputName = "-");

  /// The module's text, with locations.
  std::string print(mlir::OpPrintingFlags flags = {});
  /// Runs any other step on the module, with its diagnostics and fatal errors taken care of. `kind`
  /// says whose fault a failure is.
  void run(runtime::ErrorKind kind, llvm::function_ref<mlir::LogicalResult()> step);

private:
  Compiled findOrGenerate();
  Compiled generate(Job job);
  /// Runs the graph passes and the support check. Gives the signature before any type was lowered.
  runtime::Signature simplify();
  void progress(const std::string &stage) const;

  runtime::Options options;
  const Target &target;
  MessageSink warn;
  MessageSink showProgress;
  std::unique_ptr<mlir::MLIRContext> ownContext;
  stablehlo::Model model;
  std::string entryName;
};

} // namespace faltung
