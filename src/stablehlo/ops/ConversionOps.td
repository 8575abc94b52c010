include "stablehlo/ops/Base.td"

def ConvertOp : StableHLO_CompactOp<"convert", [Pointwise]> {
  let arguments = (ins Tensor:$operand);
  let results = (outs Tensor:$result);
}

def BitcastConvertOp : StableHLO_Op<"bitcast_convert", [Pure]> {
  let arguments = (ins Tensor:$operand);
  let results = (outs Tensor:$result);
  let assemblyFormat = "$operand" # typeSuffix;
  let hasVerifier = 1;
}

def ReducePrecisionOp : StableHLO_Op<"reduce_precision", [Pointwise, ShapeRule<>]> {
  let arguments = (ins FloatTensor:$operand, I32Attr:$exponent_bits, I32Attr:$mantissa_bits);
  let results = (outs Tensor:$output);
  let hasCustomAssemblyFormat = 1;
}

def QuantizedTensor : TensorOfKinds<["Quantized"], "quantised numbers">;

def UniformQuantizeOp : StableHLO_CompactOp<"uniform_quantize", [Pointwise]> {
  let arguments = (ins FloatTensor:$operand);
  let results = (outs QuantizedTensor:$result);
}

def UniformDequantizeOp : StableHLO_CompactOp<"uniform_dequantize", [Pointwise, ShapeRule<>]> {
  let arguments = (ins QuantizedTensor:$operand);
  let results = (outs Tensor:$result);
}
