#pragma once

#include "faltung/runtime.h"
#include "runtime/Instance.h"
#include "runtime/Sizes.h"

namespace faltung::runtime {

/// The sizes of a file as a C caller has them: all loaded, and described in its structs.
struct LoadedSizes {
  /// Throws if a call of any size would pass the memory limit, with all of them bound.
  LoadedSizes(Sizes held, const LoadOptions &options);
  LoadedSizes(const LoadedSizes &) = delete;
  LoadedSizes &operator=(const LoadedSizes &) = delete;

  /// Empty if there is no such size or role.
  std::span<const faltung_tensor_info> tensors(size_t size, faltung_role role) const;

  /// These throw unless the caller has given a buffer for each tensor, and one with its bytes.
  void checkCount(faltung_role role, const faltung_buffer *buffers, size_t count) const;
  void checkBytes(size_t size, faltung_role role, size_t index, const faltung_buffer &buffer) const;

  /// An instance for each size. `weights` is for the common signature.
  std::vector<Instance> bind(const ArgumentValues &weights, const CallOptions &options) const;

  const Sizes sizes;
  /// One for each size.
  std::vector<std::shared_ptr<const Model>> models;
  int64_t peak = 0;

private:
  std::vector<faltung_tensor_info> weightInfos;
  std::vector<std::vector<faltung_tensor_info>> inputInfos, resultInfos;
};

} // namespace faltung::runtime
