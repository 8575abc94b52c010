#pragma once

#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/conversion/Builder.h"
#include "targets/ttnn/ir/Chip.h"

#include <functional>

namespace faltung::ttnn {

/// The value of a tensor of the model whose elements are a known constant.
std::optional<double> scalarOf(mlir::Value tensor);

/// A builder that knows what the model's values have become.
class Converter : public Builder {
public:
  Converter(mlir::OpBuilder &builder, Chips chips)
      : Builder(builder, builder.getUnknownLoc()), chips(std::move(chips)) {}

  /// Says what a value has become. That may be compact, as below.
  void define(mlir::Value original, mlir::Value compact);

  mlir::Value operator[](mlir::Value original) const { return forms.at(original).whole; }

  /// The same, but with size 1 on the axes along which it is known to repeat.
  mlir::Value compact(mlir::Value original) const { return forms.at(original).compact; }

  const Chips chips;

private:
  struct Forms {
    mlir::Value whole, compact;
  };
  llvm::DenseMap<mlir::Value, Forms> forms;
};

/// Why an op has no lowering. Empty if it has one.
using Refusal = std::string;

/// How one kind of op is converted. Its shapes are static, its types stored, its result not empty.
struct Lowering {
  /// Gives the result, which may be compact.
  std::function<mlir::Value(Converter &, mlir::Operation *)> emit;
  std::function<Refusal(mlir::Operation *)> check;
};

class Lowerings {
public:
  void add(llvm::StringRef opName, Lowering lowering) { byName[opName] = std::move(lowering); }

  template <typename Op>
  void add(mlir::Value (*emit)(Converter &, Op), Refusal (*check)(Op) = nullptr) {
    add(Op::getOperationName(),
        {[emit](Converter &c, mlir::Operation *op) { return emit(c, mlir::cast<Op>(op)); },
         [check](mlir::Operation *op) { return check ? check(mlir::cast<Op>(op)) : Refusal(); }});
  }

  const Lowering *find(mlir::Operation *op) const {
    auto found = byName.find(op->getName().getStringRef());
    return found == byName.end() ? nullptr : &found->second;
  }

private:
  llvm::StringMap<Lowering> byName;
};

void addConstantLowerings(Lowerings &lowerings);
void addElementwiseLowerings(Lowerings &lowerings);
void addMovementLowerings(Lowerings &lowerings);
void addReductionLowerings(Lowerings &lowerings);
void addPoolingLowerings(Lowerings &lowerings);
void addMatrixProductLowerings(Lowerings &lowerings);
void addConvolutionLowerings(Lowerings &lowerings);
void addGatherLowerings(Lowerings &lowerings);
void addScatterLowerings(Lowerings &lowerings);
void addRowLowerings(Lowerings &lowerings);
void addIntegerLowerings(Lowerings &lowerings);
void addCallLowerings(Lowerings &lowerings);

/// What is left of an i32 in the model's `element`, if that is an integer of 8 or 16 bits.
mlir::Value wrapAround(Builder &b, mlir::Value x, mlir::Type element);

/// Emits `softmax` or `silu` if `op` is the last op of one that is spelled out. Null otherwise.
mlir::Value emitActivation(Converter &c, mlir::Operation *op);

/// Emits a `select` as a choice of rows if its mask follows from a counter. Null otherwise.
mlir::Value emitRowSelection(Converter &c, mlir::Operation *select);

} // namespace faltung::ttnn
