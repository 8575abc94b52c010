#include "targets/ttnn/ir/Functions.h"

namespace faltung::ttnn {

const Function *findFunction(llvm::StringRef name) {
  using enum Function::Property;
  static constexpr Function functions[] = {{"abs", 1, Floats},
                                           {"neg", 1, Floats},
                                           {"sign", 1, Floats},
                                           {"acos", 1, Floats},
                                           {"acosh", 1, Floats},
                                           {"asin", 1, Floats},
                                           {"asinh", 1, Floats},
                                           {"atan", 1, Floats},
                                           {"atanh", 1, Floats},
                                           {"cosh", 1, Floats},
                                           {"sinh", 1, Floats},
                                           {"cbrt", 1, Floats},
                                           {"ceil", 1, Floats},
                                           {"cos", 1, Floats},
                                           {"erf", 1, Floats},
                                           {"erfc", 1, Floats},
                                           {"exp", 1, Floats},
                                           {"expm1", 1, Floats},
                                           {"floor", 1, Floats},
                                           {"log", 1, Floats},
                                           {"log1p", 1, Floats},
                                           {"round", 1, Floats},
                                           {"rsqrt", 1, Floats},
                                           {"sigmoid", 1, Floats},
                                           {"silu", 1, Floats},
                                           {"sin", 1, Floats},
                                           {"sqrt", 1, Floats},
                                           {"tan", 1, Floats},
                                           {"tanh", 1, Floats},
                                           {"isfinite", 1, Floats | Predicate},
                                           {"logical_not", 1, Floats | Predicate},

                                           {"add", 2, Numbers | TakesScalar | Commutes},
                                           {"multiply", 2, Numbers | TakesScalar | Commutes},
                                           {"maximum", 2, Numbers | TakesScalar | Commutes},
                                           {"minimum", 2, Numbers | TakesScalar | Commutes},
                                           {"subtract", 2, Numbers | TakesScalar},
                                           {"divide", 2, Floats | Signed | TakesScalar},
                                           {"pow", 2, Floats | TakesScalar},
                                           {"fmod", 2, Floats | Signed | TakesScalar},
                                           {"remainder", 2, Unsigned | TakesScalar},
                                           {"atan2", 2, Floats},
                                           {"eq", 2, Numbers | TakesScalar | Commutes | Predicate},
                                           {"ne", 2, Numbers | TakesScalar | Commutes | Predicate},
                                           {"lt", 2, Numbers | TakesScalar | Predicate},
                                           {"le", 2, Numbers | TakesScalar | Predicate},
                                           {"gt", 2, Numbers | TakesScalar | Predicate},
                                           {"ge", 2, Numbers | TakesScalar | Predicate},
                                           {"logical_and", 2, Floats | Predicate},
                                           {"logical_or", 2, Floats | Predicate},
                                           {"logical_xor", 2, Floats | Predicate},
                                           {"bitwise_and", 2, Integers | TakesScalar | Commutes},
                                           {"bitwise_or", 2, Integers | TakesScalar | Commutes},
                                           {"bitwise_xor", 2, Integers | TakesScalar | Commutes},
                                           {"bitwise_left_shift", 2, Integers | TakesScalar},
                                           {"bitwise_right_shift", 2, Integers | TakesScalar},
                                           {"logical_right_shift", 2, Integers | TakesScalar},
                                           {"where", 3, Numbers}};
  for (const Function &function : functions)
    if (function.name == name)
      return &function;
  return nullptr;
}

} // namespace faltung::ttnn
