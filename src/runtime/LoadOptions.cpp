#include "runtime/LoadOptions.h"

#include "runtime/SystemLimits.h"

#include <algorithm>
#include <charconv>

namespace faltung::runtime {
namespace {

constexpr int maxThreads = 1024;

std::optional<int64_t> parseThreadCount(std::string_view text) {
  int64_t count = 0;
  bool isWhole = std::from_chars(text.begin(), text.end(), count).ptr == text.end();
  return isWhole && count >= 1 && count <= maxThreads ? std::optional(count) : std::nullopt;
}

std::optional<int64_t> parseMemoryLimit(std::string_view text) {
  std::optional<int64_t> bytes = parseByteSize(text);
  return bytes > 0 ? bytes : std::nullopt;
}

} // namespace

constexpr Option threadsOption = {.name = "threads",
                                  .help = "Default: the CPUs that the process may use",
                                  .placeholder = "N",
                                  .parseNumber = parseThreadCount,
                                  .expected = "a positive integer, at most 1024",
                                  .changesCode = false};

constexpr Option memoryLimitOption = {
    .name = "memory-limit",
    .help = "Run in slabs if more is needed; such as 8G (default: what the machine has)",
    .placeholder = "SIZE",
    .parseNumber = parseMemoryLimit,
    .expected = "a size such as 512M or 1.5G",
    // Only that of a model that does not fit, which has a key of its own.
    .changesCode = false};

LoadOptions loadOptionsOf(const Options &options) {
  return {static_cast<int>(options.number(threadsOption)), options.number(memoryLimitOption)};
}

int threadCountOf(const LoadOptions &options) {
  if (options.threads < 0 || options.threads > maxThreads)
    throw Error("the number of threads must be from 1 to " + std::to_string(maxThreads) + ", not " +
                std::to_string(options.threads));
  return options.threads > 0 ? options.threads : std::min(usableCpuCount(), maxThreads);
}

} // namespace faltung::runtime
