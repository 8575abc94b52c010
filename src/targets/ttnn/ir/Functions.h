#pragma once

#include "mlir/IR/Types.h"

namespace faltung::ttnn {

/// An elementwise function of the library. Its operands and its result have one element type.
struct Function {
  enum Property : unsigned {
    Floats = 1,
    Signed = 2,
    Unsigned = 4,
    Integers = Signed | Unsigned,
    Numbers = Floats | Integers,
    TakesScalar = 8, ///< As its second operand.
    Commutes = 16,
    Predicate = 32, ///< Gives 0 or 1.
  };

  llvm::StringLiteral name;
  unsigned arity;
  unsigned properties;

  bool has(Property property) const { return (properties & property) != 0; }
  bool takes(mlir::Type element) const {
    return has(!element.isInteger() ? Floats : element.isUnsignedInteger() ? Unsigned : Signed);
  }
};

/// Null if there is none of this name.
const Function *findFunction(llvm::StringRef name);

} // namespace faltung::ttnn
