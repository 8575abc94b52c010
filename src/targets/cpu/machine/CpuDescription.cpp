#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

#include <fstream>
#include <unistd.h>

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int64_t kib = 1024;
constexpr int64_t mib = 1024 * kib;

/// Cache sizes are the smallest that are usual at each level, since too large a block costs more
/// than too small a one.
CpuDescription describeX86(int level) {
  CpuDescription cpu{.name = level == 1 ? "x86-64" : "x86-64-v" + std::to_string(level),
                     .triple = "x86_64-unknown-linux-gnu",
                     .l1Bytes = 32 * kib,
                     .l2Bytes = 256 * kib,
                     .l3Bytes = 8 * mib};
  cpu.llvmCpu = cpu.llvmTuning = cpu.name;
  auto enable = [&](std::initializer_list<const char *> features) {
    cpu.features.insert(cpu.features.end(), features.begin(), features.end());
  };
  enable({"sse", "sse2"});
  if (level >= 2)
    enable({"sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cx16", "sahf"});
  if (level >= 3) {
    enable({"avx", "avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"});
    cpu.vectorBytes = 32;
    cpu.hasFma = cpu.hasMaskedMemoryOps = true;
    cpu.l2Bytes = 512 * kib;
  }
  if (level >= 4) {
    enable({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"});
    cpu.vectorBytes = 64;
    cpu.vectorRegisters = 32;
    cpu.l2Bytes = 1 * mib;
  }
  return cpu;
}

CpuDescription describeZen4() {
  CpuDescription cpu = describeX86(4);
  cpu.name = cpu.llvmTuning = "znver4";
  cpu.hasQuickPairProducts = true;
  // Only AMD has this. So Intel's CPUs, whose pair products are slow, load another variant.
  cpu.features.emplace_back("sse4a");
  return cpu;
}

CpuDescription describeAArch64() {
  return {.name = "aarch64",
          .triple = "aarch64-unknown-linux-gnu",
          .llvmCpu = "generic",
          .llvmTuning = "generic",
          .features = {"neon"},
          .vectorBytes = 16,
          .vectorRegisters = 32,
          .hasFma = true,
          .l1Bytes = 64 * kib,
          .l2Bytes = 512 * kib,
          .l3Bytes = 4 * mib};
}

CpuDescription describeHostInstructions() {
#if defined(__aarch64__)
  return describeAArch64();
#elif defined(__x86_64__)
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  for (int level = 4; level > 1; --level) {
    CpuDescription cpu = describeX86(level);
    if (llvm::all_of(cpu.features, [&](StringRef feature) { return present.lookup(feature); }))
      return cpu;
  }
  return describeX86(1);
#else
#error "The CPU target supports x86-64 and AArch64"
#endif
}

/// Overwrites the sizes that the kernel reports, which some containers hide.
void readHostCaches(CpuDescription &cpu) {
  for (int index = 0;; ++index) {
    std::string folder = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    int level = 0;
    int64_t kibibytes = 0;
    std::string type;
    if (!(std::ifstream(folder + "/level") >> level))
      return;
    std::ifstream(folder + "/type") >> type;
    std::ifstream(folder + "/size") >> kibibytes;
    if (type == "Instruction" || kibibytes <= 0 || level < 1 || level > 3)
      continue;
    (level == 1 ? cpu.l1Bytes : level == 2 ? cpu.l2Bytes : cpu.l3Bytes) = kibibytes * kib;
  }
}

const CpuDescription &describeHost() {
  static const CpuDescription host = [] {
    CpuDescription cpu = describeHostInstructions();
    cpu.llvmTuning = llvm::sys::getHostCPUName();
    cpu.costs = findCosts(cpu.llvmTuning);
    llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
    cpu.hasQuickPairProducts =
        cpu.vectorBytes == 64 && present.lookup("avx512bf16") && present.lookup("sse4a");
    cpu.cores = std::max<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), 1);
    readHostCaches(cpu);
    return cpu;
  }();
  return host;
}

LogicalResult reportUnknown(ModuleOp module, StringRef name) {
  return emitError(module.getLoc())
         << "unknown CPU '" << name << "'; choose one of " << llvm::join(getCpuNames(), ", ");
}

} // namespace

std::string CpuDescription::fingerprint() const {
  return llvm::formatv("{0} tuned for {1}, caches {2} {3} {4}, {5} cores{6}", name, llvmTuning,
                       l1Bytes, l2Bytes, l3Bytes, cores, hasQuickPairProducts ? ", pairs" : "");
}

ArrayRef<StringLiteral> getCpuNames() {
  static constexpr StringLiteral names[] = {"native",    "x86-64-v2", "x86-64-v3",
                                            "x86-64-v4", "znver4",    "aarch64"};
  return names;
}

std::optional<CpuDescription> findCpu(StringRef name) {
  if (name == "native")
    return describeHost();
  if (name == "aarch64")
    return describeAArch64();
  if (name == "znver4")
    return describeZen4();
  for (int level = 2; level <= 4; ++level)
    if (CpuDescription cpu = describeX86(level); cpu.name == name)
      return cpu;
  return std::nullopt;
}

LogicalResult setTargetCpu(ModuleOp module, StringRef name) {
  if (!findCpu(name))
    return reportUnknown(module, name);
  module->setAttr(targetAttributeName, StringAttr::get(module.getContext(), name));
  return success();
}

FailureOr<CpuDescription> getTargetCpu(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto name = module ? module->getAttrOfType<StringAttr>(targetAttributeName) : nullptr;
  std::optional<CpuDescription> cpu = name ? findCpu(name) : describeHost();
  if (!cpu)
    return reportUnknown(module, name);
  if (auto cores = module ? module->getAttrOfType<IntegerAttr>(coresAttributeName) : nullptr)
    cpu->cores = std::max<int64_t>(cores.getValue().getLimitedValue(INT32_MAX), 1);
  return *cpu;
}

} // namespace faltung::cpu
