#include "targets/cpu/schedule/PackArena.h"

#include "runtime/Abi.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <optional>
#include <set>

namespace faltung::cpu {
namespace {

/// What a concentric layout may take beyond the most that is needed at one time: a share of that,
/// up to a limit.
constexpr int64_t slackDivisor = 4, mostSlackBytes = 1 << 20;

/// Pairs of a buffer's last time and its index.
using LiveSet = std::set<std::pair<int64_t, size_t>>;

std::vector<size_t> sortBy(llvm::ArrayRef<Lifetime> buffers, int64_t (*key)(const Lifetime &)) {
  auto indices = llvm::seq(buffers.size());
  std::vector<size_t> order(indices.begin(), indices.end());
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(key(buffers[a]), a) < std::pair(key(buffers[b]), b);
  });
  return order;
}

int64_t getFirst(const Lifetime &buffer) { return buffer.first; }
int64_t rankBySize(const Lifetime &buffer) { return -buffer.bytes; }

/// Hands out the smallest gap that fits, and grows only if there is none.
class FreeList {
public:
  int64_t allocate(int64_t bytes) {
    auto fit = bySize.lower_bound({bytes, 0});
    if (fit == bySize.end())
      return std::exchange(top, top + bytes);
    auto [size, offset] = *fit;
    remove(offset);
    if (size > bytes)
      add(offset + bytes, size - bytes);
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (byOffset.contains(offset + bytes))
      bytes += remove(offset + bytes);
    if (auto next = byOffset.lower_bound(offset); next != byOffset.begin()) {
      auto [before, size] = *std::prev(next);
      if (before + size == offset) {
        offset = before;
        bytes += remove(before);
      }
    }
    if (offset + bytes == top)
      top = offset;
    else
      add(offset, bytes);
  }

private:
  void add(int64_t offset, int64_t bytes) {
    byOffset[offset] = bytes;
    bySize.emplace(bytes, offset);
  }

  int64_t remove(int64_t offset) {
    int64_t bytes = byOffset.extract(offset).mapped();
    bySize.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> byOffset;
  std::set<std::pair<int64_t, int64_t>> bySize;
  int64_t top = 0;
};

ArenaLayout packInTimeOrder(llvm::ArrayRef<Lifetime> buffers) {
  ArenaLayout layout{std::vector<int64_t>(buffers.size())};
  FreeList memory;
  LiveSet live;
  for (size_t index : sortBy(buffers, getFirst)) {
    const Lifetime &buffer = buffers[index];
    if (buffer.bytes == 0)
      continue;
    for (; !live.empty() && live.begin()->first < buffer.first; live.erase(live.begin()))
      memory.release(layout.offsets[live.begin()->second], buffers[live.begin()->second].bytes);
    layout.offsets[index] = memory.allocate(buffer.bytes);
    layout.bytes = std::max(layout.bytes, layout.offsets[index] + buffer.bytes);
    live.emplace(buffer.last, index);
  }
  return layout;
}

int64_t findMostLiveBytes(llvm::ArrayRef<Lifetime> buffers) {
  int64_t bytes = 0, most = 0;
  LiveSet live;
  for (size_t index : sortBy(buffers, getFirst)) {
    for (; !live.empty() && live.begin()->first < buffers[index].first; live.erase(live.begin()))
      bytes -= buffers[live.begin()->second].bytes;
    live.emplace(buffers[index].last, index);
    most = std::max(most, bytes += buffers[index].bytes);
  }
  return most;
}

/// For each buffer, those that are needed beside it; nothing if there are too many such pairs.
std::optional<std::vector<std::vector<size_t>>> findConflicts(llvm::ArrayRef<Lifetime> buffers) {
  std::vector<std::vector<size_t>> conflicts(buffers.size());
  int64_t budget = 1'000'000 + 64 * std::ssize(buffers);
  LiveSet live;
  for (size_t index : sortBy(buffers, getFirst)) {
    live.erase(live.begin(), live.lower_bound({buffers[index].first, 0}));
    budget -= std::ssize(live);
    if (budget < 0)
      return std::nullopt;
    for (auto [last, other] : live) {
      conflicts[index].push_back(other);
      conflicts[other].push_back(index);
    }
    live.emplace(buffers[index].last, index);
  }
  return conflicts;
}

/// Puts each buffer as low as it fits. Small ones come last and fill the gaps between large ones.
///
/// A buffer first tries the middles of up to `mostMiddles` larger ones. Each of two cores then
/// writes the same half in every layer, and need not take its lines from the other, which is slow
/// between dies.
ArenaLayout packLargestFirst(llvm::ArrayRef<Lifetime> buffers,
                             llvm::ArrayRef<std::vector<size_t>> conflicts, size_t mostMiddles) {
  constexpr int64_t unplaced = -1;
  ArenaLayout layout{std::vector<int64_t>(buffers.size(), unplaced)};
  std::vector<int64_t> middles;
  for (size_t index : sortBy(buffers, rankBySize)) {
    std::vector<std::pair<int64_t, int64_t>> taken;
    for (size_t other : conflicts[index])
      if (layout.offsets[other] != unplaced)
        taken.emplace_back(layout.offsets[other], layout.offsets[other] + buffers[other].bytes);
    llvm::sort(taken);
    int64_t bytes = buffers[index].bytes;
    auto findRoomFrom = [&](int64_t offset) {
      for (auto [begin, end] : taken)
        if (begin < offset + bytes)
          offset = std::max(offset, end);
      return offset;
    };
    int64_t half = llvm::alignDown(bytes / 2, FALTUNG_BLOCK_ALIGNMENT);
    auto shared = llvm::find_if(
        middles, [&](int64_t middle) { return findRoomFrom(middle - half) == middle - half; });
    int64_t offset = shared != middles.end() ? *shared - half : findRoomFrom(0);
    if (shared == middles.end() && middles.size() < mostMiddles)
      middles.push_back(offset + half);
    layout.offsets[index] = offset;
    layout.bytes = std::max(layout.bytes, offset + bytes);
  }
  return layout;
}

} // namespace

ArenaLayout packArena(llvm::ArrayRef<Lifetime> buffers) {
  std::vector<Lifetime> aligned = buffers;
  for (Lifetime &buffer : aligned)
    buffer.bytes = llvm::alignTo(buffer.bytes, FALTUNG_BLOCK_ALIGNMENT);

  ArenaLayout best = packInTimeOrder(aligned);
  auto conflicts = findConflicts(aligned);
  if (!conflicts)
    return best;
  if (ArenaLayout layout = packLargestFirst(aligned, *conflicts, /*mostMiddles=*/0);
      layout.bytes <= best.bytes)
    best = std::move(layout);
  ArenaLayout concentric = packLargestFirst(aligned, *conflicts, /*mostMiddles=*/8);
  int64_t needed = findMostLiveBytes(buffers);
  int64_t allowed = needed + std::min(needed / slackDivisor, mostSlackBytes);
  return concentric.bytes <= std::max(allowed, best.bytes) ? concentric : best;
}

} // namespace faltung::cpu
