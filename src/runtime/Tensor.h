#pragma once

#include "runtime/InputFile.h"
#include "runtime/MemoryBlock.h"
#include "runtime/TensorType.h"

#include <memory>

namespace faltung::runtime {

/// A dense row-major tensor. Copies of this handle share its data, which is aligned to its
/// elements.
class Tensor {
public:
  /// Uninitialised.
  static Tensor allocate(TensorType type);
  /// Refers to memory that the caller keeps alive.
  static Tensor borrow(TensorType type, const void *data);
  /// Refers to a part of a file, or to a copy of it if it is misaligned.
  static Tensor inFile(TensorType type, std::shared_ptr<const InputFile> file, const char *data);

  Tensor copy() const;
  void copyTo(std::byte *destination) const;

  const TensorType &type() const { return tensorType; }
  const std::byte *data() const { return start; }
  /// Only for a tensor from `allocate` or `copy`.
  std::byte *mutableData() { return block->data(); }
  std::string_view bytes() const {
    return {reinterpret_cast<const char *>(start), static_cast<size_t>(tensorType.byteSize())};
  }

  /// False if the data is borrowed or in a file.
  bool ownsData() const { return block != nullptr; }
  /// The file that holds the data, or null.
  const std::shared_ptr<const InputFile> &file() const { return source; }

private:
  Tensor(TensorType type, const void *data)
      : tensorType(std::move(type)), start(static_cast<const std::byte *>(data)) {}

  TensorType tensorType;
  const std::byte *start;
  std::shared_ptr<MemoryBlock> block;
  std::shared_ptr<const InputFile> source;
};

/// A place for each argument of a signature.
using ArgumentValues = std::vector<std::optional<Tensor>>;

} // namespace faltung::runtime
