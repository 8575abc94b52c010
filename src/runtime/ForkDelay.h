#pragma once

namespace faltung::runtime {

/// While one lives, a `fork` in another thread waits. It is for code whose locks and half-made
/// state are not ours to put right in the child: LLVM's, the linker's and the dynamic loader's. Any
/// number of threads may hold any number.
class ForkDelay {
public:
  ForkDelay();
  ForkDelay(const ForkDelay &) = delete;
  ForkDelay &operator=(const ForkDelay &) = delete;
  ~ForkDelay();

  static bool isHeldByThisThread();
  /// For a thread that starts and ends while another holds a delay for it.
  static void inherit();
};

} // namespace faltung::runtime
