#pragma once

#include "driver/CompileCache.h"
#include "driver/CompileOptions.h"
#include "driver/Diagnostics.h"
#include "driver/FitMemory.h"
#include "onnx/import/ModelFile.h"

namespace faltung {

struct Output {
  /// The first has the name that was asked for. driver/WriteFile.h gives their bytes.
  std::vector<File> files;
  /// Finished lines for the user, without a newline.
  std::vector<std::string> summary;
};

/// What the output is for, which decides whether a model that no plan fits is refused or only
/// warned of. One that is saved may be meant for a larger machine, so only a given limit refuses
/// it.
enum class Purpose : uint8_t { Saving, Running, Inspecting };

/// Takes one model to the files of the target that its options name. The order of calls is `read`,
/// `import` or `adopt`, then `selectEntry`, any that adjust the signature or the weights, and
/// `compile`.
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
  const runtime::Options &settings() const { return options; }
  /// At first, those that the model has brought.
  stablehlo::Weights &weights() { return model.weights; }

  /// Reads StableHLO in any of its forms, or ONNX that needs no shapes and no other files, and
  /// adopts it.
  void read(const std::shared_ptr<const runtime::InputFile> &file);
  /// Adopts an ONNX model for these shapes of its inputs.
  void import(const onnx::ModelFile &file, const onnx::InputShapes &shapes);
  /// Takes a model that a reader has built in `context()`, and applies the argument types of the
  /// options.
  void adopt(stablehlo::Model adopted);

  /// Takes the entry of that name, or else that of the options, and flattens the tuples in its
  /// signature.
  void selectEntry(const std::string &name = "");

  /// The entry's signature as it is now. A dynamic extent is negative.
  runtime::Signature signature();
  /// Sets the type of each argument that has a value in `types`.
  void setArgumentTypes(llvm::ArrayRef<std::optional<runtime::ArgumentType>> types);
  /// Makes parameters of those arguments that are not weights yet.
  void markAsParameters(llvm::ArrayRef<size_t> arguments);
  /// Gives a dynamic argument its shape.
  void setArgumentShape(size_t argument, const std::vector<int64_t> &shape);

  /// Generates code that fits the memory limit, or finds it in the cache, and joins it with the
  /// weights. The module is used up. The name "-" stands for a stream of bytes, for which several
  /// files are an error.
  Output compile(const std::string &outputName = "-", Purpose purpose = Purpose::Saving);

  /// The start of `compile` alone: the graph passes, the support check, and a stream's step if the
  /// options ask for one. Gives the signature before any type was lowered.
  runtime::Signature simplify();

  /// The module's text, with locations.
  std::string print(mlir::OpPrintingFlags flags = {});
  /// Runs any other step on the module, with its diagnostics and fatal errors taken care of. `kind`
  /// says whose fault a failure is.
  void run(runtime::ErrorKind kind, llvm::function_ref<mlir::LogicalResult()> step);

private:
  Compiled findOrGenerate();
  Compiled generate(Job job);
  /// For one machine. Without a limit, `module` is used up.
  mlir::FailureOr<Code> generateCode(mlir::ModuleOp module, const Job &job);
  /// Replaces `code`, which `module` gives without tuning, if tuned code fits the limit too.
  mlir::LogicalResult tune(mlir::ModuleOp module, const Job &job, Code &code);
  /// The largest of any machine.
  int64_t peakOf(const Compiled &compiled) const;
  void reportFit(const Compiled &compiled, Purpose purpose) const;
  void progress(const std::string &stage) const;

  runtime::Options options;
  const Target &target;
  MessageSink warn;
  MessageSink showProgress;
  std::unique_ptr<mlir::MLIRContext> ownContext;
  stablehlo::Model model;
  std::string entryName;
  /// What the model is streamed to fit, if anything, and how that went for all machines together.
  std::optional<MemoryLimit> limit;
  Fit fit;
};

} // namespace faltung
