#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "kernel/ir/KernelDialect.cpp.inc"
#include "kernel/ir/KernelInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "kernel/ir/KernelAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "kernel/ir/KernelOps.cpp.inc"

namespace faltung::kernel {
namespace {

struct KeepConstantsInRegions : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;
  bool shouldMaterializeInto(Region *) const override { return true; }
};

} // namespace

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "kernel/ir/KernelAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernel/ir/KernelOps.cpp.inc"
      >();
  addInterfaces<KeepConstantsInRegions>();
}

} // namespace faltung::kernel
