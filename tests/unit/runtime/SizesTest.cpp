#include "TestModel.h"
#include "runtime/Encoding.h"
#include "runtime/Sections.h"

#include <gtest/gtest.h>

using namespace faltung::runtime;
using testing::IsSubstring;

namespace {

Sizes read(const std::string &bytes) { return readArtifact(InputFile::fromBytes("m", bytes)); }

TEST(Sizes, HaveInCommonTheWeightsWithOneNameAndValue) {
  Sizes made(makeTestSize(16, 1));
  made.add(makeTestSize(8, 2));
  Artifact reordered = makeTestSize(4, 2);
  std::swap(reordered.program.signature.arguments[0], reordered.program.signature.arguments[2]);
  std::swap(reordered.weights[0], reordered.weights[2]);
  made.add(reordered);
  Artifact renamed = makeTestSize(2, 2);
  renamed.program.signature.arguments[1].name = "other";
  made.add(renamed);

  for (const Sizes &sizes : {made, read(bytesOf(made))}) {
    EXPECT_EQ(sizes.signature().arguments[0].type.shape, (Shape{-1, -1}));
    EXPECT_EQ(sizes.at(1).places, (std::vector<size_t>{0, 1, 3}));
    EXPECT_EQ(sizes.at(2).places, (std::vector<size_t>{3, 1, 0}));
    EXPECT_EQ(sizes.at(3).places, (std::vector<size_t>{0, 4, 3}));
    EXPECT_EQ(sizes.at(2).artifact->weights[0]->bytes(), filledWith(2).bytes());
    EXPECT_EQ(sizes.at(2).artifact->weights[1]->data(), sizes.first().weights[1]->data());
    EXPECT_EQ(sizes.at(3).artifact->source.bytes, "source");
  }
}

TEST(Sizes, RefuseAnotherModel) {
  Sizes sizes(makeTestSize(16, 1));
  auto errorAfter = [&](const std::function<void(Signature &)> &change) {
    Artifact other = makeTestSize(8, 2);
    change(other.program.signature);
    return errorOf([&] { sizes.add(other); });
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "of their inputs",
                      errorAfter([](Signature &s) { s.arguments[0].type.shape = {testSize}; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "of their inputs", errorAfter([](Signature &s) {
                        s.arguments[1].argumentType = ArgumentType::Input;
                      }));
  EXPECT_PRED_FORMAT2(IsSubstring, "of their results",
                      errorAfter([](Signature &s) { s.results.clear(); }));
  EXPECT_EQ(errorAfter([](Signature &s) { s.arguments[0].type.shape = {16, 16}; }),
            "two of its sizes take f32[16,16]");
  EXPECT_EQ(errorAfter([](Signature &s) { s.stream.emplace(); }), "a stream has only one size");
  EXPECT_EQ(sizes.all().size(), 1U);
  EXPECT_EQ(sizes.weights().size(), 3U);
}

TEST(Sizes, ShareOnlyWeightsThatAreStoredAndFit) {
  Sizes sizes(makeTestSize(16, 1));
  sizes.add(makeTestSize(8, 1));
  auto file = InputFile::fromBytes("", bytesOf(sizes));
  auto errorWith = [&](uint64_t position, uint64_t number) {
    Encoder shared;
    for (uint64_t field : {uint64_t{1}, position, number})
      shared.u64(field);
    std::vector<Section> sections = readSections(*file);
    sections.back() = {"SHRD", true, 0, shared.bytes()};
    std::string bytes;
    writeSections(3, sections, [&](std::string_view piece) { bytes += piece; });
    return errorOf([&] { read(bytes); });
  };
  EXPECT_EQ(errorWith(2, 1), "no error");
  EXPECT_PRED_FORMAT2(IsSubstring, "no earlier one stores", errorWith(2, 2));
  EXPECT_PRED_FORMAT2(IsSubstring, "does not fit", errorWith(0, 1));
  EXPECT_PRED_FORMAT2(IsSubstring, "does not fit", errorWith(3, 1));
}

} // namespace
