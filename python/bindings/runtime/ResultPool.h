#pragma once

#include "runtime/MemoryBlock.h"

#include <memory>
#include <vector>

namespace faltung::python {

/// The memory for one result of a model. A block comes back once the user has let go of it, so that
/// a later call finds its pages in place. Every use must hold the GIL.
class ResultPool : public std::enable_shared_from_this<ResultPool> {
public:
  explicit ResultPool(int64_t bytes) : bytes(bytes) { idle.reserve(mostIdleBlocks); }

  /// A block in use. It may outlive its pool.
  struct Lease {
    Lease(runtime::MemoryBlock block, std::weak_ptr<ResultPool> pool)
        : block(std::move(block)), pool(std::move(pool)) {}
    Lease(const Lease &) = delete;
    Lease &operator=(const Lease &) = delete;
    ~Lease();

    runtime::MemoryBlock block;
    std::weak_ptr<ResultPool> pool;
  };

  std::unique_ptr<Lease> take();

private:
  static constexpr size_t mostIdleBlocks = 2;

  int64_t bytes;
  std::vector<runtime::MemoryBlock> idle;
};

} // namespace faltung::python
