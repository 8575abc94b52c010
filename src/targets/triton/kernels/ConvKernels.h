// The kernels of a convolution's methods. prelude/convolutions.py and prelude/winograd.py launch
// them, and ConvTask.h says what those that write the result take beside what is named here.
#pragma once

#include "targets/triton/kernels/LoopKernels.h"
#include "targets/triton/planning/LibraryPlans.h"

namespace faltung::triton {

/// Evaluates the input region. It takes its result, and then what the region reads.
Launch writeStage(kernel::ConvOp conv, const PaddedInput &input);

/// An implicit matrix product. It takes the filter, and then the staged input or else what the
/// input region reads.
KernelSource writeDirectSums(kernel::ConvOp conv, bool isStaged);

/// Takes the sums that a library has given.
KernelSource writeFinish(kernel::ConvOp conv, const LibraryConv &call);

/// Gives the transformed input, and a flag for each of its tiles that is unfit for Winograd. It
/// takes those two, how uneven a tile may be, and what the input region reads.
Launch writeWinogradTransform(kernel::ConvOp conv);

/// Leaves out the tiles of outputs that depend on an unfit one, and flags them. It takes those
/// flags, the input's flags, the transformed input and filter, and the filter's scales.
KernelSource writeWinogradSums(kernel::ConvOp conv);

/// Sums directly what has been left out. It takes those flags, the filter, and what the input
/// region reads.
KernelSource writeWinogradRepair(kernel::ConvOp conv);

} // namespace faltung::triton
