// The table of how each StableHLO op is lowered. The support check and the manual's list of ops
// read it too, so they cannot disagree with the conversion.
#pragma once

#include "kernel/lowering/ScalarBuilder.h"

#include "llvm/ADT/StringMap.h"

#include <functional>

namespace faltung::kernel {

class Lowering;

/// One element of each operand of an elementwise op.
struct Elements {
  mlir::Operation *op;
  mlir::ValueRange values;

  mlir::Value operator[](size_t position) const { return values[position]; }
  /// The first operand's element type in StableHLO, which has its signedness.
  mlir::Type sourceType() const;
  bool isFloat() const { return llvm::isa<mlir::FloatType>(sourceType()); }
  bool isBoolean() const { return sourceType().isInteger(1); }
  /// True for booleans too.
  bool isUnsigned() const { return isBoolean() || sourceType().isUnsignedInteger(); }
};

struct Rules {
  using ScalarFunction = mlir::Value (*)(ScalarBuilder &, const Elements &);
  struct Scalar {
    ScalarFunction emit;
    bool widens; ///< f16 and bf16 operands are given as f32, and the result is rounded back.
  };
  using Tensor = std::function<Values(Lowering &, mlir::Operation *)>;

  /// Elementwise ops, which may also stand in the body of a reduction, a sort or a scatter.
  llvm::StringMap<Scalar> scalar;
  /// The other ops. A rule runs only if some result has elements. By giving no values it defers to
  /// the op's scalar rule.
  llvm::StringMap<Tensor> tensor;

  template <typename Op>
  void addArithmetic(ScalarFunction emit) {
    scalar[Op::getOperationName()] = {emit, true};
  }
  template <typename Op>
  void addBitExact(ScalarFunction emit) {
    scalar[Op::getOperationName()] = {emit, false};
  }
  /// `rule` returns a Value or Values.
  template <typename Op, typename Results>
  void add(Results (*rule)(Lowering &, Op)) {
    tensor[Op::getOperationName()] = [rule](Lowering &lowering, mlir::Operation *op) {
      return Values{rule(lowering, llvm::cast<Op>(op))};
    };
  }
};

const Rules &getRules();

void addArithmeticRules(Rules &rules);
void addFunctionRules(Rules &rules);
void addConversionRules(Rules &rules);
void addConstantRules(Rules &rules);
void addShapeRules(Rules &rules);
void addGatherRules(Rules &rules);
void addScatterRules(Rules &rules);
void addReductionRules(Rules &rules);
void addWindowRules(Rules &rules);
void addSortRules(Rules &rules);
void addContractionRules(Rules &rules);
void addRandomRules(Rules &rules);
void addControlFlowRules(Rules &rules);

/// StableHLO's `convert` of one element. The types are StableHLO's, with their signedness.
mlir::Value convertScalar(ScalarBuilder &b, mlir::Value x, mlir::Type from, mlir::Type to);

/// An integer whose signed order is the total order of floats: -NaN < -inf < -0 < 0 < inf < NaN.
mlir::Value totalOrderKey(ScalarBuilder &b, mlir::Value x);

/// Whether `op` can be computed on single elements, as the body of a reduction is.
bool isScalarOp(mlir::Operation *op);

} // namespace faltung::kernel
