#include "targets/cpu/schedule/GenerateKernels.h"

#include "targets/cpu/kernels/GenerateKernel.h"
#include "targets/cpu/schedule/HostOps.h"

using namespace mlir;

namespace faltung::cpu {

LogicalResult generateKernels(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (!function->hasAttr(host::kernelAttributeName))
      continue;
    // A kernel that is compiled alone has lost its summary.
    host::KernelSummary summary;
    if (function->hasAttrOfType<DictionaryAttr>(host::kernelAttributeName))
      summary = host::KernelSummary::readFrom(function);
    summary.scratchBytes = generateKernel(function);
    summary.attachTo(function);
  }
  return success();
}

} // namespace faltung::cpu
