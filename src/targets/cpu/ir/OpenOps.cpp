#include "targets/cpu/ir/OpenOps.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "targets/cpu/ir/OpenOps.cpp.inc"

void faltung::cpu::CpuDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "targets/cpu/ir/OpenOps.cpp.inc"
      >();
}
