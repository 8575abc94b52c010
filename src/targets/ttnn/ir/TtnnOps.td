include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TtnnDialect : Dialect {
  let name = "ttnn";
  let cppNamespace = "::faltung::ttnn";
  let description = [{
    The calls of Tenstorrent's TTNN library that Faltung emits. An op is one call, its attributes
    are that call's keywords, and its verifier states what the library demands. A tensor's encoding
    says where it is stored (Storage.h); before `ttnn-place-tensors` it has none. Loops and branches
    stay StableHLO's (Indices.h). An op must fit the chips that its module names (Chip.h).
  }];
  let hasOperationAttrVerify = 1;
}

def Tensor : StaticShapeTensorOf<[F32, BF16, I32, UI32]>;
def FloatTensor : StaticShapeTensorOf<[F32, BF16]>;
def Bf16Tensor : StaticShapeTensorOf<[BF16]>;
def RowNumbers : StaticShapeTensorOf<[UI32]>;
defvar Sizes = DenseI64ArrayAttr;

def FitsStorage : NativeOpTrait<"FitsStorage"> { let cppNamespace = "::faltung::ttnn"; }

class TtnnOp<string mnemonic, dag inputs, bit verified = 1, Type output = Tensor>
    : Op<TtnnDialect, mnemonic, [Pure, FitsStorage]> {
  let arguments = inputs;
  let results = (outs output:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = verified;
}

// Sources. A constant and a range are PyTorch tensors.
def ConstantOp : TtnnOp<"constant", (ins ElementsAttr:$value)>;
def ArangeOp : TtnnOp<"arange", (ins)>;
def FullOp : TtnnOp<"full", (ins F64Attr:$fill_value)>;

// Changes of storage and of element type.
class TransferOp<string mnemonic> : TtnnOp<mnemonic, (ins Tensor:$input)>;
def FromTorchOp : TransferOp<"from_torch">;
def ToTorchOp : TransferOp<"to_torch">;
def ToLayoutOp : TransferOp<"to_layout">;
def FromDeviceOp : TransferOp<"from_device">;
def TypecastOp : TtnnOp<"typecast", (ins Tensor:$input)>;
def BitcastOp : TtnnOp<"bitcast", (ins Tensor:$input)>;

// Data movement. On a PyTorch tensor it is done by PyTorch, which alone has `flip`.
def ReshapeOp : TtnnOp<"reshape", (ins Tensor:$input)>;
def PermuteOp : TtnnOp<"permute", (ins Tensor:$input, Sizes:$dims)>;
def SliceOp : TtnnOp<"slice",
    (ins Tensor:$input, Sizes:$slice_start, Sizes:$slice_end, Sizes:$slice_step)>;
def PadOp : TtnnOp<"pad", (ins Tensor:$input, Sizes:$low, Sizes:$high, F64Attr:$value)>;
def ConcatOp : TtnnOp<"concat", (ins Variadic<Tensor>:$inputs, I64Attr:$dim)>;
def RepeatOp : TtnnOp<"repeat", (ins Tensor:$input, Sizes:$repeat_dims)>;
def UpsampleOp : TtnnOp<"upsample", (ins FloatTensor:$input, Sizes:$scale_factor), 1, FloatTensor> {
  let description = "Repeats the rows and the columns of [N, H, W, C].";
}
def FlipOp : TtnnOp<"flip", (ins Tensor:$input, Sizes:$dims)>;

// Data movement by an index, which is the last operand and which Python computes (Indices.h). It is
// clamped as in StableHLO. On the device these are slices and a concat, chosen in each step.
def Positions : StaticShapeTensorOf<[I32, I64]>;
def Mask : StaticShapeTensorOf<[I1]>;
def SliceRowsOp : TtnnOp<"slice_rows", (ins Tensor:$input, Positions:$start, I64Attr:$dim)>;
def UpdateRowsOp : TtnnOp<"update_rows",
    (ins Tensor:$input, Tensor:$update, Positions:$start, I64Attr:$dim)> {
  let description = "A PyTorch tensor is overwritten.";
}
def GatherRowsOp : TtnnOp<"gather_rows", (ins Tensor:$input, Positions:$rows, I64Attr:$dim)>;
def SelectRowsOp : TtnnOp<"select_rows", (ins Tensor:$input, Optional<Tensor>:$other, Mask:$mask,
                                              I64Attr:$dim, OptionalAttr<F64Attr>:$fill)> {
  let description = "The rows of `input` where the mask is true, and else of `other` or `fill`.";
}
// An index as data, in a PyTorch vector.
def FromIndexOp : TtnnOp<"from_index", (ins AnyTypeOf<[Positions, Mask]>:$index)>;
// Data as an index. The host waits for the device.
def ToIndexOp : TtnnOp<"to_index", (ins StaticShapeTensorOf<[I32]>:$input), 1, Positions>;

// Data movement along the last axis, by positions that are on the device.
def TakeAlongOp : TtnnOp<"gather", (ins Tensor:$input, RowNumbers:$index)>;
def PutAlongOp : TtnnOp<"scatter",
    (ins Tensor:$input, RowNumbers:$index, Tensor:$src, OptionalAttr<StrAttr>:$reduce)>;
def ArgmaxOp : TtnnOp<"argmax", (ins Tensor:$input), 1, RowNumbers> {
  let description = "The first of the largest elements, or the first NaN, with `keepdim`.";
}
def ArgsortOp : TtnnOp<"sort", (ins StaticShapeTensorOf<[F32]>:$input), 1, RowNumbers> {
  let description = "Only the positions, in a stable order. The elements must be finite.";
}

// Arithmetic.
def GuardOp : TtnnOp<"guard", (ins Tensor:$input, StaticShapeTensorOf<[F32]>:$has_wrapped,
                                   StrAttr:$subject)> {
  let description = "Gives `input`, or raises an error unless the one number in `has_wrapped` is 0.";
}
def ElementwiseOp : TtnnOp<"elementwise",
    (ins StrAttr:$function, Variadic<Tensor>:$inputs, OptionalAttr<F64Attr>:$scalar)> {
  let description = [{
    One of the functions of Functions.h. Axes of size 1 are broadcast. `scalar` stands for the
    second operand of a binary function.
  }];
  let assemblyFormat = "$function $inputs attr-dict `:` functional-type(operands, results)";
}
def ReduceOp : TtnnOp<"reduce", (ins StrAttr:$function, Tensor:$input, Sizes:$dim)> {
  let description = "`sum`, `max` or `min`, with `keepdim`.";
  let assemblyFormat = "$function $input attr-dict `:` functional-type(operands, results)";
}
def SoftmaxOp : TtnnOp<"softmax", (ins FloatTensor:$input, I64Attr:$dim), 1, FloatTensor>;
def EmbeddingOp : TtnnOp<"embedding", (ins RowNumbers:$input, Bf16Tensor:$weight), 1, Bf16Tensor>;

// Norms. Their factors are a weight and a bias, or the weight alone, or none.
class NormOp<string mnemonic, dag attributes = (ins)> : TtnnOp<mnemonic,
    !con((ins FloatTensor:$input, Variadic<FloatTensor>:$factors, F32Attr:$epsilon), attributes),
    1, FloatTensor>;
def LayerNormOp : NormOp<"layer_norm">;
def RmsNormOp : NormOp<"rms_norm">;
def GroupNormOp : NormOp<"group_norm",
    (ins I64Attr:$num_groups, Sizes:$core_grid, I64Attr:$num_out_blocks)> {
  let description = "Takes [N, 1, H * W, C], and factors in rows of 32. The grid is (x, y).";
}
def AttentionOp : TtnnOp<"scaled_dot_product_attention",
    (ins Bf16Tensor:$query, Bf16Tensor:$key, Bf16Tensor:$value, Optional<Bf16Tensor>:$attn_mask,
         F32Attr:$scale, BoolAttr:$is_causal, I64Attr:$chunk_size), 1, Bf16Tensor>;

// Products, whose optional bias is their third operand. `linear` without one is `matmul`.
class ProductOp<string mnemonic, dag attributes = (ins)> : TtnnOp<mnemonic,
    !con((ins FloatTensor:$input, FloatTensor:$weight, Optional<FloatTensor>:$bias), attributes),
    1, FloatTensor>;
def LinearOp : ProductOp<"linear">;

// 2D windows take [1, 1, N * H * W, C]. Padding is (top, bottom, left, right).
// Their last attributes are a WindowPlan (CoreMemory.h).
defvar Plan = (ins DefaultValuedStrAttr<StrAttr, "height">:$sharding,
    DefaultValuedAttr<I64Attr, "0">:$slice_axis, DefaultValuedAttr<I64Attr, "1">:$num_slices,
    DefaultValuedAttr<I64Attr, "32">:$act_block_h);
defvar Conv2dWindow = (ins
    I64Attr:$batch_size, I64Attr:$input_height, I64Attr:$input_width, Sizes:$kernel_size,
    Sizes:$stride, Sizes:$padding, Sizes:$dilation, I64Attr:$groups);
def Conv2dOp : ProductOp<"conv2d", !con(Conv2dWindow, Plan)>;
def ConvTranspose2dOp : ProductOp<"conv_transpose2d",
    !con(Conv2dWindow, (ins Sizes:$output_padding), Plan)> {
  let description = "The filter is [C, O / groups, H, W], and is not mirrored.";
}

def PrepareConv3dWeightsOp : TtnnOp<"prepare_conv3d_weights",
    (ins FloatTensor:$weight, I64Attr:$C_in_block), 1, FloatTensor>;
def Conv3dOp : ProductOp<"conv3d",
    (ins Sizes:$kernel_size, Sizes:$stride, Sizes:$padding, I64Attr:$C_in_block)>;

class PoolOp<string mnemonic, dag attributes> : TtnnOp<mnemonic,
    !con((ins Bf16Tensor:$input, I64Attr:$batch_size, I64Attr:$input_h, I64Attr:$input_w,
              Sizes:$kernel_size, Sizes:$stride, Sizes:$padding), attributes, Plan),
    1, Bf16Tensor>;
def MaxPool2dOp : PoolOp<"max_pool2d", (ins Sizes:$dilation)>;
def AvgPool2dOp : PoolOp<"avg_pool2d", (ins I64Attr:$divisor_override)>;
