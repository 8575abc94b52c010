#include "targets/cpu/Measure.h"

#include "runtime/LoadOptions.h"
#include "runtime/MemoryEstimate.h"
#include "runtime/ProgramEncoding.h"
#include "targets/cpu/codegen/KernelCode.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/schedule/MemoryUse.h"
#include "targets/cpu/schedule/Storage.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// On the high side, since a plan that turns out too large has been compiled in vain.
constexpr int64_t emptyImageBytes = 16 << 10, imageBytesPerOp = 8;

runtime::MemoryEstimate estimateFor(const runtime::CodeVariant &variant, const Job &job) {
  return runtime::estimateMemory(job.signature, variant,
                                 runtime::threadCountOf(runtime::loadOptionsOf(job.options)));
}

} // namespace

Footprint measure(ModuleOp module, const Job &job) {
  MemoryUse use = findMemoryUse(module);
  runtime::MemoryEstimate estimate =
      estimateFor({.memory = use.needs, .argumentUses = std::move(use.arguments)}, job);
  int64_t code = emptyImageBytes, constants = 0;
  for (const Unit &kernel : listKernelUnits(module))
    code += kernel.ops * imageBytesPerOp;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasAttr(host::kernelAttributeName))
      return WalkResult::skip();
    code += imageBytesPerOp;
    if (auto constant = dyn_cast<host::ConstantOp>(op))
      constants += getTensorBytes(constant.getValue().getType());
    return WalkResult::advance();
  });
  code *= runtime::copiesOfCode;
  constants *= runtime::copiesOfCode;
  PlanTotals totals = PlanTotals::readFrom(module);
  using runtime::sumOfBytes;
  return {.inputsAndResults = sumOfBytes({estimate.inputs, estimate.results}),
          .weights = sumOfBytes({estimate.prepared, estimate.keptWeights, constants}),
          .overhead = estimate.scratch + estimate.filePages + code,
          .working = sumOfBytes({estimate.arena, estimate.state}),
          .peak = sumOfBytes({estimate.peak, code, constants}),
          .spare = totals.spareBytes,
          .time = totals.cycles};
}

int64_t peakOf(const Code &code, const Job &job) {
  return estimateFor(runtime::decodeVariant(code.bytes, job.signature), job).peak;
}

} // namespace faltung::cpu
