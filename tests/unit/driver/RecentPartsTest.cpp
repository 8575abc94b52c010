#include "driver/RecentParts.h"

#include <gtest/gtest.h>

namespace faltung {
namespace {

TEST(RecentParts, TheLeastRecentlyUsedGoAndALargeOneIsNotKept) {
  RecentParts parts(3500);
  for (const char *key : {"a", "b", "c"})
    parts.keep(key, std::string(1000, *key));
  EXPECT_TRUE(parts.find("a"));
  parts.keep("d", std::string(1000, 'd'));
  parts.keep("large", std::string(2000, 'e'));
  EXPECT_FALSE(parts.find("b"));
  EXPECT_FALSE(parts.find("large"));
  for (const char *key : {"a", "c", "d"})
    EXPECT_EQ(parts.find(key), std::string(1000, *key));
}

} // namespace
} // namespace faltung
