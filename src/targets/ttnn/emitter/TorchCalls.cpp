#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::shapeOf;

Bracketed constantCall(ConstantOp op) {
  constexpr int64_t maxSpelledOut = 64;
  constexpr size_t bytesPerLine = 48;
  auto value = cast<DenseElementsAttr>(op.getValue());
  Type element = value.getElementType();
  std::string tail = ", dtype=" + torchType(element) + ").reshape(" + pythonList(shapeOf(op)) + ")";
  if (value.getNumElements() <= maxSpelledOut || value.isSplat()) {
    Bracketed call{"torch.tensor([", {}, "]" + tail};
    for (Attribute number : value.getValues<Attribute>()) {
      auto integer = dyn_cast<IntegerAttr>(number);
      call.items.push_back(
          pythonNumber(integer ? integer.getValue().roundToDouble(!element.isUnsignedInteger())
                               : cast<FloatAttr>(number).getValueAsDouble(),
                       element));
    }
    return call;
  }
  Bracketed call{"torch.frombuffer(bytearray.fromhex(\"\".join([", {}, "]))" + tail};
  StringRef bytes(value.getRawData().data(), value.getRawData().size());
  for (size_t start = 0; start < bytes.size(); start += bytesPerLine)
    call.items.push_back('"' + llvm::toHex(bytes.substr(start, bytesPerLine)) + '"');
  return call;
}

Bracketed sliceCall(SliceOp op, const std::string &x) {
  Bracketed call{x + "[", {}, "].contiguous()"};
  for (auto [size, start, end, step] : llvm::zip_equal(shapeOf(op.getInput()), op.getSliceStart(),
                                                       op.getSliceEnd(), op.getSliceStep()))
    call.items.push_back(
        (start == 0 && end == size ? ":" : llvm::itostr(start) + ":" + llvm::itostr(end)) +
        (step == 1 ? "" : ":" + llvm::itostr(step)));
  return call;
}

Bracketed padCall(PadOp op, const std::string &x) {
  SmallVector<int64_t> lastAxisFirst;
  for (size_t axis = op.getLow().size(); axis-- > 0;)
    lastAxisFirst.append({op.getLow()[axis], op.getHigh()[axis]});
  return {
      "torch.nn.functional.pad(",
      {x, pythonList(lastAxisFirst),
       "value=" + pythonNumber(op.getValue().convertToDouble(), op.getType().getElementType())}};
}

} // namespace

Bracketed torchCall(Operation *op, ArrayRef<std::string> operands) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  std::string shape = pythonList(shapeOf(op->getResult(0))), type = "dtype=" + torchType(element);
  std::string x = operands.empty() ? "" : operands.front();
  return llvm::TypeSwitch<Operation *, Bracketed>(op)
      .Case(constantCall)
      .Case([&](ArangeOp op) -> Bracketed {
        return {"torch.arange(", {llvm::itostr(shapeOf(op).front()), type}};
      })
      .Case([&](FullOp op) -> Bracketed {
        return {"torch.full(",
                {shape, pythonNumber(op.getFillValue().convertToDouble(), element), type}};
      })
      .Case([&](ToIndexOp) -> Bracketed { return {x + ".reshape(", {"[]"}}; })
      .Case([&](TypecastOp) -> Bracketed { return {x + ".to(", {torchType(element)}}; })
      .Case([&](PermuteOp op) -> Bracketed {
        return {x + ".permute(", {pythonList(op.getDims())}, ").contiguous()"};
      })
      .Case([&](FlipOp op) -> Bracketed { return {x + ".flip(", {pythonList(op.getDims())}}; })
      .Case([&](SliceOp op) { return sliceCall(op, x); })
      .Case([&](PadOp op) { return padCall(op, x); })
      .Case([&](ConcatOp op) -> Bracketed {
        return {"torch.cat([", SmallVector<std::string>(operands),
                "], dim=" + llvm::utostr(op.getDim()) + ")"};
      })
      .Default(Bracketed{x + ".reshape(", {shape}});
}

} // namespace faltung::ttnn
