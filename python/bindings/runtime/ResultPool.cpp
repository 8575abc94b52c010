#include "ResultPool.h"

#include <algorithm>
#include <set>
#include <vector>

namespace faltung::python {
namespace {

constexpr int64_t callsKept = 2;
/// Each call looks through them.
constexpr ptrdiff_t mostIdleBlocks = 256;
/// A result may take a block that is up to this many times its size.
constexpr int64_t mostOversize = 2;

struct Idle {
  runtime::MemoryBlock block;
  int64_t bytes;
};

struct Process {
  /// The last used last.
  std::vector<Idle> idle;
  /// Of each pool that lives.
  std::multiset<int64_t> resultBytes;

  void trim() {
    int64_t left = resultBytes.empty() ? 0 : callsKept * *resultBytes.rbegin();
    auto kept = idle.end(), oldest = idle.end() - std::min(std::ssize(idle), mostIdleBlocks);
    while (kept != oldest && (left -= std::prev(kept)->bytes) >= 0)
      --kept;
    idle.erase(idle.begin(), kept);
  }
};

/// Never destroyed, since a result may be later.
Process &process() {
  static auto &state = *new Process;
  return state;
}

} // namespace

ResultPool::ResultPool(int64_t resultBytes) : resultBytes(resultBytes) {
  process().resultBytes.insert(resultBytes);
}

ResultPool::~ResultPool() {
  process().resultBytes.erase(process().resultBytes.find(resultBytes));
  process().trim();
}

ResultPool::Lease::~Lease() {
  try {
    process().idle.push_back({std::move(block), bytes});
  } catch (const std::bad_alloc &) {
    return;
  }
  process().trim();
}

std::unique_ptr<ResultPool::Lease> ResultPool::take(int64_t bytes) {
  std::vector<Idle> &idle = process().idle;
  auto waste = [&](const Idle &one) { return one.bytes < bytes ? INT64_MAX : one.bytes - bytes; };
  auto best = std::ranges::min_element(idle.rbegin(), idle.rend(), {}, waste);
  if (best == idle.rend() || waste(*best) > (mostOversize - 1) * bytes)
    return std::make_unique<Lease>(runtime::MemoryBlock(bytes), bytes);
  auto lease = std::make_unique<Lease>(std::move(best->block), best->bytes);
  idle.erase(std::prev(best.base()));
  return lease;
}

} // namespace faltung::python
