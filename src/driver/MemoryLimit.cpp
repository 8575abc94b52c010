#include "driver/MemoryLimit.h"

#include "runtime/Descriptions.h"
#include "runtime/LoadOptions.h"
#include "runtime/MemoryEstimate.h"
#include "runtime/SystemLimits.h"
#include "support/Locations.h"

using faltung::runtime::describeBytes;

namespace faltung {

MemoryLimit MemoryLimit::of(const runtime::Options &options) {
  if (options.isGiven(runtime::memoryLimitOption))
    return {options.number(runtime::memoryLimitOption), /*isGiven=*/true};
  return ofMachine(runtime::usableMemoryBytes(), runtime::heldMemoryBytes());
}

MemoryLimit MemoryLimit::ofMachine(int64_t machineBytes, int64_t heldBytes) {
  constexpr int64_t steps = 16;
  int64_t step = machineBytes / steps;
  return {step * std::max<int64_t>(steps - 1 - heldBytes / step, 1)};
}

std::string describeShortfall(const Shortfall &shortfall, const MemoryLimit &limit) {
  std::string needed = runtime::describeBytesRoundedUp(shortfall.neededBytes);
  std::string text = "the model needs at least " + needed + " of memory, but " +
                     (limit.isGiven ? "the memory limit is " + describeBytes(limit.bytes)
                                    : "this machine or its cgroup has " +
                                          describeBytes(limit.bytes) + " left for it");

  const Footprint &footprint = shortfall.footprint;
  int64_t whilePreparing =
      footprint.peak - footprint.inputsAndResults - footprint.overhead - footprint.working;
  std::pair<int64_t, const char *> fixedParts[] = {
      {std::max(footprint.weights, whilePreparing), "the weights"},
      {footprint.inputsAndResults, "the inputs and results, which are always whole"},
      {footprint.overhead - (footprint.peak - shortfall.neededBytes),
       "code and the threads' buffers"}};
  for (auto [bytes, part] : fixedParts)
    if (bytes > footprint.working && bytes >= shortfall.neededBytes / 4)
      text += "\nnote: " + describeBytes(bytes) + " of that go to " + part;
  if (!shortfall.tightestOp.empty() && footprint.working > 0) {
    std::string place = shortfall.tightestPlace ? describeLocation(shortfall.tightestPlace) : "";
    text += "\nnote: the tensors between ops take " + describeBytes(footprint.working) +
            ", which is set by the " + runtime::printable(shortfall.tightestOp) +
            (place.empty() ? "" : " at " + runtime::printable(place, 400));
  }
  // As it is typed: "52.2 MiB" is 52.2M.
  llvm::erase_if(needed, [](char c) { return c == ' ' || c == 'i' || c == 'B'; });
  return text + "\nnote: the smallest memory limit that works is " + needed;
}

} // namespace faltung
