#pragma once

#include "llvm/ADT/StringRef.h"

namespace faltung::ttnn {

/// An elementwise function of the library. Its operands and its result have one element type.
struct Function {
  enum Property : unsigned {
    Floats = 1,
    Integers = 2,
    Numbers = Floats | Integers,
    TakesScalar = 4, ///< As its second operand.
    Commutes = 8,
    Predicate = 16, ///< Gives 0 or 1.
  };

  llvm::StringLiteral name;
  unsigned arity;
  unsigned properties;

  bool has(Property property) const { return (properties & property) != 0; }
};

/// Null if there is none of this name.
const Function *findFunction(llvm::StringRef name);

} // namespace faltung::ttnn
