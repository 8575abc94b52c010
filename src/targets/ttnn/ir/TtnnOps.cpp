#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/Builders.h"

#include "targets/ttnn/ir/TtnnDialect.cpp.inc"

#define GET_OP_CLASSES
#include "targets/ttnn/ir/TtnnOps.cpp.inc"

void faltung::ttnn::TtnnDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "targets/ttnn/ir/TtnnOps.cpp.inc"
      >();
}
