#include "runtime/Tensor.h"

#include <algorithm>

namespace faltung::runtime {

Tensor Tensor::allocate(TensorType type) {
  auto block = std::make_shared<MemoryBlock>(type.byteSize());
  Tensor tensor(std::move(type), block->data());
  tensor.block = std::move(block);
  return tensor;
}

Tensor Tensor::borrow(TensorType type, const void *data) { return {std::move(type), data}; }

Tensor Tensor::inFile(TensorType type, std::shared_ptr<const InputFile> file, const char *data) {
  Tensor tensor(std::move(type), data);
  tensor.source = std::move(file);
  bool isAligned = reinterpret_cast<uintptr_t>(data) % alignmentOf(tensor.type().element) == 0;
  return isAligned ? tensor : tensor.copy();
}

Tensor Tensor::copy() const {
  Tensor result = allocate(tensorType);
  copyTo(result.mutableData());
  return result;
}

void Tensor::copyTo(std::byte *destination) const {
  // A mapped tensor and its copy are never both in memory.
  constexpr int64_t pieceBytes = 4 << 20;
  for (int64_t done = 0, size = tensorType.byteSize(); done < size; done += pieceBytes) {
    std::copy_n(start + done, std::min(size - done, pieceBytes), destination + done);
    if (source)
      source->releasePages();
  }
}

} // namespace faltung::runtime
