// Chooses how the library cuts up a call, so that it fits the cores of each chip.
#pragma once

#include "targets/ttnn/ir/CoreMemory.h"

namespace faltung::ttnn {

/// The plan with the fewest slices, then the most cores at work, then the largest blocks.
std::optional<WindowPlan> planWindow(const Sliding &sliding, const Chips &chips);

/// The least core memory of any plan, as a share of what there is. Infinite if no plan will do.
double leastShareOf(const Sliding &sliding, const Chips &chips);

/// The smallest block of input channels for `conv3d` that leaves each block a core. A larger one
/// would only take more memory.
int64_t chooseChannelBlock(int64_t channels, const Chips &chips);

/// The plan with the most cores at work. `shape` is [N, 1, pixels, C].
std::optional<GroupNormPlan> planGroupNorm(llvm::ArrayRef<int64_t> shape, int64_t groups,
                                           int64_t elementWidth, const Chips &chips);

std::optional<int64_t> chooseAttentionChunk(int64_t positions, int64_t features,
                                            const Chips &chips);

} // namespace faltung::ttnn
