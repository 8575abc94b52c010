#include "runtime/Model.h"

#include "runtime/CpuFeatures.h"
#include "runtime/FileBlock.h"
#include "runtime/SystemLimits.h"

#include <algorithm>
#include <numeric>

namespace faltung::runtime {
namespace {

std::optional<PreparedPiece> findWholeBlock(const CodeVariant &variant) {
  if (variant.abiVersion >= 3)
    return std::nullopt;
  PreparedPiece piece{.bytes = variant.memory.prepared,
                      .layers = std::vector<size_t>(variant.layers.size())};
  std::iota(piece.layers.begin(), piece.layers.end(), 0);
  for (size_t i = 0; i < variant.argumentUses.size(); ++i)
    if (variant.argumentUses[i].prepare)
      piece.weights.push_back(i);
  return piece;
}

/// Getting the pages takes longer than filling them. Left to the layers, most of which write less
/// than a page for each thread, all threads would wait for the same one.
void touchHugePages(std::span<std::byte> memory, Team &team, const CallOptions &options) {
  const std::atomic<bool> never{false};
  void *start = memory.data();
  FaltungKernel touch = [](void *const *buffers, int64_t page, void *) {
    static_cast<std::byte *>(buffers[0])[page * hugePageBytes] = {};
  };
  auto attend = [&](bool isCaller) {
    if (isCaller && options.attend)
      options.attend();
  };
  team.parallelFor(touch, &start, std::ssize(memory) / hugePageBytes,
                   options.cancelled ? *options.cancelled : never, attend);
}

} // namespace

Model::Model(std::shared_ptr<const Artifact> artifact, const LoadOptions &options)
    : contents(std::move(artifact)),
      variantIndex(chooseVariant(contents->program.variants, detectCpu())),
      threadCount(threadCountOf(options)),
      estimate(estimateMemory(signature(), variant(), threadCount)),
      wholeBlock(findWholeBlock(variant())), image(variant()),
      workspaces(variant().memory, threadCount, estimate.peak,
                 options.memoryLimit > 0 ? options.memoryLimit : usableMemoryBytes()) {
  for (const std::optional<Tensor> &weight : contents->weights)
    if (weight && weight->file() && !weight->file()->isMapped())
      estimate.peak += std::min(weight->type().byteSize(), INT64_MAX - estimate.peak);
  checkMemoryLimit(estimate.peak, options.memoryLimit);
}

std::span<const PreparedPiece> Model::pieces() const {
  return wholeBlock ? std::span(&*wholeBlock, 1) : std::span(variant().pieces);
}

FaltungFrame Model::frameWith(void *const *arguments, void *const *pieces) const {
  return {.arguments = arguments, .prepared = wholeBlock ? pieces[0] : nullptr, .pieces = pieces};
}

void Model::prepare(const Preparation &work, const CallOptions &options) const {
  if (!image.prepareEntry())
    return;
  workspaces.makeRoomFor(sumOfBytes({estimate.peakOfPreparing, estimate.keptWeights}));
  MemoryBlock arena(variant().memory.prepareArena);
  Team team(threadCount, variant().memory.scratch);
  touchHugePages(work.wanted, team, options);
  FaltungFrame frame = frameWith(work.arguments.data(), work.pieces.data());
  frame.arena = arena.data();
  callEntry({image.prepareEntry(), variant().layers, /*isPrepare=*/true, &work.isSkipped}, frame,
            team, nullptr, options);
}

void Model::run(void *const *arguments, void *const *results, void *const *pieces, void *state,
                const CallOptions &options) const {
  FileBlock file(variant().memory.file, threadCount);
  std::unique_ptr<Workspace> workspace = workspaces.take();
  FaltungFrame frame = frameWith(arguments, pieces);
  frame.results = results;
  frame.arena = workspace->arena.data();
  frame.state = state;
  frame.file = file.data();
  callEntry({image.runEntry(), variant().layers, /*isPrepare=*/false}, frame, workspace->team,
            &file, options);
  workspaces.keep(std::move(workspace));
}

} // namespace faltung::runtime
