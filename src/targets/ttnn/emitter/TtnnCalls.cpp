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

constexpr const char *onDevice = "device=device", *inDram = "memory_config=ttnn.DRAM_MEMORY_CONFIG",
                     *precisely = "compute_kernel_config=COMPUTE";

std::string layoutOf(Operation *op) {
  return storageOf(op->getResult(0)) == Storage::Tile ? "ttnn.TILE_LAYOUT"
                                                      : "ttnn.ROW_MAJOR_LAYOUT";
}

std::string typeOf(Operation *op) {
  return "dtype=" + ttnnType(getElementTypeOrSelf(op->getResult(0)));
}

std::string numberFor(Operation *op, const APFloat &value) {
  return pythonNumber(value.convertToDouble(), getElementTypeOrSelf(op->getResult(0)));
}

std::string channels(StringRef keyword, Value tensor) {
  return (keyword + "=" + Twine(shapeOf(tensor).back())).str();
}

/// Adds each attribute of `op` that is named, as the keyword of the same name.
void addKeywords(Bracketed &call, Operation *op, ArrayRef<StringRef> names) {
  for (StringRef name : names) {
    Attribute value = op->getAttr(name);
    if (auto list = dyn_cast_or_null<DenseI64ArrayAttr>(value))
      call.items.push_back(name.str() + "=" + pythonList(list));
    else if (value)
      call.items.push_back(name.str() + "=" + llvm::itostr(cast<IntegerAttr>(value).getInt()));
  }
}

Bracketed convolutionCall(StringRef function, ArrayRef<std::string> operands) {
  Bracketed call{function.str() + "(",
                 {"input_tensor=" + operands[0], "weight_tensor=" + operands[1]}};
  if (operands.size() == 3)
    call.items.push_back("bias_tensor=" + operands[2]);
  call.items.push_back(onDevice);
  return call;
}

Bracketed conv2dCall(Operation *op, ArrayRef<std::string> operands) {
  Bracketed call = convolutionCall(op->getName().getStringRef(), operands);
  call.items.append(
      {channels("in_channels", op->getOperand(0)), channels("out_channels", op->getResult(0))});
  addKeywords(call, op,
              {"batch_size", "input_height", "input_width", "kernel_size", "stride", "padding",
               "output_padding", "dilation", "groups"});
  if (isa<ConvTranspose2dOp>(op))
    call.items.push_back("mirror_kernel=False");
  call.items.append({typeOf(op), "compute_config=COMPUTE", inDram});
  return call;
}

Bracketed conv3dCall(Conv3dOp op, ArrayRef<std::string> operands) {
  Bracketed call = convolutionCall("ttnn.experimental.conv3d", operands);
  call.items.push_back(channels("output_channels", op));
  addKeywords(call, op, {"kernel_size", "stride", "padding"});
  std::string config = "config=conv3d_config(device, " + ttnnType(op.getType().getElementType()) +
                       ", C_in_block=" + llvm::utostr(op.getCInBlock()) + ")";
  call.items.append({"padding_mode=\"zeros\"", typeOf(op), config, precisely});
  return call;
}

Bracketed poolCall(Operation *op, const std::string &x) {
  Bracketed call{op->getName().getStringRef().str() + "(", {x}};
  addKeywords(call, op, {"batch_size", "input_h", "input_w"});
  call.items.push_back(channels("channels", op->getResult(0)));
  addKeywords(call, op, {"kernel_size", "stride", "padding", "dilation", "divisor_override"});
  call.items.push_back(inDram);
  return call;
}

Bracketed elementwiseCall(ElementwiseOp op, ArrayRef<std::string> operands) {
  Bracketed call{"ttnn." + op.getFunction().str() + "(", SmallVector<std::string>(operands)};
  if (std::optional<APFloat> scalar = op.getScalar())
    call.items.push_back(numberFor(op, *scalar));
  if (op.getFunction() == "divide" && isa<IntegerType>(op.getType().getElementType()))
    call.items.push_back("rounding_mode=\"trunc\"");
  return call;
}

std::string padding(PadOp op) {
  SmallVector<std::string> pairs;
  for (auto [low, high] : llvm::zip_equal(op.getLow(), op.getHigh()))
    pairs.push_back(pythonList({low, high}));
  return "[" + llvm::join(pairs, ", ") + "]";
}

} // namespace

Bracketed ttnnCall(Operation *op, ArrayRef<std::string> operands) {
  std::string shape = pythonList(shapeOf(op->getResult(0)));
  // A call with the operands first, of the function that has the op's name unless one is given.
  auto call = [&](ArrayRef<std::string> more, StringRef function = {}) {
    Bracketed result{(function.empty() ? op->getName().getStringRef() : function).str() + "(",
                     SmallVector<std::string>(operands)};
    llvm::append_range(result.items, more);
    return result;
  };
  return llvm::TypeSwitch<Operation *, Bracketed>(op)
      .Case([&](FullOp op) {
        return call({shape, numberFor(op, op.getFillValue()), typeOf(op), "layout=" + layoutOf(op),
                     onDevice});
      })
      .Case([&](FromTorchOp op) {
        return storageOf(op) == Storage::Host
                   ? call({typeOf(op)})
                   : call({typeOf(op), "layout=" + layoutOf(op), onDevice});
      })
      .Case([&](ToLayoutOp) { return call({layoutOf(op)}); })
      .Case([&](TypecastOp op) { return call({ttnnType(op.getType().getElementType())}); })
      .Case([&](ReshapeOp) { return call({shape}); })
      .Case([&](PermuteOp op) { return call({pythonList(op.getDims())}); })
      .Case([&](RepeatOp op) { return call({pythonList(op.getRepeatDims())}); })
      .Case([&](SliceOp op) {
        return call({pythonList(op.getSliceStart()), pythonList(op.getSliceEnd()),
                     pythonList(op.getSliceStep())});
      })
      .Case([&](PadOp op) { return call({padding(op), "value=" + numberFor(op, op.getValue())}); })
      .Case([&](ConcatOp op) -> Bracketed {
        return {"ttnn.concat([", SmallVector<std::string>(operands),
                "], dim=" + llvm::utostr(op.getDim()) + ")"};
      })
      .Case([&](ElementwiseOp op) { return elementwiseCall(op, operands); })
      .Case([&](ReduceOp op) {
        return call({"dim=" + pythonList(op.getDim()), "keepdim=True", precisely},
                    "ttnn." + op.getFunction().str());
      })
      .Case([&](SoftmaxOp op) {
        return call({"dim=" + llvm::utostr(op.getDim()), "numeric_stable=True", precisely});
      })
      .Case([&](LinearOp op) -> Bracketed {
        if (!op.getBias())
          return call({typeOf(op), precisely}, "ttnn.matmul");
        return {"ttnn.linear(",
                {operands[0], operands[1], "bias=" + operands[2], typeOf(op), precisely}};
      })
      .Case<Conv2dOp, ConvTranspose2dOp>([&](Operation *) { return conv2dCall(op, operands); })
      .Case([&](PrepareConv3dWeightsOp op) -> Bracketed {
        return {"ttnn.experimental.prepare_conv3d_weights(",
                {"weight_tensor=" + operands[0], "C_in_block=" + llvm::utostr(op.getCInBlock()),
                 onDevice}};
      })
      .Case([&](Conv3dOp op) { return conv3dCall(op, operands); })
      .Case<MaxPool2dOp, AvgPool2dOp>([&](Operation *) { return poolCall(op, operands[0]); })
      .Default(call({}));
}

} // namespace faltung::ttnn
