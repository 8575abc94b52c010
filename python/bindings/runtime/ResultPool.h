#pragma once

#include "runtime/MemoryBlock.h"

#include <memory>

namespace faltung::python {

/// One instance's share in the memory for results. A block comes back once the user has let go of
/// it, so that a later call of any model finds its pages in place. The process keeps as much as the
/// results of two calls take, of the instance with the largest. Every use must hold the GIL.
class ResultPool {
public:
  /// `resultBytes` is for all results of one call.
  explicit ResultPool(int64_t resultBytes);
  ResultPool(const ResultPool &) = delete;
  ResultPool &operator=(const ResultPool &) = delete;
  ~ResultPool();

  /// A block in use. It may outlive every pool.
  struct Lease {
    Lease(runtime::MemoryBlock block, int64_t bytes) : block(std::move(block)), bytes(bytes) {}
    Lease(const Lease &) = delete;
    Lease &operator=(const Lease &) = delete;
    ~Lease();

    runtime::MemoryBlock block;
    int64_t bytes;
  };

  static std::unique_ptr<Lease> take(int64_t bytes);

private:
  int64_t resultBytes;
};

} // namespace faltung::python
