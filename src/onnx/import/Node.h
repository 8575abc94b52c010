// What a rule sees of its node. Whatever is missing or of the wrong kind is a mistake
// (stablehlo/TensorBuilder.h), which is reported with the node's name.
#pragma once

#include "onnx/import/Evaluator.h"
#include "stablehlo/building/Arrays.h"

#include "llvm/ADT/StringSet.h"

namespace faltung::onnx::proto {
class Attribute;
} // namespace faltung::onnx::proto

namespace faltung::onnx::reading {

class Importer;
struct BoundNode;

using stablehlo::Number;
using stablehlo::Shape;
using stablehlo::Tensor;
using Values = stablehlo::TensorBuilder::Values;

/// A boolean scalar that must be true, or the call fails (docs/runtime.md).
struct Check {
  mlir::Value holds;
  std::string message;
  /// "index" or "value".
  llvm::StringRef kind;
};

class Node {
public:
  Node(Importer &importer, const BoundNode &bound);

  stablehlo::TensorBuilder &b;
  const int64_t opset;

  [[noreturn]] void fail(const llvm::Twine &message) const { b.fail(message); }

  // Inputs and outputs

  size_t inputCount() const;
  size_t outputCount() const;
  bool has(size_t input);
  bool wants(size_t output) const;

  Tensor input(size_t index);
  /// Null if it is left out.
  Tensor optionalInput(size_t index) { return has(index) ? input(index) : Tensor(); }
  Tensor floats(size_t index);
  /// A tensor, or a sequence, which is a `stablehlo.tuple`.
  mlir::Value anyInput(size_t index);
  /// All from `first` on.
  Values inputsFrom(size_t first);

  // Inputs whose values decide a shape, and so must be known now. Integers saturate at `unbounded`.

  Numbers knownNumbers(size_t index);
  Number knownNumber(size_t index);
  Shape knownIntegers(size_t index);
  int64_t knownInteger(size_t index);
  /// Null unless it depends on constants alone, or is one number among the weights.
  std::shared_ptr<const Numbers> ifKnown(mlir::Value value);

  // Attributes. One without a default must be there.

  bool has(llvm::StringRef attribute) const;
  int64_t integer(llvm::StringRef name, std::optional<int64_t> byDefault = std::nullopt);
  bool flag(llvm::StringRef name, bool byDefault = false) { return integer(name, byDefault) != 0; }
  double real(llvm::StringRef name, std::optional<double> byDefault = std::nullopt);
  llvm::StringRef text(llvm::StringRef name,
                       std::optional<llvm::StringRef> byDefault = std::nullopt);
  /// One of `choices`, by default the first.
  llvm::StringRef choice(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> choices);
  /// These three are empty by default.
  Shape integers(llvm::StringRef name);
  llvm::SmallVector<double> reals(llvm::StringRef name);
  llvm::SmallVector<llvm::StringRef> texts(llvm::StringRef name);
  Tensor tensor(llvm::StringRef name);
  /// An attribute that holds the number of a type.
  mlir::Type elementType(llvm::StringRef name, mlir::Type byDefault = {});
  /// For one that changes nothing here. Any other that a rule does not ask for is a mistake.
  void ignore(llvm::StringRef name) { askedAttributes.insert(name); }

  /// Imports the subgraph in an attribute where the builder is.
  Values importGraph(llvm::StringRef name, mlir::ValueRange arguments);
  /// Runs steps that may fail, and takes them back without a word if they do.
  bool tentatively(llvm::function_ref<void()> steps);

  // Checks

  /// Makes a call fail unless all of `holds` is true.
  void require(Tensor holds, const llvm::Twine &message, llvm::StringRef kind = "value");
  /// Runs steps that build a region, and gives their checks. The caller leads them out of it, and
  /// gives them to `require`.
  llvm::SmallVector<Check> collectChecks(llvm::function_ref<void()> steps);
  void require(Check check);

  /// The end of a rule: it has asked for all inputs and attributes, and gives all outputs.
  void requireUnderstood(llvm::ArrayRef<mlir::Value> results) const;

private:
  /// Null if it is not there, which is a mistake if it `isNeeded`.
  const proto::Attribute *find(llvm::StringRef name, int32_t kind, bool isNeeded);

  Importer &importer;
  const BoundNode &bound;
  size_t askedInputs = 0;
  llvm::StringSet<> askedAttributes;
};

} // namespace faltung::onnx::reading
