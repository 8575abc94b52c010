#include "TestModel.h"
#include "runtime/Instance.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <thread>

using namespace faltung::runtime;

namespace {

constexpr size_t scale = 1, bias = 2;

Artifact artifactWith(const std::string &key) {
  Artifact artifact = makeTestArtifact();
  CodeVariant &variant = artifact.program.variants[0];
  variant.abiVersion = 3;
  variant.pieces = {{variant.memory.prepared, key, {scale}, {0}}};
  return artifact;
}

std::shared_ptr<const Model> load(const Artifact &artifact) {
  return std::make_shared<Model>(
      readArtifact(InputFile::fromBytes("m", bytesOf(artifact))).at(0).artifact, LoadOptions());
}

WeightNames newNames() { return {"", newWeightName(), newWeightName()}; }

Instance bindNamed(const std::shared_ptr<const Model> &model, const WeightNames &names,
                   ArgumentValues weights = {}, const CallOptions &options = {}) {
  return {model, std::move(weights), options, Pieces(*model, names)};
}

std::vector<size_t> neededBy(const Model &model, const WeightNames &names) {
  Pieces found(model, names);
  std::vector<size_t> needed{0, scale, bias};
  std::erase_if(needed, [&](size_t argument) { return !found.needs(argument); });
  return needed;
}

/// `2 * scale + bias`.
float valueOf(const Instance &instance) {
  Tensor x = filledWith(1), y = filledWith(0);
  instance.run(std::array<const void *, 1>{x.data()}, std::array<void *, 1>{y.mutableData()});
  return *reinterpret_cast<const float *>(y.data());
}

TEST(Pieces, AreSharedByKeyAndNameUntilTheLastInstanceGoes) {
  auto one = load(artifactWith("a")), same = load(artifactWith("a"));
  WeightNames names = newNames();
  std::optional<Instance> first =
      bindNamed(one, names, {std::nullopt, filledWith(5), filledWith(7)});
  EXPECT_EQ(neededBy(*same, names), std::vector<size_t>{});
  EXPECT_EQ(neededBy(*load(artifactWith("b")), names), std::vector{scale});
  EXPECT_EQ(neededBy(*same, {"", names[scale], newWeightName()}), std::vector{bias});
  EXPECT_EQ(neededBy(*same, {}), (std::vector{scale, bias}));

  std::optional<Instance> second = bindNamed(same, names);
  first.reset();
  EXPECT_EQ(valueOf(*second), 17);
  EXPECT_EQ(valueOf(bindNamed(one, {"", newWeightName(), names[bias]})), 13);
  second.reset();
  EXPECT_EQ(neededBy(*one, names), (std::vector{scale, bias}));
}

TEST(Pieces, NeedAKeyAndAName) {
  WeightNames names = newNames();
  for (const auto &model : {load(artifactWith("")), load(makeTestArtifact())}) {
    Instance instance = bindNamed(model, names);
    EXPECT_EQ(valueOf(instance), 7);
    EXPECT_EQ(neededBy(*model, names), std::vector{scale});
  }
  auto model = load(artifactWith("a"));
  names[scale].clear();
  Instance instance = bindNamed(model, names);
  EXPECT_EQ(valueOf(bindNamed(model, names, {std::nullopt, filledWith(5), std::nullopt})), 11);
}

TEST(Pieces, OfACancelledBindingAreNeverFound) {
  auto model = load(artifactWith("a"));
  WeightNames names = newNames();
  std::atomic<bool> cancelled = false;
  CallOptions options{.cancelled = &cancelled, .afterDispatch = [&](int64_t, double) {
                        EXPECT_EQ(neededBy(*model, names), (std::vector{scale, bias}));
                        cancelled = true;
                      }};
  EXPECT_EQ(errorOf([&] { bindNamed(model, names, {}, options); }), "the call was cancelled");
  EXPECT_EQ(neededBy(*model, names), (std::vector{scale, bias}));
}

TEST(Pieces, ThatTwoMakeAtOnceEndAsOne) {
  auto model = load(artifactWith("a"));
  WeightNames names = newNames();
  ArgumentValues weights{std::nullopt, filledWith(5), filledWith(7)};
  Pieces one(*model, names), other(*model, names);
  std::thread beside([&] { other.complete(weights, {}); });
  one.complete(weights, {});
  beside.join();
  EXPECT_EQ(one.preparedPointers(), other.preparedPointers());
}

TEST(Pieces, AreCheckedWhenTheyAreRead) {
  auto errorWith = [](const PreparedPiece &piece) {
    Artifact artifact = artifactWith("a");
    artifact.program.variants[0].pieces = {piece};
    return errorOf([&] { load(artifact); });
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "impossibly large", errorWith({1 << 20, "a"}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "not a weight", errorWith({4, "a", {0}}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "not a weight", errorWith({4, "a", {3}}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "layer that it lacks", errorWith({4, "a", {}, {3}}));
}

TEST(Pieces, GiveBackTheirPagesOneByOne) {
  constexpr int64_t bytes = 1 << 20;
  auto modelWith = [](const std::vector<PreparedPiece> &more) {
    Artifact artifact = artifactWith("a");
    CodeVariant &variant = artifact.program.variants[0];
    variant.pieces.insert(variant.pieces.end(), more.begin(), more.end());
    variant.memory.prepared += std::ssize(more) * bytes;
    return load(artifact);
  };
  auto large = modelWith({{bytes, "b"}}), small = modelWith({});
  WeightNames names = newNames();
  std::optional<Pieces> first(std::in_place, *large, names);
  first->complete({std::nullopt, filledWith(5), filledWith(7)}, {});
  auto *piece = static_cast<std::byte *>(first->preparedPointers()[1]);
  std::fill_n(piece, bytes, std::byte{1});
  auto isResident = [middle = piece + bytes / 2] {
    unsigned char flags = 0;
    EXPECT_EQ(mincore(middle - reinterpret_cast<uintptr_t>(middle) % getpagesize(), 1, &flags), 0);
    return (flags & 1) != 0;
  };

  Instance second = bindNamed(small, names);
  EXPECT_TRUE(isResident());
  first.reset();
  EXPECT_FALSE(isResident());
  EXPECT_EQ(valueOf(second), 17);
}

} // namespace
