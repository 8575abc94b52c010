include "stablehlo/ops/Base.td"

class ContractionOp<string mnemonic, list<Trait> traits = [ShapeOnlyRule]>
    : StableHLO_Op<mnemonic, [Pure] # traits> {
  let results = (outs Tensor:$result);
}

def ConvolutionOp : ContractionOp<"convolution"> {
  let description = "Convolution.h reads and creates this op with its defaults filled in.";
  let arguments = (ins
    Tensor:$lhs, Tensor:$rhs,
    OptionalAttr<DenseI64ArrayAttr>:$window_strides, OptionalAttr<I64ElementsAttr>:$padding,
    OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation, OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
    OptionalAttr<DenseBoolArrayAttr>:$window_reversal,
    ConvDimensionNumbersAttr:$dimension_numbers,
    I64Attr:$feature_group_count, I64Attr:$batch_group_count,
    OptionalAttr<PrecisionConfigAttr>:$precision_config);
  let assemblyFormat = [{
    `(` operands `)` `dim_numbers` `=` custom<ConvolutionLayouts>($dimension_numbers) `,`
    `window` `=` `{` custom<Window>($window_strides, $padding, $lhs_dilation, $rhs_dilation,
                                    $window_reversal) `}`
  }] # typeSuffix;
}

def DynamicConvOp : ContractionOp<"dynamic_conv"> {
  let arguments = (ins
    Tensor:$lhs, Tensor:$rhs, SizesTensor:$padding,
    OptionalAttr<DenseI64ArrayAttr>:$window_strides,
    OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation, OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
    OptionalAttr<DenseBoolArrayAttr>:$window_reversal,
    ConvDimensionNumbersAttr:$dimension_numbers,
    I64Attr:$feature_group_count, I64Attr:$batch_group_count,
    OptionalAttr<PrecisionConfigAttr>:$precision_config);
}

def DotOp : ContractionOp<"dot"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, OptionalAttr<PrecisionConfigAttr>:$precision_config);
  let assemblyFormat = "$lhs `,` $rhs `` custom<Precisions>($precision_config)" # typeSuffix;
}

def DotGeneralOp : ContractionOp<"dot_general"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, DotDimensionNumbersAttr:$dot_dimension_numbers,
                       OptionalAttr<PrecisionConfigAttr>:$precision_config,
                       OptionalAttr<DotAlgorithmAttr>:$algorithm);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` custom<DotOptions>($dot_dimension_numbers, $precision_config, $algorithm)
  }] # typeSuffix;
}

def EinsumOp : ContractionOp<"einsum", []> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, StrAttr:$einsum_config);
  let assemblyFormat = "$lhs `,` $rhs `,` `config` `=` $einsum_config" # typeSuffix;
}

def UnaryEinsumOp : ContractionOp<"unary_einsum", []> {
  let arguments = (ins Tensor:$operand, StrAttr:$einsum_config);
  let assemblyFormat = "$operand `,` `config` `=` $einsum_config" # typeSuffix;
}
