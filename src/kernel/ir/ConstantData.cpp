#include "kernel/ir/ConstantData.h"

#include "kernel/ir/KernelOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace faltung::kernel {

LogicalResult appendConstant(ElementsAttr value, Location loc, std::string &block) {
  auto append = [&](ArrayRef<char> bytes) { block.append(bytes.data(), bytes.size()); };

  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    int64_t size = value.getNumElements() * getStorageBytes(value.getElementType());
    ArrayRef<char> bytes = resource.getData();
    if (std::ssize(bytes) != size)
      return emitError(loc) << "resource '" << resource.getRawHandle().getKey() << "' holds "
                            << bytes.size() << " bytes, but " << value.getType() << " needs "
                            << size;
    append(bytes);
    return success();
  }

  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!dense)
    return emitError(loc) << "a constant must be written as dense or dense_resource";
  if (dense.getElementType().isInteger(1))
    llvm::append_range(block, dense.getValues<bool>());
  else
    for (int64_t copies = dense.isSplat() ? dense.getNumElements() : 1; copies > 0; --copies)
      append(dense.getRawData());
  return success();
}

} // namespace faltung::kernel
