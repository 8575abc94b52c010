#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::ttnn {

// DeviceMemory.cpp counts on each of these needing no more than its result once again.
constexpr StringLiteral rowFunctions = R"py(

def slice_rows(x, dim, start, count, step=1):
    starts, ends, steps = [0] * 4, list(x.shape), [1] * 4
    if count == ends[dim]:
        return x
    starts[dim], ends[dim], steps[dim] = start, start + (count - 1) * step + 1, step
    return ttnn.slice(x, starts, ends, steps)


def join(parts, dim):
    """Uses up `parts`. With more of them at once, concat would make a second copy."""
    while len(parts) > 1:
        groups = [parts[i : i + 32] for i in range(0, len(parts), 32)]
        parts[:] = [ttnn.concat(group, dim=dim) if group[1:] else group[0] for group in groups]
    return parts[0]


def update_rows(x, update, dim, start):
    end = start + update.shape[dim]
    parts = [slice_rows(x, dim, 0, start), update] if start else [update]
    if end < x.shape[dim]:
        parts.append(slice_rows(x, dim, end, x.shape[dim] - end))
    return join(parts, dim)


def overwrite_rows(x, update, dim, start):
    x.narrow(dim, start, update.shape[dim]).copy_(update)
    return x


def gather_rows(x, dim, rows):
    """Evenly spaced rows take one slice together, and equal ones a repeat."""
    rows, parts, done = rows.tolist(), [], 0
    while done < len(rows):
        first, count = rows[done], 1
        step = rows[done + 1] - first if done + 1 < len(rows) and rows[done + 1] >= first else 1
        while done + count < len(rows) and rows[done + count] == first + count * step:
            count += 1
        if step:
            parts.append(slice_rows(x, dim, first, count, step))
        else:
            times = [count if axis == dim else 1 for axis in range(4)]
            parts.append(ttnn.repeat(slice_rows(x, dim, first, 1), times))
        done += count
    return join(parts, dim)


def select_rows(x, other, dim, mask, dtype):
    """`other` is a tensor or a number. If the mask is true throughout, nothing is copied."""
    parts, start = [], 0
    for count in mask.unique_consecutive(return_counts=True)[1].tolist():
        if mask[start] or not isinstance(other, (int, float)):
            parts.append(slice_rows(x if mask[start] else other, dim, start, count))
        else:
            shape = [count if axis == dim else size for axis, size in enumerate(x.shape)]
            parts.append(ttnn.full(shape, other, dtype=dtype, layout=ttnn.ROW_MAJOR_LAYOUT, device=x.device()))
        start += count
    return join(parts, dim)
)py";

Bracketed rowCall(Operation *op, ArrayRef<std::string> operands) {
  using stablehlo::shapeOf;
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  Type element = cast<ShapedType>(op->getResult(0).getType()).getElementType();
  const std::string &x = operands.front(), &index = operands.back();
  if (isa<FromIndexOp>(op))
    return {"checked(",
            {llvm::formatv("{0}.expand({1})", index, shape.front()), pythonString("an index"),
             pythonList(shape), torchType(element)}};

  int64_t axis = op->getAttrOfType<IntegerAttr>("dim").getInt();
  int64_t rows = shape[axis], length = shapeOf(op->getOperand(0))[axis];
  std::string dim = llvm::itostr(axis);
  bool isTorch = storageOf(op->getResult(0)) == Storage::Torch;
  // StableHLO moves what would lie beyond an end inside.
  auto startFor = [&](int64_t size) -> std::string {
    return llvm::formatv("int({0}.clamp(0, {1}))", index, length - size);
  };
  return llvm::TypeSwitch<Operation *, Bracketed>(op)
      .Case([&](SliceRowsOp) -> Bracketed {
        // A view would change when its rows are overwritten.
        if (isTorch)
          return {x + ".narrow_copy(", {dim, startFor(rows), llvm::itostr(rows)}};
        return {"slice_rows(", {x, dim, startFor(rows), llvm::itostr(rows)}};
      })
      .Case([&](UpdateRowsOp op) -> Bracketed {
        return {isTorch ? "overwrite_rows(" : "update_rows(",
                {x, operands[1], dim, startFor(shapeOf(op.getUpdate())[axis])}};
      })
      .Case([&](GatherRowsOp) -> Bracketed {
        std::string numbers =
            llvm::formatv("{0}.clamp(0, {1}).expand({2})", index, length - 1, rows);
        if (isTorch)
          return {x + ".index_select(", {dim, numbers}};
        return {"gather_rows(", {x, dim, numbers}};
      })
      .Case([&](SelectRowsOp op) -> Bracketed {
        std::string other =
            op.getOther()
                ? operands[1]
                : (isTorch ? pythonNumber : pythonFill)(op.getFill()->convertToDouble(), element);
        if (!isTorch)
          return {
              "select_rows(",
              {x, other, dim, llvm::formatv("{0}.expand({1})", index, rows), ttnnType(element)}};
        stablehlo::Shape column(shape.size() - axis, 1);
        column.front() = -1;
        return {"torch.where(", {index + ".reshape(" + pythonList(column) + ")", x, other}};
      });
}

} // namespace faltung::ttnn
