#pragma once

#include "targets/cpu/ir/OpenOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::cpu {

/// Writes the new body of a kernel function, and collects the numbers that are left out of it.
///
/// Whichever numbers those are, the body with its table does what the old one did. Leaving out too
/// few only makes another size need another kernel, and too many can only cost time.
class OpenFunction {
public:
  /// The arguments are a flat buffer for each of `tensors`, the table, the scratch memory and the
  /// task.
  OpenFunction(mlir::func::FuncOp function, mlir::TypeRange tensors);

  void standFor(mlir::ValueRange tensors);
  void standFor(mlir::Value tensor, mlir::Value buffer) { buffers[tensor] = buffer; }
  mlir::Value bufferOf(mlir::Value tensor) const;

  /// An index, which comes from the table if it is open.
  mlir::Value size(int64_t value, bool isOpen = true);
  /// An integer, an index, an f32 or an f64, from the table.
  mlir::Value lift(mlir::TypedAttr constant);

  /// Creates the function's open op. What `builder` creates later comes before it.
  template <typename Op, typename... Arguments>
  Op createTask(Arguments &&...arguments) {
    auto op = Op::create(builder, loc, std::forward<Arguments>(arguments)...);
    builder.setInsertionPoint(op);
    return op;
  }

  mlir::Block &body;
  mlir::Location loc;
  mlir::OpBuilder builder;
  llvm::SmallVector<int64_t> table;

private:
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
};

/// Of a flat buffer of any size, in which an i1 takes a byte.
mlir::MemRefType getBufferType(mlir::Type element);

} // namespace faltung::cpu
