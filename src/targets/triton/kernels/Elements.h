// The `arith` and `math` ops of scalar regions, as Triton expressions.
#pragma once

#include "targets/triton/kernels/KernelText.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace faltung::triton {

/// Such as "tl.bfloat16". An index has 64 bits.
std::string tritonType(mlir::Type type);

Term constantTerm(mlir::TypedAttr value);

/// An expression that is a tensor, even for a literal.
std::string typedText(const Term &term, mlir::Type type);

/// The zero that loads and `tl.where` take for any element of this type.
llvm::StringRef zeroText(mlir::Type type);

Term writeElementOp(KernelText &text, mlir::Operation *op, llvm::ArrayRef<Term> operands);

Term writeSelect(KernelText &text, const Term &condition, const Term &ifTrue, const Term &ifFalse,
                 mlir::Type type);

/// One kind of reduction over one type. Its accumulators are unsigned if it is.
struct Combiner {
  mlir::arith::AtomicRMWKind kind;
  mlir::Type type;

  std::string identity() const;
  /// The identity in the lanes that are not in the mask.
  std::string admit(const Term &value, const Mask &mask) const;
  std::string combine(const std::string &one, const std::string &other) const;
  std::string fold(const std::string &tile, Axes axis) const;
};

} // namespace faltung::triton
