#include "ResultPool.h"

namespace faltung::python {

ResultPool::Lease::~Lease() {
  if (auto owner = pool.lock(); owner && owner->idle.size() < mostIdleBlocks)
    owner->idle.push_back(std::move(block));
}

std::unique_ptr<ResultPool::Lease> ResultPool::take() {
  if (idle.empty())
    return std::make_unique<Lease>(runtime::MemoryBlock(bytes), weak_from_this());
  auto lease = std::make_unique<Lease>(std::move(idle.back()), weak_from_this());
  idle.pop_back();
  return lease;
}

} // namespace faltung::python
