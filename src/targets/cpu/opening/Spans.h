#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// A stretch of a map's last index.
struct Span {
  int64_t start;
  int64_t extent;
};

/// Cuts the last index where tests of it change their outcome: at the edges of padding, and between
/// the parts of a concatenation. Within a span those tests are decided, so it needs no masks and no
/// gathers. There is one span if more would not pay for vectors of `lanes`.
llvm::SmallVector<Span> findSpans(kernel::MapOp map, int64_t lanes);

/// Whether the map compares an index that depends on its last one.
bool testsLastIndex(kernel::MapOp map);

/// A simplified copy of the map that covers only the span. It stands before the map.
mlir::OwningOpRef<kernel::MapOp> restrictTo(kernel::MapOp map, Span span);

} // namespace faltung::cpu
