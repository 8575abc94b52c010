#pragma once

#include "kernel/Policy.h"
#include "kernel/lowering/Rules.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

namespace faltung::kernel {

/// The same element or tensor type with signless integers.
mlir::Type toSignless(mlir::Type type);
llvm::SmallVector<mlir::Type> toSignless(mlir::TypeRange types);

inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor) {
  return llvm::cast<mlir::ShapedType>(tensor.getType()).getShape();
}
inline bool isEmpty(mlir::Value tensor) { return llvm::is_contained(shapeOf(tensor), 0); }

/// The type in which elements of `type` are computed: f32 for f16 and bf16, otherwise `type`.
mlir::Type computedType(mlir::Type type);

/// What a rule works with. A *source* is a value of the StableHLO function, which is only read. The
/// lowered function is written beside it.
class Lowering {
public:
  Lowering(mlir::Block *body, mlir::Location loc, const Policy::Lowering &policy)
      : builder(loc, body, body->end()), policy(policy) {}

  /// Lowers the ops of a region on tensors at the insertion point, and gives what it returns.
  Values lowerRegion(mlir::Region &source, mlir::ValueRange arguments);
  /// Likewise for the body of a reduction, a sort or a scatter, on single elements.
  Values evaluate(mlir::Region &source, mlir::ValueRange arguments);
  /// Likewise for an op that has a scalar rule.
  mlir::Value emitScalar(mlir::Operation *op, mlir::ValueRange operands);

  mlir::Value lowered(mlir::Value source) const { return tensors.lookup(source); }
  mlir::Value read(mlir::Value source, mlir::ValueRange indices = {});
  /// Reads an element and converts it to the StableHLO element type `type`.
  mlir::Value readAs(mlir::Type type, mlir::Value source, mlir::ValueRange indices = {});
  /// Reads an integer as an i64. Larger unsigned values saturate.
  mlir::Value readPosition(mlir::Value source, mlir::ValueRange indices = {});
  /// Reads an integer as an index, moved into [0, last].
  mlir::Value readClamped(int64_t last, mlir::Value source, mlir::ValueRange indices = {});

  using Element = llvm::function_ref<mlir::Value(mlir::ValueRange indices)>;
  /// Creates a `kernel.map` of the StableHLO type `type`. `element` is not called if that is empty.
  mlir::Value map(mlir::Type type, Element element);
  mlir::Value zeros(mlir::Type type);
  /// Creates a `kernel.update` of lowered tensors, in which `body` runs at each point of `extents`.
  /// Points that differ along a parallel axis may run at once; others run in row-major order.
  /// `hasRows` says that points along the last axis do the same, to neighbouring elements.
  Values updateEach(mlir::ValueRange inits, llvm::ArrayRef<int64_t> extents,
                    llvm::ArrayRef<bool> isParallel,
                    llvm::function_ref<void(mlir::ValueRange point, mlir::ValueRange buffers)> body,
                    bool hasRows = false);

  /// Adapts `body` to the builders of the kernel dialect, moving `builder` into the region
  /// meanwhile.
  template <typename Body>
  auto inRegion(Body body) {
    return [this, body](mlir::OpBuilder &inside, mlir::Location, auto... arguments) {
      mlir::OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToEnd(inside.getInsertionBlock());
      return body(arguments...);
    };
  }

  /// Has the location of the op that is being lowered.
  ScalarBuilder builder;
  const Policy::Lowering &policy;

private:
  Values lowerOp(mlir::Operation *op);

  mlir::IRMapping tensors;
};

/// The value of a constant whose elements are all equal, with a signless type. Otherwise null.
mlir::TypedAttr getSplatValue(mlir::Value source);

} // namespace faltung::kernel
