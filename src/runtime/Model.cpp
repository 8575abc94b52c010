#include "runtime/Model.h"

#include "runtime/CpuFeatures.h"
#include "runtime/FileBlock.h"
#include "runtime/WorkerPool.h"

#include <algorithm>

namespace faltung::runtime {

Model::Model(Artifact artifact, const LoadOptions &options)
    : contents(std::move(artifact)),
      variantIndex(chooseVariant(contents.program.variants, detectCpu())),
      threadCount(threadCountOf(options)),
      estimate(estimateMemory(signature(), variant(), threadCount)), image(variant()) {
  for (const std::optional<Tensor> &weight : contents.weights)
    if (weight && weight->file() && !weight->file()->isMapped())
      estimate.peak += std::min(weight->type().byteSize(), INT64_MAX - estimate.peak);
  checkMemoryLimit(estimate.peak, options.memoryLimit);
  contents.weights.resize(signature().arguments.size());
}

void Model::prepare(void *const *arguments, void *prepared, const CallOptions &options) const {
  if (!image.prepareEntry())
    return;
  MemoryBlock arena(variant().memory.prepareArena);
  Team team(threadCount, variant().memory.scratch);
  callEntry({image.prepareEntry(), variant().layers, /*isPrepare=*/true},
            {arguments, nullptr, prepared, arena.data(), nullptr, nullptr}, team, nullptr, options);
}

std::unique_ptr<Model::Workspace> Model::takeWorkspace() const {
  if (auto lock = lockAgainstFork(); !idleWorkspaces.empty()) {
    std::unique_ptr<Workspace> workspace = std::move(idleWorkspaces.back());
    idleWorkspaces.pop_back();
    return workspace;
  }
  const MemoryNeeds &needs = variant().memory;
  return std::make_unique<Workspace>(MemoryBlock(needs.arena), Team(threadCount, needs.scratch));
}

void Model::run(void *const *arguments, void *const *results, void *prepared, void *state,
                const CallOptions &options) const {
  FileBlock file(variant().memory.file, threadCount);
  std::unique_ptr<Workspace> workspace = takeWorkspace();
  callEntry({image.runEntry(), variant().layers, /*isPrepare=*/false},
            {arguments, results, prepared, workspace->arena.data(), state, file.data()},
            workspace->team, &file, options);
  auto lock = lockAgainstFork();
  idleWorkspaces.push_back(std::move(workspace));
}

} // namespace faltung::runtime
