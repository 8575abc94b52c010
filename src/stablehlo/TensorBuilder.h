// The one way to build StableHLO, for passes, recipes and front ends. It has two levels:
//
// - TensorBuilder has a method for each op, which means what the specification says.
// - building/Formulas.h and building/Arrays.h have NumPy's notation on top of that:
//
//     Tensor centered = x - spreadOver(mean(x, axes), x, axes);
//     return centered * rsqrt(variance + 1e-5);
#pragma once

#include "stablehlo/Attributes.h"
#include "stablehlo/Window.h"
#include "support/Integers.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/Error.h"

namespace faltung::stablehlo {

class TensorBuilder;

llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor);

/// Whether every operand and result of `op` is a tensor of known shape.
bool hasStaticShapes(mlir::Operation *op);

/// The one value of a constant whose elements are all equal, seen through broadcasts and reshapes.
/// Null for anything else.
mlir::DenseElementsAttr splatOf(mlir::Value tensor);

/// A number that is yet to get an element type. It holds any double and any 64-bit integer exactly.
using Number = long double;

/// A value, with the builder that formulas on it use. It must not outlive that builder.
class Tensor : public mlir::Value {
public:
  Tensor() = default;
  Tensor(TensorBuilder &builder, mlir::Value value) : Value(value), owner(&builder) {}

  TensorBuilder &builder() const { return *owner; }
  llvm::ArrayRef<int64_t> shape() const { return shapeOf(*this); }
  int64_t rank() const { return std::ssize(shape()); }
  mlir::Type elementType() const { return tensorTypeOf(*this).getElementType(); }
  /// An axis that the tensor lacks is a mistake.
  int64_t size(int64_t axis) const;

private:
  TensorBuilder *owner = nullptr;
};

/// The axes that a matrix product sums over, and those that both operands and the result share.
struct ProductAxes {
  llvm::ArrayRef<int64_t> leftSummed, rightSummed, leftBatch, rightBatch;
};

/// Creates verified ops on statically shaped tensors, whose types the dialect's shape rules infer.
/// An op that would do nothing is left out, ops of one kind are composed, and constants are
/// rearranged at once. That can leave unused ops behind, which `eraseUnusedMovement` collects.
///
/// An invalid op is a *mistake*. Within `attempt` it is the user's, and elsewhere a compiler bug.
class TensorBuilder {
public:
  using Ints = llvm::ArrayRef<int64_t>;
  using Values = llvm::SmallVector<mlir::Value>;
  /// Builds what a region returns from what it takes.
  using Body = llvm::function_ref<Values(mlir::ValueRange)>;

  TensorBuilder(mlir::OpBuilder &builder, mlir::Location loc) : builder(builder), loc(loc) {}

  // Mistakes

  /// Runs `steps`, which build from what a user gave, and holds their tensors to Limits.h. The
  /// first mistake ends them and is returned as a StringError, and their ops are erased.
  ///
  /// A mistake leaves `steps` as an exception, so they must not build from within a callback of
  /// MLIR's, such as a walk or a pattern. Call `attempt` within the callback.
  llvm::Error attempt(llvm::function_ref<void()> steps);

  /// Reports a mistake. The message starts with the op or the recipe: "softmax: ...".
  [[noreturn]] void fail(const llvm::Twine &message,
                         std::errc code = std::errc::invalid_argument) const;
  /// The code of a mistake that asks for something valid, but beyond a limit of Faltung's.
  static constexpr std::errc beyondLimit = std::errc::value_too_large;

  /// Reports the mistake that `check` finds, if any, as one of `subject`:
  ///
  ///   b.require("softmax", [&](auto &check) { return check.axes("", "axes", axes, rank); });
  void require(llvm::StringRef subject,
               llvm::function_ref<mlir::LogicalResult(const Constraints &)> check) const;

  // Sources

  Tensor constant(mlir::DenseElementsAttr value);
  /// `values` are in row-major order. Floats are rounded; other types must hold the values exactly.
  Tensor table(llvm::ArrayRef<double> values, Ints shape, mlir::Type element);
  Tensor table(Ints values, Ints shape, mlir::Type element);
  /// One constant with `value` throughout, converted as by `table`.
  Tensor full(Number value, Ints shape, mlir::Type element);
  /// A broadcast of a scalar zero.
  Tensor zeros(Ints shape, mlir::Type element);
  Tensor iota(Ints shape, mlir::Type element, int64_t axis);

  // Elementwise ops. Nothing broadcasts here.

  /// Any op of StableHLO or CHLO without attributes, by a name such as "add", "erf" or "select".
  Tensor elementwise(llvm::StringRef name, mlir::ValueRange operands);
  Tensor add(mlir::Value x, mlir::Value y) { return elementwise("add", {x, y}); }
  Tensor compare(mlir::Value x, ComparisonDirection direction, mlir::Value y,
                 ComparisonType type = ComparisonType::NOTYPE);
  Tensor convert(mlir::Value x, mlir::Type element);
  Tensor bitcast(mlir::Value x, Ints shape, mlir::Type element);

  // Movement

