#include "support/Integers.h"
#include "targets/cpu/opening/OpenRegion.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/planning/ChooseBlocks.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A task's panels share each block of keys while it is in the cache. More gain nothing.
constexpr int64_t mostPanels = 4;
constexpr int64_t wantedTasks = 2 * manyCores;

/// The vectors of queries in a register tile, by the work that the last panel repeats and the loads
/// that a narrow tile needs for each product.
int64_t chooseVectors(int64_t queries, int64_t lanes, int64_t widest) {
  auto cost = [&](int64_t vectors) {
    return static_cast<double>(roundUp(queries, vectors * lanes)) * (1 + 0.3 / vectors / vectors);
  };
  return std::ranges::min(
      llvm::to_vector(llvm::seq_inclusive<int64_t>(1, std::min(widest, queries / lanes))), {},
      cost);
}

} // namespace

FailureOr<int64_t> openAttention(OpenFunction &function, AttentionOp attention,
                                 const CpuDescription &cpu) {
  SmallVector<int64_t> extents = getIndexExtents(attention.getScore());
  auto [groups, queries, keys] = std::tie(extents[0], extents[1], extents[2]);
  int64_t lanes = cpu.vectorBytes / getStorageBytes(attention.getType().getElementType());
  if (queries < lanes)
    return attention.emitOpError("needs at least ") << lanes << " queries on this CPU";
  int64_t vectors = chooseVectors(queries, lanes, cpu.vectorRegisters >= 32 ? 4 : 3);
  int64_t allPanels = divideUp(queries, vectors * lanes);
  int64_t panels = std::clamp<int64_t>(groups * allPanels / wantedTasks, 1, mostPanels);
  int64_t blocks = divideUp(allPanels, panels);

  Value halvings =
      function.lift(function.builder.getF32FloatAttr(static_cast<float>(llvm::Log2_64_Ceil(keys))));
  auto open = function.createTask<OpenAttentionOp>(
      function.size(groups), function.size(queries), function.size(keys),
      function.size(divideUp(allPanels, blocks)), function.size(blocks), halvings,
      function.bufferOf(attention.getQueries()), function.bufferOf(attention.getKeys()),
      function.bufferOf(attention.getValues()), function.bufferOf(attention),
      attention.getKeys().getType().getDimSize(2), attention.getType().getDimSize(2), mostPanels,
      fitRows(cpu, vectors, std::min<int64_t>(keys, 8)), vectors * lanes, lanes,
      attention.getZeroesMaskedRows());
  OpenRegion score(function, open.getScore(), extents, {true, true, true});
  Value product = score.addArgument(halvings.getType());
  score.yield(score.copy(attention.getScore(), score.getIndices(), product));
  return groups * blocks;
}

} // namespace faltung::cpu
