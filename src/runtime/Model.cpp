#include "runtime/Model.h"

#include "runtime/CpuFeatures.h"
#include "runtime/FileBlock.h"
#include "runtime/SystemLimits.h"

#include <algorithm>

namespace faltung::runtime {

Model::Model(std::shared_ptr<const Artifact> artifact, const LoadOptions &options)
    : contents(std::move(artifact)),
      variantIndex(chooseVariant(contents->program.variants, detectCpu())),
      threadCount(threadCountOf(options)),
      estimate(estimateMemory(signature(), variant(), threadCount)), image(variant()),
      workspaces(variant().memory, threadCount, estimate.peak,
                 options.memoryLimit > 0 ? options.memoryLimit : usableMemoryBytes()) {
  for (const std::optional<Tensor> &weight : contents->weights)
    if (weight && weight->file() && !weight->file()->isMapped())
      estimate.peak += std::min(weight->type().byteSize(), INT64_MAX - estimate.peak);
  checkMemoryLimit(estimate.peak, options.memoryLimit);
}

void Model::prepare(void *const *arguments, void *prepared, const CallOptions &options) const {
  if (!image.prepareEntry())
    return;
  MemoryBlock arena(variant().memory.prepareArena);
  Team team(threadCount, variant().memory.scratch);
  callEntry({image.prepareEntry(), variant().layers, /*isPrepare=*/true},
            {arguments, nullptr, prepared, arena.data(), nullptr, nullptr}, team, nullptr, options);
}

void Model::run(void *const *arguments, void *const *results, void *prepared, void *state,
                const CallOptions &options) const {
  FileBlock file(variant().memory.file, threadCount);
  std::unique_ptr<Workspace> workspace = workspaces.take();
  callEntry({image.runEntry(), variant().layers, /*isPrepare=*/false},
            {arguments, results, prepared, workspace->arena.data(), state, file.data()},
            workspace->team, &file, options);
  workspaces.keep(std::move(workspace));
}

} // namespace faltung::runtime
