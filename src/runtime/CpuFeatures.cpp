#include "runtime/CpuFeatures.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <algorithm>
#include <array>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#else
#error "Faltung runs on x86-64 and AArch64"
#endif

namespace faltung::runtime {
namespace {

enum Register : uint8_t { Eax, Ebx, Ecx, Edx };

// The register state that the operating system must save, as bits of XCR0.
constexpr uint32_t ymm = 0x6, zmm = 0xe6, apx = 1 << 19;

struct X86Feature {
  std::string_view name;
  uint32_t leaf;
  uint32_t subleaf;
  Register word;
  int bit;
  uint32_t state = 0;
};

constexpr uint32_t extended = 0x80000001;

constexpr X86Feature x86Features[] = {
    {"cmov", 1, 0, Edx, 15},
    {"sse", 1, 0, Edx, 25},
    {"sse2", 1, 0, Edx, 26},
    {"sse3", 1, 0, Ecx, 0},
    {"ssse3", 1, 0, Ecx, 9},
    {"fma", 1, 0, Ecx, 12, ymm},
    {"cx16", 1, 0, Ecx, 13},
    {"sse4.1", 1, 0, Ecx, 19},
    {"sse4.2", 1, 0, Ecx, 20},
    {"movbe", 1, 0, Ecx, 22},
    {"popcnt", 1, 0, Ecx, 23},
    {"avx", 1, 0, Ecx, 28, ymm},
    {"f16c", 1, 0, Ecx, 29, ymm},
    {"bmi", 7, 0, Ebx, 3},
    {"avx2", 7, 0, Ebx, 5, ymm},
    {"bmi2", 7, 0, Ebx, 8},
    {"avx512f", 7, 0, Ebx, 16, zmm},
    {"avx512dq", 7, 0, Ebx, 17, zmm},
    {"adx", 7, 0, Ebx, 19},
    {"avx512ifma", 7, 0, Ebx, 21, zmm},
    {"avx512cd", 7, 0, Ebx, 28, zmm},
    {"avx512bw", 7, 0, Ebx, 30, zmm},
    {"avx512vl", 7, 0, Ebx, 31, zmm},
    {"avx512vbmi", 7, 0, Ecx, 1, zmm},
    {"avx512vbmi2", 7, 0, Ecx, 6, zmm},
    {"gfni", 7, 0, Ecx, 8},
    {"avx512vnni", 7, 0, Ecx, 11, zmm},
    {"avx512bitalg", 7, 0, Ecx, 12, zmm},
    {"avx512vpopcntdq", 7, 0, Ecx, 14, zmm},
    {"avx512fp16", 7, 0, Edx, 23, zmm},
    {"avxvnni", 7, 1, Eax, 4, ymm},
    {"avx512bf16", 7, 1, Eax, 5, zmm},
    {"avxifma", 7, 1, Eax, 23, ymm},
    {"avxvnniint8", 7, 1, Edx, 4, ymm},
    {"avxneconvert", 7, 1, Edx, 5, ymm},
    {"avxvnniint16", 7, 1, Edx, 10, ymm},
    {"avx10.1", 7, 1, Edx, 19, zmm},
    {"egpr", 7, 1, Edx, 21, apx},
    {"push2pop2", 7, 1, Edx, 21, apx},
    {"ppx", 7, 1, Edx, 21, apx},
    {"ndd", 7, 1, Edx, 21, apx},
    {"ccmp", 7, 1, Edx, 21, apx},
    {"nf", 7, 1, Edx, 21, apx},
    {"cf", 7, 1, Edx, 21, apx},
    {"zu", 7, 1, Edx, 21, apx},
    // The low bits of this word are AVX10's version.
    {"avx10.2", 0x24, 0, Ebx, 1, zmm},
    {"sahf", extended, 0, Ecx, 0},
    {"lzcnt", extended, 0, Ecx, 5},
    {"sse4a", extended, 0, Ecx, 6},
    {"prfchw", extended, 0, Ecx, 8},
    {"xop", extended, 0, Ecx, 11, ymm},
    {"fma4", extended, 0, Ecx, 16, ymm},
    {"tbm", extended, 0, Ecx, 21},
};

struct ArmFeature {
  std::string_view name;
  /// 0 for AT_HWCAP, 1 for AT_HWCAP2.
  int word;
  int bit;
};

constexpr ArmFeature armFeatures[] = {
    {"fp-armv8", 0, 0},   {"neon", 0, 1},  {"fullfp16", 0, 10}, {"rdm", 0, 12},
    {"complxnum", 0, 14}, {"sha3", 0, 17}, {"dotprod", 0, 20},  {"sve", 0, 22},
    {"fp16fml", 0, 23},   {"sve2", 1, 1},  {"fptoint", 1, 8},   {"i8mm", 1, 13},
    {"bf16", 1, 14},      {"cssc", 1, 34}, {"mops", 1, 43},
};

/// Why `cpu` cannot run a variant, or an empty string if it can.
std::string findObstacle(const CodeVariant &variant, const CpuCapabilities &cpu) {
  if (variant.architecture != cpu.architecture)
    return "is for " + printable(variant.architecture) + ", and this CPU is " + cpu.architecture;
  std::vector<std::string> missing;
  for (const std::string &feature : variant.features)
    if (std::ranges::find(cpu.features, feature) == cpu.features.end())
      missing.push_back(printable(feature));
  return missing.empty() ? "" : "needs " + describeList(missing) + ", which this CPU lacks";
}

} // namespace

#if defined(__x86_64__)
CpuCapabilities detectCpu() {
  // A virtual machine traps each query, so a leaf is asked for once.
  std::array<uint32_t, 4> words{};
  std::pair<uint32_t, uint32_t> lastQuery{0, 0};
  auto query = [&](uint32_t leaf, uint32_t subleaf, Register word) {
    if (lastQuery != std::pair(leaf, subleaf)) {
      lastQuery = {leaf, subleaf};
      words = {};
      __get_cpuid_count(leaf, subleaf, &words[Eax], &words[Ebx], &words[Ecx], &words[Edx]);
    }
    return words[word];
  };

  uint32_t savedState = 0;
  if (query(1, 0, Ecx) & bit_OSXSAVE)
    asm volatile("xgetbv" : "=a"(savedState) : "c"(0) : "edx");
  CpuCapabilities cpu{"x86_64", {}};
  for (const X86Feature &feature : x86Features)
    if ((query(feature.leaf, feature.subleaf, feature.word) >> feature.bit & 1) &&
        (savedState & feature.state) == feature.state)
      cpu.features.emplace_back(feature.name);
  return cpu;
}
#else
CpuCapabilities detectCpu() {
  const std::array<uint64_t, 2> words{getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
  CpuCapabilities cpu{"aarch64", {}};
  for (const ArmFeature &feature : armFeatures)
    if (words[feature.word] >> feature.bit & 1)
      cpu.features.emplace_back(feature.name);
  return cpu;
}
#endif

bool isKnownFeature(std::string_view architecture, std::string_view feature) {
  auto matches = [&](const auto &known) { return known.name == feature; };
  return architecture == "x86_64" ? std::ranges::any_of(x86Features, matches)
                                  : std::ranges::any_of(armFeatures, matches);
}

bool canRunAny(std::span<const CodeVariant> variants, const CpuCapabilities &cpu) {
  return std::ranges::any_of(
      variants, [&](const CodeVariant &variant) { return findObstacle(variant, cpu).empty(); });
}

size_t chooseVariant(std::span<const CodeVariant> variants, const CpuCapabilities &cpu) {
  std::optional<size_t> best;
  std::string obstacles;
  for (size_t i = 0; i < variants.size(); ++i) {
    std::string obstacle = findObstacle(variants[i], cpu);
    if (!obstacle.empty())
      obstacles += "\nnote: the code for " + printable(variants[i].cpu) + " " + obstacle;
    else if (!best || variants[i].features.size() > variants[*best].features.size())
      best = i;
  }
  if (!best)
    throw Error("the model has no code that this CPU can run" + obstacles +
                "\nnote: compile it again with --cpu native, or with several --cpu levels");
  return *best;
}

} // namespace faltung::runtime
