#ifndef FALTUNG_CPU_PLAN_ATTR
#define FALTUNG_CPU_PLAN_ATTR

include "kernel/ir/KernelOps.td"

def Cpu_Dialect : Dialect {
  let name = "cpu";
  let cppNamespace = "::faltung::cpu";
  let summary = "The plans of kernel ops, and the open ops that the generators take";
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = "void registerAttributes();";
}

def Cpu_PlanAttr
    : AttrDef<Cpu_Dialect, "Plan", [DeclareAttrInterfaceMethods<Kernel_PlanAttrInterface>]> {
  let mnemonic = "plan";
  let summary = "A `ConvPlan`";
  let description = [{
    The algorithm, the lists that are not empty, the sizes that are not 1, and the flags that are set:

    ```mlir
    #cpu.plan<winograd, tile = [1, 4, 4], block = [1, 2, 3], input_block = 64, output_block = 64,
              rows = 6, columns = 16, direct_rows = 6, lanes = 8, unroll = 4, streams_filter>
    ```

    The op that carries it checks that the generators can follow it (`VerifyPlan.cpp`).
  }];
  let parameters = (ins AttrParameter<"ConvPlan", "", "const ConvPlan &">:$plan);
  let hasCustomAssemblyFormat = 1;
}

#endif
