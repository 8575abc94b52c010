#include "targets/cpu/machine/CoreCosts.h"

#include "llvm/ADT/STLExtras.h"

namespace faltung::cpu {
namespace {

constexpr CostField fields[] = {
    {"secondLevelRate", &CoreCosts::secondLevelRate},
    {"thirdLevelRate", &CoreCosts::thirdLevelRate},
    {"memoryRate", &CoreCosts::memoryRate},
    {"coldRate", &CoreCosts::coldRate},
    {"sharedMemoryShare", &CoreCosts::sharedMemoryShare},
    {"stragglerShare", &CoreCosts::stragglerShare},
    {"exposedShare", &CoreCosts::exposedShare},
    {"l1PanelShare", &CoreCosts::l1PanelShare},
    {"l2PanelShare", &CoreCosts::l2PanelShare},
    {"l2Share", &CoreCosts::l2Share},
    {"l3Share", &CoreCosts::l3Share},
    {"l3FilterShare", &CoreCosts::l3FilterShare},
    {"scratchTransfers", &CoreCosts::scratchTransfers},
    {"spillTransfers", &CoreCosts::spillTransfers},
    {"farTransfers", &CoreCosts::farTransfers},
    {"revisitShare", &CoreCosts::revisitShare},
    {"replacedShare", &CoreCosts::replacedShare},
    {"partLineShare", &CoreCosts::partLineShare},
    {"loadSlots", &CoreCosts::loadSlots},
    {"sparseSlots", &CoreCosts::sparseSlots},
    {"panelWaitShare", &CoreCosts::panelWaitShare},
    {"rowWaitShare", &CoreCosts::rowWaitShare},
    {"taskCycles", &CoreCosts::taskCycles},
    {"panelCycles", &CoreCosts::panelCycles},
    {"tileCycles", &CoreCosts::tileCycles},
    {"accumulatorCycles", &CoreCosts::accumulatorCycles},
    {"positionCycles", &CoreCosts::positionCycles},
    {"pieceCycles", &CoreCosts::pieceCycles},
    {"patchCycles", &CoreCosts::patchCycles},
    {"resultCycles", &CoreCosts::resultCycles},
    {"regionSlots", &CoreCosts::regionSlots},
    {"inputTransformSlots", &CoreCosts::inputTransformSlots},
    {"outputTransformSlots", &CoreCosts::outputTransformSlots},
    {"filterTransformSlots", &CoreCosts::filterTransformSlots},
    {"pointShare", &CoreCosts::pointShare},
    {"strassenWaitShare", &CoreCosts::strassenWaitShare},
    {"chainCycles", &CoreCosts::chainCycles},
    {"guardCycles", &CoreCosts::guardCycles},
    {"transposeCycles", &CoreCosts::transposeCycles},
    {"runCycles", &CoreCosts::runCycles},
    {"gatherCycles", &CoreCosts::gatherCycles},
};
static_assert(std::size(fields) * sizeof(double) == sizeof(CoreCosts));

/// These Xeons share one core, on which transforms wait for the caches and not for arithmetic.
constexpr CoreCosts skylake = {.memoryRate = 6.5,
                               .l3Share = 0.0833,
                               .spillTransfers = 1,
                               .inputTransformSlots = 8.5,
                               .outputTransformSlots = 8.5,
                               .filterTransformSlots = 8.5};

constexpr CoreCosts emeraldRapids = {
    .secondLevelRate = 32.2,
    .thirdLevelRate = 15.2,
    .memoryRate = 5.21,
    .coldRate = 5.64,
    .sharedMemoryShare = 0.611,
    .stragglerShare = 0.236,
    .exposedShare = 0.922,
    .l1PanelShare = 1.59,
    .l2PanelShare = 0.27,
    .l2Share = 0.427,
    .l3FilterShare = 0.211,
    .scratchTransfers = 0.194,
    .spillTransfers = 2.83,
    .revisitShare = 0.292,
    .replacedShare = 0.718,
    .loadSlots = 0.0548,
    .sparseSlots = 1.32,
    .panelWaitShare = 0.543,
    .taskCycles = 296,
    .tileCycles = 16.4,
    .accumulatorCycles = 3.3,
    .positionCycles = 1.98,
    .pieceCycles = 2.39,
    .patchCycles = 1.55,
    .resultCycles = 20.5,
    .regionSlots = 0.984,
    .inputTransformSlots = 10.4,
    .outputTransformSlots = 6.59,
    .filterTransformSlots = 4.71,
    .pointShare = 0.0492,
};

constexpr CoreCosts zen3 = {
    .secondLevelRate = 21.8,
    .thirdLevelRate = 40.2,
    .memoryRate = 22,
    .coldRate = 3.5,
    .sharedMemoryShare = 0.172,
    .exposedShare = 0.707,
    .l1PanelShare = 0.327,
    .l2PanelShare = 0.3,
    .l2Share = 1.32,
    .l3Share = 0.144,
    .l3FilterShare = 0.263,
    .scratchTransfers = 0.947,
    .spillTransfers = 1.37,
    .farTransfers = 1.9,
    .revisitShare = 0.285,
    .partLineShare = 0.318,
    .loadSlots = 0.265,
    .sparseSlots = 1.3,
    .panelWaitShare = 0.0861,
    .rowWaitShare = 0.267,
    .taskCycles = 381,
    .panelCycles = 12.8,
    .tileCycles = 8.81,
    .accumulatorCycles = 1.81,
    .positionCycles = 6.21,
    .pieceCycles = 6,
    .patchCycles = 7.29,
    .resultCycles = 4.27,
    .regionSlots = 1.43,
    .inputTransformSlots = 2.99,
    .outputTransformSlots = 6.03,
    .filterTransformSlots = 1.87,
    .pointShare = 0.3,
    .guardCycles = 3.81,
    .transposeCycles = 6,
    .runCycles = 30,
    .gatherCycles = 2.5,
};

} // namespace

llvm::ArrayRef<CostField> getCostFields() { return fields; }

bool doTransformsWait(llvm::StringRef tuning) { return tuning != "znver3"; }

bool doesLookingAheadPay(llvm::StringRef tuning) { return tuning.starts_with("znver"); }

bool doUncachedWritesPay(llvm::StringRef tuning) { return tuning == "znver3"; }

CoreCosts findCosts(llvm::StringRef tuning) {
  if (llvm::is_contained({"skylake-avx512", "cascadelake", "cooperlake"}, tuning))
    return skylake;
  if (llvm::is_contained({"sapphirerapids", "emeraldrapids", "graniterapids"}, tuning))
    return emeraldRapids;
  return tuning == "znver3" ? zen3 : CoreCosts();
}

} // namespace faltung::cpu
