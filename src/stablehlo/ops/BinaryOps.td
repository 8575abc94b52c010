include "stablehlo/ops/Base.td"

class BinaryOp<string mnemonic, Type accepted, list<Trait> traits = []>
    : StableHLO_CompactOp<mnemonic, [Pointwise, ShapeRule<"inferElementwise(check)">] # traits> {
  let arguments = (ins accepted:$lhs, accepted:$rhs);
  let results = (outs Tensor:$result);
}

def AddOp : BinaryOp<"add", Tensor, [Commutative]>;
def AndOp : BinaryOp<"and", BitsTensor, [Commutative]>;
def Atan2Op : BinaryOp<"atan2", InexactTensor>;
def DivOp : BinaryOp<"divide", NumberTensor>;
def MaxOp : BinaryOp<"maximum", Tensor, [Commutative]>;
def MinOp : BinaryOp<"minimum", Tensor, [Commutative]>;
def MulOp : BinaryOp<"multiply", Tensor, [Commutative]>;
def OrOp : BinaryOp<"or", BitsTensor, [Commutative]>;
def PowOp : BinaryOp<"power", NumberTensor>;
def RemOp : BinaryOp<"remainder", NumberTensor>;
def ShiftLeftOp : BinaryOp<"shift_left", IntTensor>;
def ShiftRightArithmeticOp : BinaryOp<"shift_right_arithmetic", IntTensor>;
def ShiftRightLogicalOp : BinaryOp<"shift_right_logical", IntTensor>;
def SubtractOp : BinaryOp<"subtract", NumberTensor>;
def XorOp : BinaryOp<"xor", BitsTensor, [Commutative]>;

def ComplexOp : StableHLO_Op<"complex", [Pointwise, ShapeRule<"inferComplex(check)">]> {
  let arguments = (ins FloatTensor:$lhs, FloatTensor:$rhs);
  let results = (outs Tensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` custom<ComplexTypes>(type($lhs), type($rhs), type($result))
  }];
}

def CompareOp : StableHLO_Op<"compare", [Pointwise, ShapeRule<>]> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, ComparisonDirectionAttr:$comparison_direction,
                       OptionalAttr<ComparisonTypeAttr>:$compare_type);
  let results = (outs Tensor:$result);
  let assemblyFormat = "$comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)?" # typeSuffix;
}

// The predicate of select and the bounds of clamp may be scalars, so neither is Elementwise.
def SelectOp : StableHLO_Op<"select", [Pure, ShapeRule<>]> {
  let arguments = (ins BoolTensor:$pred, Tensor:$on_true, Tensor:$on_false);
  let results = (outs Tensor:$result);
  let assemblyFormat = [{
    $pred `,` $on_true `,` $on_false attr-dict `:`
    custom<SelectTypes>(type($pred), type($on_true), type($on_false), type($result))
  }];
}

def ClampOp : StableHLO_CompactOp<"clamp", [Pure, ShapeRule<>]> {
  let arguments = (ins Tensor:$min, Tensor:$operand, Tensor:$max);
  let results = (outs Tensor:$result);
}
