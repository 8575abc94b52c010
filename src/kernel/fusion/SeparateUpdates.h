#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Keeps the update of a slice from reading its init, which would then have to be copied whole. If
/// it reads only the element that it writes, it loads that from its buffer. Otherwise a map
/// computes the slice first.
///
///     kernel.update %x { %x[%t + i] = %x[%t + i] + 1 }  =>  { store(load(%t + i) + 1, %t + i) }
///     kernel.update %x { %x[%t + i] = %x[i] }           =>  %s = kernel.map { %x[i] }
///                                                           kernel.update %x { %x[%t + i] = %s[i]
///                                                           }
///
/// Run it after fusion, and before layouts are assigned.
mlir::LogicalResult separateUpdates(mlir::ModuleOp module);

} // namespace faltung::kernel
