#pragma once

#include "conv/ApplyRewrites.h"

namespace faltung::conv {

/// Brings every pooling (Pooling.h) to the rank and the order of axes of `layout`. One that slides
/// along more axes is done in several steps, innermost axes first, with sums of f16 and bf16 kept
/// in f32 in between. Any other `reduce_window` stays as it is.
mlir::FailureOr<Records> legalizePooling(mlir::ModuleOp module,
                                         const stablehlo::ActivationLayout &layout);

} // namespace faltung::conv
