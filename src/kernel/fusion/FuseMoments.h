#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Takes a norm's statistics in one pass over memory instead of two. Where one f32 reduction sums
/// `x` and a later one sums `(x - m)²`, the first sums `x` and `x²` in f64, and the second becomes
/// `Σx² - 2mΣx + nm²`. The 29 further bits of f64 cover the cancellation: the variance is as
/// accurate as two passes in f32 until the mean is 10⁴ times the deviation.
///
/// Run it after fusion. Sums that are too short for the policy keep their two passes.
mlir::LogicalResult fuseMoments(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
