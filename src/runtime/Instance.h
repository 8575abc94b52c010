#pragma once

#include "runtime/Pieces.h"

#include <span>

namespace faltung::runtime {

/// What a step of a stream takes and gives besides its tensors. See graph/stream/Step.h.
struct StreamStep {
  int64_t index = 0;
  int64_t length = 0;
  /// Gets the length of each result.
  int64_t *lengths = nullptr;
  /// A block of `MemoryNeeds::state` bytes. A step that is cancelled leaves garbage in it.
  std::byte *state = nullptr;
};

/// A model with one set of weights, prepared. It never changes, so any number of threads may run it
/// at once, and other weights need another instance.
class Instance {
public:
  /// `weights` has a place for each argument, or is empty. Those of inputs are ignored, and an
  /// empty one takes the weight that the artifact stores. Borrowed tensors and files are not
  /// read afterwards.
  Instance(const std::shared_ptr<const Model> &model, ArgumentValues weights,
           const CallOptions &options = {});
  /// Shares what it can with other instances. Only the weights that `found` needs must be there.
  Instance(const std::shared_ptr<const Model> &model, ArgumentValues weights,
           const CallOptions &options, Pieces found);

  const Model &model() const { return *loaded; }

  /// `inputs` has a pointer for each argument that is not a weight, in order, with those of lent
  /// weights among them (`Pieces::givenInCalls`). These must hold what the instance was made from.
  /// The sizes are the signature's. Results must overlap neither each other nor an input. Throws
  /// the message of the first check that is false.
  void run(std::span<const void *const> inputs, std::span<void *const> results,
           const CallOptions &options = {}) const;
  /// The same for a model whose signature has a stream.
  void step(std::span<const void *const> inputs, std::span<void *const> results, StreamStep step,
            const CallOptions &options = {}) const;

private:
  void call(std::span<const void *const> inputs, std::span<void *const> results, StreamStep *step,
            const CallOptions &options) const;

  std::shared_ptr<const Model> loaded;
  Pieces pieces;
  /// What each call passes of them.
  std::vector<void *> prepared, kept;
};

} // namespace faltung::runtime
