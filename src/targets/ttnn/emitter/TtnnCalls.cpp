#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/emitter/Calls.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::shapeOf;

constexpr const char *onDevice = "device=device", *inDram = "memory_config=ttnn.DRAM_MEMORY_CONFIG",
                     *precisely = "compute_kernel_config=precise(device)";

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

template <typename Op>
std::string slicesOf(Op op) {
  return llvm::formatv("slices({0}, {1})", op.getSliceAxis(), op.getNumSlices());
}

template <typename Op>
Bracketed conv2dCall(Op op, ArrayRef<std::string> operands) {
  Bracketed call = convolutionCall(op->getName().getStringRef(), operands);
  call.items.append(
      {channels("in_channels", op->getOperand(0)), channels("out_channels", op->getResult(0))});
  addKeywords(call, op,
              {"batch_size", "input_height", "input_width", "kernel_size", "stride", "padding",
               "output_padding", "dilation", "groups"});
  constexpr bool isTransposed = std::is_same_v<Op, ConvTranspose2dOp>;
  if (isTransposed)
    call.items.push_back("mirror_kernel=False");
  // The others leave their result in DRAM by themselves, and warn if they are told to.
  if (isTransposed && op.getNumSlices() == 1)
    call.items.push_back(inDram);
  call.items.append({typeOf(op), "compute_config=precise(device)"});
  if (productOf(op.getKernelSize()) == 1 && productOf(op.getStride()) == 1)
    call.items.push_back("conv_config=conv2d_config()");
  else
    call.items.append({llvm::formatv("conv_config=conv2d_config(\"{0}\", {1})", op.getSharding(),
                                     op.getActBlockH()),
                       (isTransposed ? "dram_slice_config=" : "slice_config=") + slicesOf(op)});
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

template <typename Op>
Bracketed poolCall(Op op, const std::string &x) {
  Bracketed call{op->getName().getStringRef().str() + "(", {x}};
  addKeywords(call, op, {"batch_size", "input_h", "input_w"});
  call.items.push_back(channels("channels", op->getResult(0)));
  addKeywords(call, op, {"kernel_size", "stride", "padding", "dilation", "divisor_override"});
  call.items.append({llvm::formatv("applied_shard_scheme=SHARDINGS[\"{0}\"]", op.getSharding()),
                     "dram_slice_config=" + slicesOf(op), "config_tensor_in_dram=True", inDram});
  if (std::is_same_v<Op, AvgPool2dOp>)
    call.items.push_back(precisely);
  return call;
}

std::string floatKeyword(StringRef name, const APFloat &value, Operation *op) {
  return name.str() + "=" +
         pythonNumber(value.convertToDouble(), Float32Type::get(op->getContext()));
}

template <typename Op>
Bracketed normCall(Op op, ArrayRef<std::string> operands) {
  Bracketed call{op->getName().getStringRef().str() + "(",
                 {operands[0], floatKeyword("epsilon", op.getEpsilon(), op)}};
  for (auto [keyword, factor] : llvm::zip(std::array{"weight=", "bias="}, operands.drop_front()))
    call.items.push_back(keyword + factor);
  if constexpr (std::is_same_v<Op, GroupNormOp>) {
    addKeywords(call, op, {"num_groups", "num_out_blocks"});
    call.items.append({llvm::formatv("core_grid=ttnn.CoreGrid(x={0}, y={1})", op.getCoreGrid()[0],
                                     op.getCoreGrid()[1]),
                       "inplace=False", "use_welford=True"});
  }
  call.items.push_back(precisely);
  return call;
}

Bracketed attentionCall(AttentionOp op, ArrayRef<std::string> operands) {
  Bracketed call{"ttnn.transformer.scaled_dot_product_attention(",
                 SmallVector<std::string>(operands)};
  if (op.getAttnMask())
    call.items.back().insert(0, "attn_mask=");
  call.items.append(
      {op.getIsCausal() ? "is_causal=True" : "is_causal=False",
       floatKeyword("scale", op.getScale(), op),
       llvm::formatv("program_config=attention_config(device, {0})", op.getChunkSize()),
       precisely});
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
        return call({shape,
                     pythonFill(op.getFillValue().convertToDouble(), op.getType().getElementType()),
                     typeOf(op), "layout=" + layoutOf(op), onDevice});
      })
      .Case([&](FromTorchOp op) {
        return storageOf(op) == Storage::Host
                   ? call({typeOf(op)})
                   : call({typeOf(op), "layout=" + layoutOf(op), onDevice});
      })
      .Case([&](ToLayoutOp) { return call({layoutOf(op)}); })
      .Case<TypecastOp, BitcastOp>(
          [&](auto op) { return call({ttnnType(op.getType().getElementType())}); })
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
      .Case<Conv2dOp, ConvTranspose2dOp>([&](auto op) { return conv2dCall(op, operands); })
      .Case([&](PrepareConv3dWeightsOp op) -> Bracketed {
        return {"ttnn.experimental.prepare_conv3d_weights(",
                {"weight_tensor=" + operands[0], "C_in_block=" + llvm::utostr(op.getCInBlock()),
                 onDevice}};
      })
      .Case([&](Conv3dOp op) { return conv3dCall(op, operands); })
      .Case<MaxPool2dOp, AvgPool2dOp>([&](auto op) { return poolCall(op, operands[0]); })
      .Case<LayerNormOp, RmsNormOp, GroupNormOp>([&](auto op) { return normCall(op, operands); })
      .Case([&](AttentionOp op) { return attentionCall(op, operands); })
      .Case([&](UpsampleOp op) { return call({pythonList(op.getScaleFactor())}); })
      .Case([&](ArgmaxOp) { return call({"dim=3", "keepdim=True"}); })
      .Case([&](ArgsortOp) -> Bracketed {
        return {"ttnn.sort(", {operands[0], "dim=3", "stable=True"}, ")[1]"};
      })
      .Case([&](TakeAlongOp) -> Bracketed {
        return {"ttnn.gather(", {operands[0], "3", operands[1]}};
      })
      .Case([&](PutAlongOp op) {
        Bracketed result{"ttnn.scatter(", {operands[0], "3", operands[1], operands[2]}};
        if (op.getReduce())
          result.items.push_back("reduce=" + pythonString(*op.getReduce()));
        return result;
      })
      .Case([&](GuardOp) { return call({}, "guard"); })
      .Default(call({}));
}

} // namespace faltung::ttnn
