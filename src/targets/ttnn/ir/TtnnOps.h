#pragma once

#include "targets/ttnn/ir/Storage.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace faltung::ttnn {

template <typename Op>
class FitsStorage : public mlir::OpTrait::TraitBase<Op, FitsStorage> {
public:
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyStorage(op); }

private:
  FitsStorage() = default;
  friend Op;
  template <typename, template <typename> class...>
  friend class mlir::Op;
};

/// The attribute of an argument or a result whose type in the model is not the one that TTNN
/// stores. It holds the model's element type.
inline constexpr llvm::StringLiteral modelTypeAttributeName = "ttnn.model_type";

/// The highest rank of an elementwise op, and of a slice or a pad.
inline constexpr int64_t maxBroadcastRank = 6, maxMovementRank = 4;

/// The shape of a norm's weight and of its bias.
llvm::SmallVector<int64_t, 6> factorShapeOf(mlir::Operation *norm);

/// Whether an op's scalar may have this value. Some pass through a float on their way.
inline bool isExactScalar(double value, mlir::Type element) {
  return !element.isInteger() || std::abs(value) <= 1 << 24;
}

/// The same for the fill of `pad`, which becomes an unsigned number after that.
inline bool isExactFill(double value, mlir::Type element) {
  return isExactScalar(value, element) && (!element.isInteger() || value >= 0);
}

} // namespace faltung::ttnn

#include "targets/ttnn/ir/TtnnDialect.h.inc"

#define GET_OP_CLASSES
#include "targets/ttnn/ir/TtnnOps.h.inc"
