#include "targets/ttnn/ir/Storage.h"

#include "targets/ttnn/ir/Chip.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::ttnn {
using enum Storage;

StringRef nameOf(Storage storage) {
  static constexpr StringLiteral names[] = {"torch", "host", "row_major", "tile"};
  return names[llvm::to_underlying(storage)];
}

std::optional<Storage> storageOf(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (auto name = type ? dyn_cast_or_null<StringAttr>(type.getEncoding()) : StringAttr())
    for (Storage storage : {Torch, Host, RowMajor, Tile})
      if (name == nameOf(storage))
        return storage;
  return std::nullopt;
}

RankedTensorType withStorage(Type tensor, Storage storage) {
  return cast<RankedTensorType>(tensor).cloneWithEncoding(
      StringAttr::get(tensor.getContext(), nameOf(storage)));
}

bool takesIndex(Operation *op) {
  return isa<SliceRowsOp, UpdateRowsOp, GatherRowsOp, SelectRowsOp, FromIndexOp>(op);
}

MutableArrayRef<OpOperand> storedOperands(Operation *op) {
  return op->getOpOperands().drop_back(takesIndex(op) ? 1 : 0);
}

SmallVector<Storage, 3> acceptedStorages(OpOperand &operand) {
  Operation *op = operand.getOwner();
  bool isFirst = operand.getOperandNumber() == 0;
  if (isa<ElementwiseOp, ReduceOp, SoftmaxOp, LinearOp, BitcastOp, TakeAlongOp, ArgsortOp,
          LayerNormOp, RmsNormOp, AttentionOp>(op))
    return {Tile};
  if (isa<GroupNormOp, Conv3dOp>(op))
    return {isFirst == isa<GroupNormOp>(op) ? Tile : RowMajor};
  if (isa<GuardOp>(op))
    return {isFirst ? Tile : Torch};
  if (isa<PrepareConv3dWeightsOp>(op) || (isa<Conv2dOp, ConvTranspose2dOp>(op) && !isFirst))
    return {Host};
  if (isa<EmbeddingOp, FromDeviceOp, MaxPool2dOp, AvgPool2dOp, UpsampleOp, RepeatOp, PutAlongOp,
          ArgmaxOp>(op))
    return {RowMajor};
  if (isa<Conv2dOp, ConvTranspose2dOp, ToLayoutOp, ToTorchOp>(op))
    return {RowMajor, Tile};
  if (isa<PadOp>(op)) // Tiles cannot be padded at the front.
    return {RowMajor, Torch};
  if (takesIndex(op))
    return {RowMajor, Torch};
  if (isa<TypecastOp, ReshapeOp, PermuteOp, SliceOp, ConcatOp>(op))
    return {RowMajor, Tile, Torch};
  return {Torch};
}

SmallVector<Storage, 4> resultStorages(Operation *op) {
  if (isa<ConstantOp, ArangeOp, FromIndexOp, ToTorchOp>(op))
    return {Torch};
  if (isa<FullOp>(op))
    return {Torch, RowMajor, Tile};
  if (isa<FromTorchOp>(op))
    return {Host, RowMajor, Tile};
  if (isa<ToLayoutOp>(op))
    return {RowMajor, Tile};
  if (isa<FromDeviceOp>(op))
    return {Host};
  if (isa<Conv2dOp, ConvTranspose2dOp, GroupNormOp, GuardOp>(op))
    return {Tile};
  if (isa<Conv3dOp, PrepareConv3dWeightsOp, MaxPool2dOp, AvgPool2dOp>(op))
    return {RowMajor};
  return {};
}

LogicalResult verifyStorage(Operation *op) {
  Value result = op->getResult(0);
  auto isUnplaced = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !tensor || !tensor.getEncoding();
  };
  if (isUnplaced(result.getType()) && llvm::all_of(op->getOperandTypes(), isUnplaced))
    return success();

  auto check = [&](Value tensor, ArrayRef<Storage> allowed, const Twine &role) -> LogicalResult {
    std::optional<Storage> storage = storageOf(tensor);
    if (storage && llvm::is_contained(allowed, *storage))
      return success();
    return op->emitOpError() << role << " must be stored as "
                             << llvm::join(llvm::map_range(allowed, nameOf), " or ") << ", but is "
                             << tensor.getType();
  };
  if (isa<ToIndexOp>(op))
    return check(op->getOperand(0), Torch, "the operand");
  SmallVector<Storage, 4> results = resultStorages(op);
  for (OpOperand &operand : storedOperands(op)) {
    if (failed(check(operand.get(), acceptedStorages(operand),
                     "operand " + Twine(operand.getOperandNumber()))))
      return failure();
    if (results.empty() && failed(check(result, *storageOf(operand.get()), "the result")))
      return failure();
  }
  if (!results.empty() && failed(check(result, results, "the result")))
    return failure();
  Chip chip = smallestOf(chipsOf(op));
  if (int64_t bytes = longestHeldRow(op); bytes > chip.longestRow())
    return op->emitOpError() << "has a row of " << bytes << " bytes, but a core of " << chip.name
                             << " takes " << chip.longestRow();
  return success();
}

int64_t longestHeldRow(Operation *op) {
  auto rowBytes = [](Value x) { return rowLengthOf(x) * widthOf(x); };
  Value result = op->getResult(0);
  std::optional<Storage> storage = storageOf(result);
  if (op->getNumOperands() == 0 || (storage != RowMajor && storage != Tile))
    return 0;
  int64_t longest = std::max(rowBytes(op->getOperand(0)), rowBytes(result));
  // The library slices and joins tiles by way of rows.
  if (isa<SliceOp, PadOp, ConcatOp, RepeatOp, UpsampleOp>(op) || takesIndex(op))
    return longest;
  auto permute = dyn_cast<PermuteOp>(op);
  bool keepsRows = permute && !permute.getDims().empty() &&
                   permute.getDims().back() + 1 == std::ssize(permute.getDims());
  bool changesRows = isa<ReshapeOp>(op) && rowBytes(op->getOperand(0)) != rowBytes(result);
  return storage == RowMajor && (keepsRows || changesRows) ? longest : 0;
}

int64_t tiledElements(ArrayRef<int64_t> shape) {
  int64_t elements = 1;
  for (int tiledAxes = 0; tiledAxes < 2; ++tiledAxes) {
    elements *= llvm::divideCeilSigned(shape.empty() ? 1 : shape.back(), tileSize) * tileSize;
    shape = shape.empty() ? shape : shape.drop_back();
  }
  return elements * ShapedType::getNumElements(shape);
}

double inflationOf(ArrayRef<int64_t> shape) {
  return static_cast<double>(tiledElements(shape)) /
         static_cast<double>(std::max<int64_t>(ShapedType::getNumElements(shape), 1));
}

int64_t widthOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getElementTypeBitWidth() / 8;
}

} // namespace faltung::ttnn
