#include "runtime/Workspaces.h"

#include <gtest/gtest.h>

using namespace faltung::runtime;

namespace {

constexpr int64_t mega = 1 << 20;

/// Of a model that needs nothing but its arena, and `otherBytes`.
Workspaces needing(int64_t arena, int64_t limit = 1024 * mega, int64_t otherBytes = 0) {
  return {{.arena = arena}, 1, arena + otherBytes, limit};
}

/// Makes a call, and gives what the call before it on that arena has left. Fresh pages are zeros.
int call(const Workspaces &model, int mark) {
  std::unique_ptr<Workspace> workspace = model.take();
  int found = std::exchange(*reinterpret_cast<int *>(workspace->arena.data()), mark);
  model.keep(std::move(workspace));
  return found;
}

TEST(Workspaces, OneServesAllModels) {
  Workspaces small = needing(mega), large = needing(8 * mega), larger = needing(12 * mega);
  EXPECT_EQ(call(small, 1), 0);
  EXPECT_EQ(call(large, 2), 0);
  EXPECT_EQ(call(small, 3), 2);
  EXPECT_EQ(call(larger, 4), 3);
  Workspaces withMoreThreads({.arena = mega, .scratch = mega}, 3, 4 * mega, 512 * mega);
  EXPECT_EQ(call(withMoreThreads, 5), 4);
  EXPECT_EQ(withMoreThreads.take()->team.scratchBytes(), 3 * mega);
}

TEST(Workspaces, CallsInFlightEachHaveTheirOwn) {
  Workspaces model = needing(mega, mega);
  call(model, 1);
  std::unique_ptr<Workspace> inFlight = model.take();
  EXPECT_EQ(call(model, 2), 0);
  model.keep(std::move(inFlight));
  inFlight = model.take();
  EXPECT_EQ(call(model, 3), 2);
}

TEST(Workspaces, GoWithTheLastModelThatNeedsSoMuch) {
  Workspaces small = needing(mega);
  call(needing(8 * mega), 1);
  EXPECT_EQ(call(small, 2), 0);
  EXPECT_EQ(call(needing(mega), 3), 2);
  EXPECT_EQ(call(small, 4), 3);
}

TEST(Workspaces, GoAfterTheCallDuringWhichThatModelWent) {
  Workspaces small = needing(mega);
  std::unique_ptr<Workspace> inFlight;
  {
    Workspaces large = needing(8 * mega);
    call(large, 1);
    inFlight = small.take();
  }
  small.keep(std::move(inFlight));
  EXPECT_EQ(call(small, 2), 0);
}

TEST(Workspaces, GiveWayToThePeakOfAModelWithTheSameLimit) {
  Workspaces large = needing(8 * mega, 10 * mega), unlimited = needing(64 * mega);
  Workspaces fits = needing(mega, 10 * mega, 2 * mega), tight = needing(mega, 10 * mega, 3 * mega);
  call(unlimited, 1);
  EXPECT_EQ(call(large, 2), 0);
  EXPECT_EQ(call(fits, 3), 2);
  EXPECT_EQ(call(tight, 4), 0);
  EXPECT_EQ(call(large, 5), 0);
  large.makeRoomFor(3 * mega);
  EXPECT_EQ(call(large, 6), 0);
  EXPECT_EQ(call(unlimited, 7), 1);
}

TEST(Workspaces, OnlyLargeOnesMakeWayForTheCompiler) {
  Workspaces small = needing(mega), large = needing(64 * mega);
  call(small, 1);
  Workspaces::freeLargeIdle();
  EXPECT_EQ(call(small, 2), 1);
  call(large, 3);
  Workspaces::freeLargeIdle();
  EXPECT_EQ(call(large, 4), 0);
}

} // namespace
