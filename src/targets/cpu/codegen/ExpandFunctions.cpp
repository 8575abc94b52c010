#include "targets/cpu/codegen/ExpandFunctions.h"

#include "targets/cpu/codegen/functions/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

using Expansion = Numbers (*)(ArrayRef<Numbers>);

template <Numbers (*function)(Numbers)>
Numbers unary(ArrayRef<Numbers> x) {
  return function(x[0]);
}

template <Numbers (*function)(Numbers, Numbers)>
Numbers binary(ArrayRef<Numbers> x) {
  return function(x[0], x[1]);
}

/// NaN for a value that is no constant.
double constantOf(Value value) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) ? constant.convertToDouble() : NAN;
}

Expansion findPower(math::PowFOp op) {
  if (constantOf(op.getLhs()) == 2)
    return [](ArrayRef<Numbers> x) { return functions::exp2(x[1]); };
  // LLVM makes an instruction or two of these.
  bool isSimple = llvm::is_contained({-1.0, 0.0, 0.5, 1.0, 2.0}, constantOf(op.getRhs()));
  return isSimple || getElementTypeOrSelf(op).isF64() ? nullptr : binary<functions::pow>;
}

Expansion findRemainder(arith::RemFOp op) {
  // LLVM divides by a power of two, which is exact.
  double divisor = std::abs(constantOf(op.getRhs()));
  return divisor >= 1 && APFloat(divisor).getExactLog2() >= 0 ? nullptr : binary<functions::fmod>;
}

Expansion findForDoubles(Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case([](math::ExpOp) { return unary<functions::exp>; })
      .Case([](math::ExpM1Op) { return unary<functions::expm1>; })
      .Case([](math::TanhOp) { return unary<functions::tanh>; })
      .Case([](math::LogOp) { return unary<functions::log>; })
      .Case([](math::Log1pOp) { return unary<functions::log1p>; })
      .Case([](math::ErfOp) { return unary<functions::erf>; })
      .Case([](math::ErfcOp) { return unary<functions::erfc>; })
      .Default([](Operation *) { return nullptr; });
}

Expansion findExpansion(Operation *op) {
  Type element = op->getNumResults() == 1 ? getElementTypeOrSelf(op->getResult(0)) : Type();
  if (!isa_and_present<Float32Type, Float64Type>(element))
    return nullptr;
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case([](math::SinOp) { return unary<functions::sin>; })
      .Case([](math::CosOp) { return unary<functions::cos>; })
      .Case([](math::TanOp) { return unary<functions::tan>; })
      .Case([](math::AsinOp) { return unary<functions::asin>; })
      .Case([](math::AcosOp) { return unary<functions::acos>; })
      .Case([](math::AtanOp) { return unary<functions::atan>; })
      .Case([](math::Atan2Op) { return binary<functions::atan2>; })
      .Case([](math::SinhOp) { return unary<functions::sinh>; })
      .Case([](math::CoshOp) { return unary<functions::cosh>; })
      .Case([](math::AsinhOp) { return unary<functions::asinh>; })
      .Case([](math::AcoshOp) { return unary<functions::acosh>; })
      .Case([](math::AtanhOp) { return unary<functions::atanh>; })
      .Case(findPower)
      .Case(findRemainder)
      .Default([&](Operation *) { return element.isF64() ? findForDoubles(op) : nullptr; });
}

} // namespace

void expandFunctions(Operation *root) {
  SmallVector<std::pair<Operation *, Expansion>> found;
  root->walk([&](Operation *op) {
    if (Expansion expansion = findExpansion(op))
      found.emplace_back(op, expansion);
  });
  for (auto [op, expansion] : found) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    bool isScalar = !isa<VectorType>(op->getResult(0).getType());
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) {
      if (isScalar)
        x = vector::BroadcastOp::create(builder, VectorType::get(1, x.getType()), x);
      return Numbers(builder, x);
    });
    Value result = expansion(operands);
    if (isScalar)
      result = vector::ExtractOp::create(builder, result, int64_t{0});
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
}

} // namespace faltung::cpu
