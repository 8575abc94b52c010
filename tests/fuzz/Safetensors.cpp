#include "tensor_files/Safetensors.h"
#include "TensorReader.h"
#include "support/FileKind.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (faltung::fileKindOf({reinterpret_cast<const char *>(data), size}) !=
      faltung::FileKind::Safetensors)
    return -1;
  faltung::readAndLoad(data, size, faltung::tensor_files::readSafetensors);
  return 0;
}
