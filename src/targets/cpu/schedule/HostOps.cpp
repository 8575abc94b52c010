#include "targets/cpu/schedule/HostOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "targets/cpu/schedule/HostDialect.cpp.inc"
#include "targets/cpu/schedule/HostEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "targets/cpu/schedule/HostAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "targets/cpu/schedule/HostOps.cpp.inc"

namespace faltung::cpu::host {

void HostDialect::initialize() {
  addAttributes<PlaceAttr>();
  addOperations<
#define GET_OP_LIST
#include "targets/cpu/schedule/HostOps.cpp.inc"
      >();
}

LogicalResult CopyOp::verify() {
  Space space = getTo().getSpace();
  if (space == Space::Argument || space == Space::Constant)
    return emitOpError("writes to an argument or a constant");
  // Results and pieces have numbers, and the blocks offsets.
  uint64_t reach = space == Space::Result || space == Space::Prepared ? 1 : getBytes();
  uint64_t distance = std::abs(getFrom().getNumber() - getTo().getNumber());
  if (getFrom().getSpace() == space && distance < reach)
    return emitOpError("copies between places that overlap");
  return success();
}

KernelSummary KernelSummary::readFrom(Operation *kernel) {
  auto fields = kernel->getAttrOfType<DictionaryAttr>(kernelAttributeName);
  return {.tasks = fields.getAs<IntegerAttr>("tasks").getInt(),
          .scratchBytes = fields.getAs<IntegerAttr>("scratch").getInt(),
          .flops = fields.getAs<IntegerAttr>("flops").getInt(),
          .name = fields.getAs<StringAttr>("name").str(),
          .algorithm = fields.getAs<StringAttr>("algorithm").str()};
}

void KernelSummary::attachTo(Operation *kernel) const {
  Builder builder(kernel);
  kernel->setAttr(kernelAttributeName,
                  builder.getDictionaryAttr({{"tasks", builder.getI64IntegerAttr(tasks)},
                                             {"scratch", builder.getI64IntegerAttr(scratchBytes)},
                                             {"flops", builder.getI64IntegerAttr(flops)},
                                             {"name", builder.getStringAttr(name)},
                                             {"algorithm", builder.getStringAttr(algorithm)}}));
}

} // namespace faltung::cpu::host
