#include "runtime/LoadOptions.h"

#include <gtest/gtest.h>

using namespace faltung::runtime;

namespace {

using Texts = std::vector<std::string>;

constexpr Option speed = {.name = "speed", .choices = [] { return Texts{"high", "low", "none"}; }};
constexpr Option chips = {
    .name = "chips",
    .choices = [] { return Texts{"this", "a", "b"}; },
    .isList = true,
    .identify = [](const std::string &name) { return name == "this" ? "a" : name; }};
constexpr Option tune = {.name = "tune"};

Options optionsWith(std::initializer_list<std::pair<const char *, const char *>> given,
                    Options::Spelling spelling = Options::Spelling::Keyword) {
  Options options({&speed, &chips, &tune, &threadsOption, &memoryLimitOption}, spelling);
  for (auto [name, text] : given)
    options.set(options.find(name), text);
  return options;
}

std::string refusalOf(const char *name, const char *text,
                      Options::Spelling spelling = Options::Spelling::Keyword) try {
  optionsWith({{name, text}}, spelling);
  return "";
} catch (const UsageError &error) {
  return error.what();
}

TEST(Options, GiveWhatWasSetOrTheDefault) {
  Options none = optionsWith({});
  EXPECT_EQ(none.text(speed), "high");
  EXPECT_EQ(none.list(chips), Texts{"this"});
  EXPECT_FALSE(none.flag(tune));
  EXPECT_EQ(none.number(memoryLimitOption), 0);

  Options all = optionsWith({{"speed", "none"},
                             {"speed", "low"},
                             {"chips", "b, a"},
                             {"chips", "b,this"},
                             {"tune", "true"},
                             {"memory_limit", "2K"},
                             {"threads", "3"}});
  EXPECT_EQ(all.text(speed), "low");
  EXPECT_EQ(all.list(chips), (Texts{"b", "a", "this"}));
  EXPECT_TRUE(all.flag(tune));
  EXPECT_EQ(loadOptionsOf(all).memoryLimit, 2048);
  EXPECT_EQ(loadOptionsOf(all).threads, 3);
}

TEST(Options, AreRefusedAsTheUserSpellsThem) {
  EXPECT_EQ(refusalOf("speed", "mid"), "speed must be 'high', 'low' or 'none', not 'mid'");
  EXPECT_EQ(refusalOf("chips", "a,"), "chips must be 'this', 'a' or 'b', not ''");
  EXPECT_EQ(refusalOf("tune", "1"), "tune must be 'false' or 'true', not '1'");
  EXPECT_EQ(refusalOf("memory-limit", "0"),
            "memory_limit must be a size such as 512M or 1.5G, not '0'");
  EXPECT_EQ(refusalOf("memory-limit", "0", Options::Spelling::Flag),
            "--memory-limit must be a size such as 512M or 1.5G, not '0'");
  EXPECT_EQ(refusalOf("sped", "low"),
            "unknown option sped; there are speed, chips, tune, threads, memory_limit");
  for (const char *wrong : {"", "0", "-1", "2x", "1025", "99999999999999999999"})
    EXPECT_NE(refusalOf("threads", wrong), "") << wrong;
  EXPECT_EQ(refusalOf("threads", "1024"), "");
}

TEST(Options, HaveOneKeyForOneCode) {
  std::string usual = optionsWith({}).cacheKey();
  EXPECT_EQ(optionsWith({{"speed", "high"}, {"chips", "a"}, {"tune", "false"}}).cacheKey(), usual);
  EXPECT_EQ(optionsWith({{"threads", "5"}, {"memory-limit", "1G"}}).cacheKey(), usual);
  EXPECT_NE(optionsWith({{"speed", "low"}}).cacheKey(), usual);
  EXPECT_NE(optionsWith({{"chips", "a,b"}}).cacheKey(), usual);
  EXPECT_NE(optionsWith({{"tune", "true"}}).cacheKey(), usual);
}

TEST(Sizes, HaveBinaryUnits) {
  EXPECT_EQ(parseByteSize("4096"), 4096);
  EXPECT_EQ(parseByteSize("512M"), 512 << 20);
  EXPECT_EQ(parseByteSize("1.5 GiB"), int64_t{3} << 29);
  EXPECT_EQ(parseByteSize("2kb"), 2048);
  for (const char *wrong : {"", "G", "-1", "1.2.3", "5X", "5Gx", "1e3", "nan", "inf", "99999999P"})
    EXPECT_FALSE(parseByteSize(wrong)) << wrong;
}

} // namespace
