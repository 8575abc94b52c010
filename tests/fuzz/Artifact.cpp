// A fuzzing build ignores checksums. The code is never loaded, since an
// artifact's code is trusted.
#include "runtime/ArtifactFile.h"
#include "runtime/CpuFeatures.h"
#include "runtime/Error.h"
#include "runtime/MemoryEstimate.h"

using namespace faltung::runtime;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const CpuCapabilities cpu = detectCpu();
  std::optional<Sizes> sizes;
  try {
    sizes =
        readArtifact(InputFile::fromBytes("input", {reinterpret_cast<const char *>(data), size}));
    for (const Size &size : sizes->all()) {
      const auto &[signature, variants] = size.artifact->program;
      estimateMemory(signature, variants[chooseVariant(variants, cpu)], 1024);
    }
  } catch (const Error &) {
    return 0;
  }
  // What was read must survive being written: an exception here is a finding.
  std::string bytes;
  writeArtifact(*sizes, [&](std::string_view piece) { bytes += piece; });
  readArtifact(InputFile::fromBytes("output", bytes));
  return 0;
}
