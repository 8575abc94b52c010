#include "TestModel.h"
#include "runtime/CpuFeatures.h"
#include "runtime/Instance.h"
#include "runtime/Sections.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>

using namespace faltung::runtime;
using testing::IsSubstring;

namespace {

Artifact read(const std::string &bytes) {
  return readArtifact(InputFile::fromBytes("m.faltung", bytes)).first();
}

std::string smallArtifact() {
  Artifact artifact = makeTestArtifact();
  artifact.program.variants[0].image = "image";
  return bytesOf(artifact);
}

std::string withSection(const Section &extra, uint32_t version = artifactFormatVersion) {
  auto file = InputFile::fromBytes("", smallArtifact());
  std::vector<Section> sections = readSections(*file);
  sections.push_back(extra);
  std::string bytes;
  writeSections(version, sections, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

TEST(Artifact, ReadsWhatWasWritten) {
  std::string bytes = smallArtifact();
  Artifact artifact = read(bytes);
  EXPECT_EQ(bytesOf(artifact), bytes);
  EXPECT_EQ(artifact.program.signature.arguments[2].argumentType, ArgumentType::Constant);
  EXPECT_EQ(artifact.program.variants[0].layers[1].location, "f.py:1");
  EXPECT_EQ(artifact.source.bytes, "source");
  EXPECT_EQ(artifact.weights[1]->bytes(), filledWith(3).bytes());
  EXPECT_EQ((artifact.weights[1]->bytes().data() - artifact.source.file->bytes().data()) % 64, 0);
}

TEST(Artifact, ChecksAreInASectionThatOlderReadersRefuse) {
  Artifact artifact = read(smallArtifact());
  artifact.program.signature.checks = {{"f.py:3: out of range", true}, {"negative", false}};
  auto file = InputFile::fromBytes("", bytesOf(artifact));
  std::vector<Section> sections = readSections(*file);
  EXPECT_EQ(sections[1].tag, "CHCK");
  EXPECT_TRUE(sections[1].required);
  std::vector<Check> checks = readArtifact(file).first().program.signature.checks;
  ASSERT_EQ(checks.size(), 2U);
  EXPECT_EQ(checks[0].message, "f.py:3: out of range");
  EXPECT_TRUE(checks[0].isOfIndex);
  EXPECT_FALSE(checks[1].isOfIndex);
  EXPECT_EQ(smallArtifact().find("CHCK"), std::string::npos);
}

TEST(Artifact, NoticesAnyChangedOrMissingByte) {
  const std::string bytes = smallArtifact();
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] = static_cast<char>(changed[i] ^ 1 << i % 8);
    ASSERT_PRED_FORMAT2(IsSubstring, "m.faltung", errorOf([&] { read(changed); })) << i;
    ASSERT_PRED_FORMAT2(IsSubstring, "m.faltung", errorOf([&] { read(bytes.substr(0, i)); })) << i;
  }
}

TEST(Artifact, TellsNewerFromDamaged) {
  EXPECT_EQ(errorOf([] { read(withSection({"NEXT", false, 0, "ignored"})); }), "no error");
  EXPECT_EQ(
      errorOf([] { read(withSection({"NEXT", true, 0, "needed"})); }),
      "m.faltung needs a newer release of Faltung: its section NEXT is unknown to this release");
  EXPECT_PRED_FORMAT2(IsSubstring, "its format has version 4, and this release reads up to 3",
                      errorOf([] { read(withSection({"NEXT", false, 0, ""}, 4)); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "damaged: a weight does not fit",
                      errorOf([] { read(withSection({"WGHT", true, 1, "short"})); }));

  Artifact artifact = makeTestArtifact();
  artifact.program.variants[0].importCount = 100'000;
  EXPECT_PRED_FORMAT2(IsSubstring, "newer release",
                      errorOf([&] { Model model(std::make_shared<Artifact>(artifact), {}); }));
}

TEST(Artifact, AnInstanceNeverReadsAMappedFileAgain) {
  std::string path = testing::TempDir() + "faltung-" + std::to_string(getpid());
  std::ofstream(path) << bytesOf(makeTestArtifact());
  Instance instance(
      std::make_shared<Model>(readArtifact(InputFile::open(path)).at(0).artifact, LoadOptions()),
      {});
  std::filesystem::resize_file(path, 0);
  std::filesystem::remove(path);
  Tensor x = filledWith(2), y = filledWith(0);
  instance.run(std::array<const void *, 1>{x.data()}, std::array<void *, 1>{y.mutableData()});
  EXPECT_EQ(y.bytes(), filledWith(13).bytes());
}

TEST(Variants, TheBestThatTheCpuCanRunIsChosen) {
  std::vector<CodeVariant> variants{
      {.cpu = "v4", .architecture = "x86_64", .features = {"sse4.2", "avx2", "avx512f"}},
      {.cpu = "v2", .architecture = "x86_64", .features = {"sse4.2"}},
      {.cpu = "arm", .architecture = "aarch64", .features = {"neon"}},
      {.cpu = "v3", .architecture = "x86_64", .features = {"sse4.2", "avx2"}}};
  EXPECT_EQ(chooseVariant(variants, {"x86_64", {"sse4.2", "avx2", "avx512f"}}), 0U);
  EXPECT_EQ(chooseVariant(variants, {"x86_64", {"sse4.2", "avx2"}}), 3U);
  EXPECT_EQ(chooseVariant(variants, {"x86_64", {"sse4.2", "avx512f"}}), 1U);
  EXPECT_EQ(chooseVariant(variants, {"aarch64", {"neon", "sve"}}), 2U);
  std::string error = errorOf([&] { chooseVariant(variants, {"x86_64", {"avx2"}}); });
  EXPECT_PRED_FORMAT2(IsSubstring, "v4 needs sse4.2, avx512f, which this CPU lacks", error);
  EXPECT_PRED_FORMAT2(IsSubstring, "arm is for aarch64, and this CPU is x86_64", error);
}

#if defined(__x86_64__)
TEST(Variants, DetectionAgreesWithTheCompilersOwn) {
  std::vector<std::string> features = detectCpu().features;
#define EXPECT_AGREEMENT(name)                                                                     \
  EXPECT_EQ(std::ranges::count(features, name) > 0, __builtin_cpu_supports(name)) << (name)
  EXPECT_AGREEMENT("sse4.2");
  EXPECT_AGREEMENT("sse4a");
  EXPECT_AGREEMENT("fma");
  EXPECT_AGREEMENT("fma4");
  EXPECT_AGREEMENT("avx2");
  EXPECT_AGREEMENT("bmi2");
  EXPECT_AGREEMENT("avx512f");
  EXPECT_AGREEMENT("avx512bw");
  EXPECT_AGREEMENT("avx512vl");
}
#endif

} // namespace
