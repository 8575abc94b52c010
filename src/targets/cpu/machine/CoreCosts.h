#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace faltung::cpu {

/// The figures of the cost model (`planning/ConvCost.cpp`). They are fitted to the times of many
/// plans by `faltung-fit`, not read from a data sheet. The defaults are for AMD's Zen.
struct CoreCosts {
  /// Bytes for each cycle into one core.
  double secondLevelRate = 24;
  double thirdLevelRate = 12;
  double memoryRate = 4;
  /// The same for a filter that is prefetched from main memory while the products run.
  double coldRate = 12;
  /// The share of its rate from main memory that a core keeps while all are reading their filters.
  double sharedMemoryShare = 0.333;
  /// Many cores are never equally fast: some share a core or a cache, or are of another kind. This
  /// much of a task is spent waiting for the slowest, for each doubling of the cores beyond two.
  double stragglerShare = 0.15;
  /// The share of a prefetched transfer that computing does not hide.
  double exposedShare = 0.3;
  /// How much of a cache can be counted on: of the first for a panel of the filter, of the second
  /// for a panel and for scratch memory, and of the third for scratch memory and for a filter.
  double l1PanelShare = 0.5;
  double l2PanelShare = 0.3;
  double l2Share = 0.6;
  double l3Share = 0.0625;
  double l3FilterShare = 0.2;
  /// The transfers of scratch memory that are waited for: in any case, when it misses the second
  /// cache, and when it misses the third.
  double scratchTransfers = 0.5;
  double spillTransfers = 1.5;
  double farTransfers = 2;
  /// Those of the sums for each further block of input channels, beside the first.
  double revisitShare = 0.5;
  /// Those that are saved where the sums replace the transformed input.
  double replacedShare = 0.5;
  /// How many more there are if a transform takes only part of a cache line.
  double partLineShare = 0;
  /// The instruction slots that each load of the products adds.
  double loadSlots = 0.1;
  /// Those for each load where zeros are skipped.
  double sparseSlots = 1.25;
  /// The share of the transfers from the second cache that the products wait for: those of a panel,
  /// and those of the rows.
  double panelWaitShare = 0.05;
  double rowWaitShare = 0;
  /// Cycles for a task, for starting a panel, for a register tile, and for each of its registers.
  double taskCycles = 400;
  double panelCycles = 0;
  double tileCycles = 15;
  double accumulatorCycles = 2;
  /// Cycles for a position of the patch, for each further piece of its channels, and for a vector
  /// of the patch and of the results.
  double positionCycles = 4;
  double pieceCycles = 6;
  double patchCycles = 2;
  double resultCycles = 4;
  /// The instruction slots for each instruction of the input region.
  double regionSlots = 1;
  /// Those for each vector that a Winograd transform writes: of the input, the sums and a late
  /// filter.
  double inputTransformSlots = 2.5;
  double outputTransformSlots = 2.5;
  double filterTransformSlots = 2.5;
  /// The share that is added to those for each point beyond six, whose factors leave the registers.
  double pointShare = 0.15;
  /// The share of the transfers of Strassen's planes from beyond the second cache that its products
  /// wait for.
  double strassenWaitShare = 0.2;
  /// Cycles for a vector of results that waits for a transcendental function on its own.
  double chainCycles = 6;
  /// Cycles of the Winograd guard for each result.
  double guardCycles = 0;
  /// For a channels-first tensor: one vector transposed, the wait at the start of each channel's
  /// run, and one element gathered.
  double transposeCycles = 6;
  double runCycles = 30;
  double gatherCycles = 2.5;
};

struct CostField {
  llvm::StringLiteral name;
  double CoreCosts::*member;
};

/// All of them, in order.
llvm::ArrayRef<CostField> getCostFields();

/// `tuning` is LLVM's name of a processor. One that has not been fitted gets the defaults.
CoreCosts findCosts(llvm::StringRef tuning);

/// Whether Winograd's transforms wait for memory unless they prefetch.
bool doTransformsWait(llvm::StringRef tuning);

/// Whether large inputs and results are best fetched during the products. Timed on Zen 3, whose
/// caches later Zens share, and on Emerald Rapids, where it loses.
bool doesLookingAheadPay(llvm::StringRef tuning);

/// Whether a result that outgrows the caches is known to be written faster past them.
bool doUncachedWritesPay(llvm::StringRef tuning);

} // namespace faltung::cpu
