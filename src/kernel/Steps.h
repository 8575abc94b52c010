#pragma once

#include "kernel/fusion/AssignLayouts.h"
#include "kernel/fusion/Fuse.h"
#include "kernel/fusion/FuseMoments.h"
#include "kernel/fusion/FuseTotals.h"
#include "kernel/fusion/FuseUpdates.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/PlaceState.h"
#include "kernel/fusion/SeparateUpdates.h"
#include "kernel/fusion/SpreadGatheredReads.h"
#include "kernel/fusion/ViewReshapes.h"
#include "kernel/lowering/CheckSupport.h"
#include "kernel/lowering/ConvertStableHlo.h"
#include "kernel/lowering/MatchAttention.h"
#include "support/TransformPass.h"

namespace faltung::kernel {

/// The passes of the kernel layer under one target's policy, for that target's pipeline.
template <const Policy &policy>
class Steps {
  template <auto transform>
  static mlir::LogicalResult withPolicy(mlir::ModuleOp module) {
    return transform(module, policy);
  }

public:
  static constexpr Step checkSupport = {"kernel-check-support",
                                        "Report every op and type that has no lowering",
                                        withPolicy<kernel::checkSupport>};
  static constexpr Step slabAttention = {
      "kernel-slab-attention", "Compute in slabs each attention that takes more than one pass",
      withPolicy<slabOtherAttention>};
  static constexpr Step convertStableHlo = {"kernel-convert-stablehlo",
                                            "Turn each StableHLO op into kernel ops",
                                            withPolicy<kernel::convertStableHlo>};
  static constexpr Step fuse = {"kernel-fuse", "Compute tensors inside the kernels that read them",
                                withPolicy<kernel::fuse>};
  static constexpr Step fuseMoments = {"kernel-fuse-moments",
                                       "Take a norm's statistics in one pass",
                                       withPolicy<kernel::fuseMoments>};
  static constexpr Step separateUpdates = {"kernel-separate-updates",
                                           "Keep an update from reading what it overwrites",
                                           kernel::separateUpdates};
  static constexpr Step orientProducts = {"kernel-orient-products",
                                          "Make a product's more constant operand its filter",
                                          kernel::orientProducts};
  static constexpr Step assignLayouts = {"kernel-assign-layouts",
                                         "Choose the layout of each intermediate tensor",
                                         withPolicy<kernel::assignLayouts>};
  static constexpr Step fuseTotals = {"kernel-fuse-totals",
                                      "Let a convolution sum its result as it writes it",
                                      withPolicy<kernel::fuseTotals>};
  static constexpr Step spreadGatheredReads = {"kernel-spread-gathered-reads",
                                               "Copy small tensors so that they need no gathers",
                                               kernel::spreadGatheredReads};
  static constexpr Step viewReshapes = {"kernel-view-reshapes", "Turn copies in order into views",
                                        kernel::viewReshapes};
  static constexpr Step placeState = {"kernel-place-state",
                                      "Write a loop's next state once the old one is dead",
                                      kernel::placeState};
  static constexpr Step fuseUpdates = {"kernel-fuse-updates",
                                       "Let a convolution write the slice that it updates",
                                       kernel::fuseUpdates};
};

} // namespace faltung::kernel
