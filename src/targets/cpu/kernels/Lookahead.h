#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// Fetches a box of a large tensor into the caches, a little before each register tile. Main memory
/// is idle during the products, while filling a patch or writing results would wait for it.
class Lookahead {
public:
  /// What the thread's next task will probably read. `turns` is how often `takeTurn` will run.
  static Lookahead ofNextInput(const ConvTask &task, Index turns);
  /// What this task's output region will read and write.
  static Lookahead ofResults(const ConvTask &task, Index turns);

  void takeTurn() const;

private:
  using Fetch = void (ConvTask::*)(llvm::ArrayRef<Index>, Index, int64_t) const;

  struct Range {
    Index first;
    Index end;
  };

  Lookahead(const ConvTask &task, Fetch fetch, llvm::ArrayRef<Range> positions, Index channels,
            Index turns, mlir::Value isWanted);

  Index read(size_t slot) const;
  void write(size_t slot, Index value) const;
  void advance(llvm::ArrayRef<Index> place) const;

  const ConvTask &task;
  KernelBuilder &kernel;
  Fetch fetch;
  /// The positions, and then the pieces of their channels.
  llvm::SmallVector<Range> box;
  Index piecesPerTurn;
  /// In scratch memory: the next place in the box, and then how many pieces are left. Counting on
  /// is quicker than dividing.
  mlir::Value cursor;
};

} // namespace faltung::cpu
