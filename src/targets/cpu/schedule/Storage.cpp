#include "targets/cpu/schedule/Storage.h"

#include "kernel/ir/KernelOps.h"
#include "targets/cpu/schedule/PackArena.h"

using namespace mlir;

namespace faltung::cpu {

int64_t getTensorBytes(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return type.getNumElements() * kernel::getStorageBytes(type.getElementType());
}

Storage *StoragePool::create(host::Space space, int64_t number, Type tensor) {
  return &all.emplace_back(
      Storage{.space = space, .number = number, .bytes = getTensorBytes(tensor)});
}

Storage *StoragePool::createInArena(int64_t bytes, int64_t time) {
  return &all.emplace_back(Storage{.bytes = bytes, .created = time});
}

Storage *StoragePool::createInFile(int64_t bytes, int64_t time) {
  return &all.emplace_back(Storage{.space = host::Space::File, .bytes = bytes, .created = time});
}

int64_t StoragePool::pack(host::Space block) {
  std::vector<Storage *> packed;
  std::vector<Lifetime> lifetimes;
  for (Storage &storage : all) {
    if (storage.space != block || storage.redirected)
      continue;
    packed.push_back(&storage);
    lifetimes.push_back({storage.bytes, storage.created,
                         std::max({storage.created, storage.neededUntil, storage.touched})});
  }
  ArenaLayout layout = packArena(lifetimes);
  for (auto [storage, offset] : llvm::zip_equal(packed, layout.offsets))
    storage->number = offset;
  return layout.bytes;
}

} // namespace faltung::cpu