  Tensor transpose(mlir::Value x, Ints permutation);
  /// Moves the `count` axes that start at `from`, so that they start at `to`.
  Tensor moveAxis(mlir::Value x, int64_t from, int64_t to, int64_t count = 1);
  Tensor reshape(mlir::Value x, Ints shape);
  /// Reshapes the `count` axes that start at `first` to `sizes`.
  Tensor reshapeAxes(mlir::Value x, int64_t first, int64_t count, Ints sizes);
  Tensor reverse(mlir::Value x, Ints axes);
  /// `axes` has, for each axis of `x`, the axis of `shape` that it becomes.
  Tensor broadcast(mlir::Value x, Ints shape, Ints axes);

  Tensor sliceBetween(mlir::Value x, Ints starts, Ints limits, Ints steps);
  Tensor slice(mlir::Value x, Ints starts, Ints sizes, Ints steps);
  Tensor sliceAxis(mlir::Value x, int64_t axis, int64_t start, int64_t size, int64_t step = 1);
  Tensor concatenate(llvm::ArrayRef<mlir::Value> parts, int64_t axis);

  /// Pads with the scalar `fill`, or else with zeros. Negative amounts remove elements.
  Tensor pad(mlir::Value x, Ints low, Ints high, mlir::Value fill = {});
  Tensor pad(mlir::Value x, Ints low, Ints high, Ints interior, mlir::Value fill);
  Tensor padAxis(mlir::Value x, int64_t axis, int64_t low, int64_t high, mlir::Value fill = {});

  // Addressing by indices. In `gather` and `scatter`, the last axis of `indices` has a coordinate
  // for each of `axes`. What is addressed has the other axes of `indices`, then those of `x`.

  Tensor gather(mlir::Value x, mlir::Value indices, Ints axes);
  /// Without a combiner, the updates replace the elements.
  Tensor scatter(mlir::Value x, mlir::Value indices, mlir::Value updates, Ints axes,
                 llvm::StringRef combiner = "");
  Tensor dynamicSlice(mlir::Value x, mlir::ValueRange starts, Ints sizes);
  Tensor dynamicUpdateSlice(mlir::Value x, mlir::Value update, mlir::ValueRange starts);

  // Reductions and sorts. A combiner is the name of a binary elementwise op, and `init` a scalar.

  Tensor reduce(mlir::Value x, mlir::Value init, llvm::StringRef combiner, Ints axes);
  Tensor reduceWindow(mlir::Value x, mlir::Value init, llvm::StringRef combiner,
                      llvm::ArrayRef<WindowAxis> window);
  Tensor reduceWindow(mlir::Value x, mlir::Value init, llvm::StringRef combiner, Ints sizes,
                      const WindowAttributes &window);
  /// The positions (i64) of the elements in order. It is stable, and floats are in total order.
  Tensor argsort(mlir::Value x, int64_t axis, bool descending);
  /// The positions (i32) of the `k` largest along the last axis. TopKMethod.h has the methods.
  Tensor topK(mlir::Value x, int64_t k, std::optional<llvm::StringRef> method = std::nullopt);

  // Products. The result has `element`, or else the first operand's type.

  Tensor dotGeneral(mlir::Value left, mlir::Value right, const ProductAxes &axes,
                    mlir::Type element = {}, mlir::ArrayAttr precision = {});
  /// For a product that only stands in for an op which no accelerator would compute in TF32.
  mlir::ArrayAttr highestPrecision();
  /// `Convolution::create` calls this for a window that is not yet spelled as attributes.
  Tensor convolution(mlir::Value x, mlir::Value filter, ConvDimensionNumbersAttr layouts,
                     const WindowAttributes &window, int64_t featureGroups, int64_t batchGroups,
                     mlir::Type element = {}, mlir::ArrayAttr precision = {});

  // Control flow

  /// Replaces `state` by `step` of it while `goesOn` of it is true, and gives the last.
  Values whileLoop(mlir::ValueRange state, llvm::function_ref<mlir::Value(mlir::ValueRange)> goesOn,
                   Body step);

  // Any op, by its full name

  /// What an op is made of. Attributes whose value is null are left out.
  struct Op {
    llvm::StringRef name;
    Values operands;
    llvm::SmallVector<std::pair<llvm::StringRef, mlir::Attribute>> attributes;
    /// For the ops that have no shape rule.
    mlir::Type type;
    /// Replaces the element type that the rule infers.
    mlir::Type element;
    /// What each region takes.
    llvm::SmallVector<mlir::Type> bodyArguments;
    llvm::SmallVector<Body, 2> bodies;
  };
  /// Gives the last result.
  Tensor create(const Op &op) { return {*this, createAll(op).back()}; }

  /// The type of a result or an argument. A size that is negative or too large is a mistake.
  mlir::RankedTensorType tensorType(Ints shape, mlir::Type element) const;

  mlir::OpBuilder &builder;
  mlir::Location loc;

private:
  Values createAll(const Op &op);

  bool isAttempt = false;
};

/// What the builder gives in place of `op`, built at its insertion point, or null if `op` is as
/// simple as it gets.
mlir::Value simplerForm(TensorBuilder &b, mlir::Operation *op);

/// Erases the constants and data movement ops below `root` whose results are unused.
void eraseUnusedMovement(mlir::Operation *root);

} // namespace faltung::stablehlo
