#pragma once

#include "runtime/Artifact.h"
#include "runtime/Call.h"
#include "runtime/Image.h"
#include "runtime/LoadOptions.h"
#include "runtime/MemoryEstimate.h"
#include "runtime/Workspaces.h"

namespace faltung::runtime {

/// A call of `prepare`, which may be for some of the pieces only.
struct Preparation {
  std::vector<void *> arguments;
  std::vector<void *> pieces;
  /// For each layer.
  std::vector<bool> isSkipped;
  /// Where the pieces that are wanted lie.
  std::span<std::byte> wanted;
};

/// A program with its best code for this CPU loaded. To run it, bind weights to it in an Instance.
/// Any number of threads may use it at once.
class Model {
public:
  /// Throws if this CPU can run no variant, or if a call would pass the memory limit.
  Model(std::shared_ptr<const Artifact> artifact, const LoadOptions &options);

  const Artifact &artifact() const { return *contents; }
  const Signature &signature() const { return contents->program.signature; }
  const CodeVariant &variant() const { return contents->program.variants[variantIndex]; }
  int threads() const { return threadCount; }
  const MemoryEstimate &memory() const { return estimate; }

  /// Code from before there were pieces has one, with no key.
  std::span<const PreparedPiece> pieces() const;

  /// These check nothing; Instance does.
  void prepare(const Preparation &work, const CallOptions &options) const;
  void run(void *const *arguments, void *const *results, void *const *pieces, void *state,
           const CallOptions &options) const;

private:
  FaltungFrame frameWith(void *const *arguments, void *const *pieces) const;

  std::shared_ptr<const Artifact> contents;
  size_t variantIndex;
  int threadCount;
  MemoryEstimate estimate;
  std::optional<PreparedPiece> wholeBlock;
  Image image;
  Workspaces workspaces;
};

} // namespace faltung::runtime
