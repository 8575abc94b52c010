// RUN: faltung-opt %s --graph-pipeline='argument-types={forward=constant, _}' | FileCheck %s --check-prefix GRAPH
// RUN: faltung-opt %s --cpu-planning-pipeline='cpu=x86-64-v2 math=strict' | FileCheck %s --check-prefix PLANNED
// RUN: faltung-opt %s --cpu-pipeline='entry=square cpu=x86-64-v2' | FileCheck %s --check-prefix LLVM
// RUN: not faltung-opt %s --graph-pipeline='entry=main' 2>&1 | FileCheck %s --check-prefix ABSENT
// RUN: not faltung-opt %s --cpu-pipeline=math=loose 2>&1 | FileCheck %s --check-prefix OPTION
// OPTION: math must be 'fast' or 'strict', not 'loose'

// GRAPH: func @forward(%[[X:.*]]: tensor<8xf32> {faltung.argument_type = "constant"},
// GRAPH-SAME: tensor<8xf32> {faltung.argument_type = "parameter"})
// GRAPH-NEXT: stablehlo.multiply %[[X]], %[[X]]
// GRAPH-NOT: func

// PLANNED: cpu.target = "x86-64-v2"
// PLANNED: kernel.map
// PLANNED-NOT: kernel.map

// LLVM: llvm.func @faltung_run

// ABSENT: error: the model has no function 'main'; it has: forward, square

func.func @forward(%x: tensor<8xf32>,
                   %w: tensor<8xf32> {ttcore.argument_type = #ttcore.argument_type<parameter>}) -> tensor<8xf32> {
  %0 = call @square(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = stablehlo.add %0, %w : tensor<8xf32>
  return %1 : tensor<8xf32>
}

func.func @square(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = chlo.square %x : tensor<8xf32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
