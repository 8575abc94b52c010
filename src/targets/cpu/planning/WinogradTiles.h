#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// The outputs of a tile along each axis; 1 where the axis is summed directly.
using WinogradTile = llvm::SmallVector<int64_t, 4>;

/// The accurate tiles that multiply least, and for which more effort is therefore worthwhile.
llvm::SmallVector<WinogradTile> listWinogradTiles(kernel::GeometryAttr geometry,
                                                  llvm::ArrayRef<int64_t> patterns);

} // namespace faltung::cpu
