#include "ModelReader.h"

#include "stablehlo/reading/Exported.h"
#include "support/FileKind.h"

using namespace faltung;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  if (fileKindOf(bytes) != FileKind::MlirBytecode && !stablehlo::unpackExported(bytes))
    return -1; // Keeps text out of the corpus.
  readAndPrint(bytes);
  return 0;
}
