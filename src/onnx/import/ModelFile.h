// Reads ONNX (docs/onnx.md). Shapes are static from the first op on, so a file is opened once and
// imported for each size of its inputs.
#pragma once

#include "onnx/import/ExternalFiles.h"
#include "stablehlo/Model.h"

namespace faltung::onnx {

struct Contents;

/// By the names of inputs.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

/// It never changes, so any number of threads may import it at once.
class ModelFile {
public:
  /// Throws runtime::Error if the file is damaged, or its weights cannot be had. `bytes` are not
  /// needed afterwards.
  ModelFile(std::string_view bytes, Origin origin);
  ~ModelFile();

  /// The inputs, whose symbolic sizes are negative, and then the initializers that may become
  /// weights. It has no results.
  const runtime::Signature &declaration() const { return declared; }
  llvm::ArrayRef<runtime::Argument> inputs() const {
    return llvm::ArrayRef(declared.arguments).take_front(symbols.size());
  }
  /// The files that hold weights.
  std::vector<std::string> externalPaths() const;

  /// A function `main` that takes the inputs and then the weights that it needs. An input that is
  /// not in `shapes` takes a symbolic size from one that has the same symbol. All that is wrong
  /// with the nodes is reported at once, as diagnostics.
  mlir::FailureOr<stablehlo::Model> import(const InputShapes &shapes,
                                           mlir::MLIRContext &context) const;

private:
  void declareArguments();
  /// Reports the inputs whose shapes stay open or do not fit, and gives nothing for them.
  std::vector<std::optional<runtime::TensorType>> settleInputs(const InputShapes &shapes,
                                                               mlir::Location place) const;

  std::string name;
  std::unique_ptr<const Contents> contents;
  runtime::Signature declared;
  /// For each input and each of its axes, the name of its size if it has one.
  std::vector<std::vector<std::string>> symbols;
};

} // namespace faltung::onnx
