#ifndef FALTUNG_CPU_OPEN_OPS
#define FALTUNG_CPU_OPEN_OPS

include "targets/cpu/ir/PlanAttr.td"

def Cpu_ChainOp : Op<Cpu_Dialect, "chain", [Pure]> {
  let summary = "Planned convolutions as one kernel, each reading the last one's result";
  let description = [{
    Those results are never whole. Each task takes its share of the last convolution's blocks, and keeps
    just what they need in its scratch memory (`planning/ChainSchedule.h`).
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$tasks);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "`in` $tasks `tasks` attr-dict `:` type($result) $body";
}

// An *open* op is one task of a kernel, with the sizes left out. It is all that a generator sees, so
// the code that comes of it is right for whatever its operands hold. Those are indices, each a
// constant or a number from the dispatch's table, and at least 1.
//
// Its regions are scalar regions as in the `kernel` dialect, but they load from and store to flat
// memrefs, and may capture scalars. A tensor's strides are such scalars:
//
//   %rows = arith.index_cast %first : i64 to index
//   ...
//   cpu.loops (%rows, %c32) pieces (%piece, %c2) grid (%tasks, %c1) lanes 16 along 1 {
//   ^bb0(%row: index, %channel: index):
//     %start = arith.muli %row, %stride : index
//     %at = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%channel, %start)
//     %value = memref.load %x[%at]
//     ...
class Cpu_OpenOp<string mnemonic, list<Trait> traits = []> : Op<Cpu_Dialect, mnemonic, traits>;

def Cpu_OpenLoopsOp : Cpu_OpenOp<"loops", [AttrSizedOperandSegments]> {
  let summary = "A piece of a nest of independent loops: a map, an update or a reduction";
  let description = [{
    The loop at `lane_loop` runs `lanes` indices in each step. A task takes `pieces` steps of each
    loop, and there are `grid` tasks along each.

    With `spans` the last loop is that of the lanes, and consists of stretches of those lengths. Each has
    a region, whose last index starts at 0, and takes its own steps. Otherwise there is one region.

    With `kinds` it is a reduction. The region then takes more indices, below `reduced`, and yields what
    is combined into `outputs`, which are row-major over `extents`. `lane_loop` counts those too.
    With a `sweep`, a task takes only that many steps of the first reduced loop at a time, for all of its
    part of the loop of lanes, and keeps the totals in `outputs` meanwhile.
  }];
  let arguments = (ins
    Variadic<Index>:$extents, Variadic<Index>:$pieces, Variadic<Index>:$grid,
    Variadic<Index>:$spans, Variadic<Index>:$reduced, Variadic<AnyMemRef>:$outputs, I64Attr:$lanes,
    I64Attr:$lane_loop, OptionalAttr<StrArrayAttr>:$kinds, OptionalAttr<I64Attr>:$sweep);
  let regions = (region VariadicRegion<SizedRegion<1>>:$bodies);
  let assemblyFormat = [{
    ` ` `(` $extents `)` `pieces` ` ` `(` $pieces `)` `grid` ` ` `(` $grid `)` `lanes` $lanes `along` $lane_loop
    (`spans` ` ` `(` $spans^ `)`)?
    ($kinds^ `over` ` ` `(` $reduced `)` `into` $outputs `:` type($outputs))? attr-dict-with-keyword $bodies
  }];
}

def Cpu_OpenConvOp : Cpu_OpenOp<"conv", [AttrSizedOperandSegments]> {
  let summary = "One task of a `kernel.conv`";
  let description = [{
    `geometry` has a 1 for each extent, and `plan` has its usual block, for which scratch memory is laid
    out. The real ones are `inputs`, `outputs` and `block`, and there are `blocks` along each axis. The
    blocks of output channels are counted outside those, or inside, and `channel_blocks` has how many
    there are in either place. No window reaches further than `overhangs` past the input's end.

    In a chain it has a `task` of its own, and the first `used_scratch` bytes are not its to use.

    The output region stores the result. It takes one more index, which is what `start` yields, and
    yields the terms of the totals. Along each of (y..., group, output channel) there is a total for
    each block where `summed` says so, and otherwise for each output.

    It has a filter region if the plan reads the filter in place.
  }];
  let arguments = (ins
    Variadic<Index>:$inputs, Variadic<Index>:$outputs, Variadic<Index>:$block,
    Variadic<Index>:$blocks, Variadic<Index>:$channel_blocks, AnyMemRef:$packed,
    Variadic<AnyMemRef>:$totals, Optional<Index>:$task, DefaultValuedAttr<I64Attr, "0">:$used_scratch,
    Kernel_GeometryAttr:$geometry, Cpu_PlanAttr:$plan,
    DenseI64ArrayAttr:$overhangs, UnitAttr:$unsigned_input, UnitAttr:$input_is_positions_last,
    UnitAttr:$result_is_positions_last, OptionalAttr<StrArrayAttr>:$kinds,
    OptionalAttr<DenseBoolArrayAttr>:$summed);
  let regions = (region SizedRegion<1>:$input, SizedRegion<1>:$output, SizedRegion<1>:$start,
                        MaxSizedRegion<1>:$filter);
  let assemblyFormat = [{
    qualified($geometry) `from` ` ` `(` $inputs `)` `to` ` ` `(` $outputs `)` `block` ` ` `(` $block `)`
    `grid` ` ` `(` $blocks `)` `by` ` ` `(` $channel_blocks `)` `packed` $packed `:` type($packed)
    (`task` $task^)? (`totals` $totals^ `:` type($totals))? attr-dict `input` $input `output` $output
    `start` $start (`filter` $filter^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::Type getSumType() {
      ::mlir::Region &output = getOutput();
      return output.getArgument(output.getNumArguments() - 2).getType();
    }
  }];
}

def Cpu_OpenAttentionOp : Cpu_OpenOp<"attention"> {
  let summary = "One task of a `kernel.attention`";
  let description = [{
    A task takes `panels` panels, at most `most_panels`, of `columns` queries each, and there are `blocks`
    tasks in each group. A register tile has `rows` keys or features. There are no fewer queries than
    columns, nor keys than rows. `halvings` is the logarithm of the number of keys to base 2, rounded up.
  }];
  let arguments = (ins
    Index:$groups, Index:$query_count, Index:$key_count, Index:$panels, Index:$blocks, F32:$halvings,
    AnyMemRef:$queries, AnyMemRef:$keys, AnyMemRef:$values, AnyMemRef:$output, I64Attr:$features,
    I64Attr:$value_features, I64Attr:$most_panels, I64Attr:$rows, I64Attr:$columns, I64Attr:$lanes,
    UnitAttr:$zeroes_masked_rows);
  let regions = (region SizedRegion<1>:$score);
  let assemblyFormat = "operands attr-dict `:` type(operands) $score";
}

def Cpu_OpenPackOp : Cpu_OpenOp<"pack"> {
  let summary = "One task of a `kernel.pack_filter`: a panel of one block of input channels";
  let arguments = (ins AnyMemRef:$packed, Kernel_GeometryAttr:$geometry, Cpu_PlanAttr:$plan,
                       UnitAttr:$unsigned_filter);
  let regions = (region SizedRegion<1>:$filter);
  let assemblyFormat = "qualified($geometry) `into` $packed `:` type($packed) attr-dict-with-keyword $filter";
}

#endif
