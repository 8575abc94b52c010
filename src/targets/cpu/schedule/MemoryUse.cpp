#include "targets/cpu/schedule/MemoryUse.h"

#include "runtime/Abi.h"
#include "support/Invariant.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace faltung::cpu {

MemoryUse findMemoryUse(ModuleOp module) {
  MemoryUse use{.needs = {.prepared = host::getBlockBytes(module, host::preparedAttributeName),
                          .state = host::getBlockBytes(module, host::stateAttributeName)}};
  use.arguments.resize(module->getAttrOfType<IntegerAttr>(host::argumentsAttributeName).getInt(),
                       {.prepare = false, .run = false});
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function->hasAttr(host::kernelAttributeName))
      use.needs.scratch =
          std::max(use.needs.scratch, host::KernelSummary::readFrom(function).scratchBytes);
    if (!function->hasAttr(host::arenaAttributeName))
      continue;
    bool inPrepare = function.getName() == FALTUNG_PREPARE_SYMBOL;
    (inPrepare ? use.needs.prepareArena : use.needs.arena) =
        host::getBlockBytes(function, host::arenaAttributeName);
    int64_t fileBytes = host::getBlockBytes(function, host::fileAttributeName);
    invariant(!inPrepare || fileBytes == 0, "weights are prepared without a file");
    use.needs.file += fileBytes;

    auto noteAccess = [&](host::PlaceAttr place) {
      if (place.getSpace() != host::Space::Argument)
        return;
      runtime::ArgumentUse &argument = use.arguments[place.getNumber()];
      (inPrepare ? argument.prepare : argument.run) = true;
    };
    function->walk([&](Operation *op) {
      if (auto dispatch = dyn_cast<host::DispatchOp>(op))
        llvm::for_each(dispatch.getPlaces().getAsRange<host::PlaceAttr>(), noteAccess);
      else if (auto load = dyn_cast<host::LoadOp>(op))
        noteAccess(load.getPlace());
    });
  }
  return use;
}

} // namespace faltung::cpu
