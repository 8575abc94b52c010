#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace faltung::ttnn {

/// Where a tensor is, written as its type's encoding: `tensor<4x8xf32, "tile">`.
enum class Storage {
  Torch,    ///< A PyTorch tensor.
  Host,     ///< A row-major TTNN tensor in the host's memory.
  RowMajor, ///< On the device.
  Tile,     ///< On the device, with the last two axes padded to whole tiles.
};

inline constexpr int64_t tileSize = 32;

llvm::StringRef nameOf(Storage storage);
std::optional<Storage> storageOf(mlir::Value tensor);
mlir::RankedTensorType withStorage(mlir::Type tensor, Storage storage);

/// Whether the last operand of `op` is an index (Indices.h), which has no storage.
bool takesIndex(mlir::Operation *op);

/// The other operands.
llvm::MutableArrayRef<mlir::OpOperand> storedOperands(mlir::Operation *op);

/// The storages that the library takes for an operand. The first is the one to convert to.
llvm::SmallVector<Storage, 3> acceptedStorages(mlir::OpOperand &operand);

/// The storages that an op's result can have. Empty if it is that of the operands.
llvm::SmallVector<Storage, 4> resultStorages(mlir::Operation *op);

/// The bytes of the longest row that a placed op holds whole in a core's memory, or 0.
int64_t longestHeldRow(mlir::Operation *op);

/// Checks an op's storages, if it has any, against the functions above.
mlir::LogicalResult verifyStorage(mlir::Operation *op);

/// The elements that a tensor takes up in tiles.
int64_t tiledElements(llvm::ArrayRef<int64_t> shape);

/// That, over the elements that it has.
double inflationOf(llvm::ArrayRef<int64_t> shape);

/// The bytes of an element.
int64_t widthOf(mlir::Value tensor);

} // namespace faltung::ttnn
