#include "runtime/Team.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <thread>

using namespace faltung::runtime;

namespace {

const std::atomic<bool> notCancelled{false};

/// The counts are not atomic: each task runs once, and a dispatch is ordered after the one before.
bool runsEachTaskOnce(Team &team, int64_t taskCount, int dispatches) {
  std::vector<int> counts(taskCount);
  void *buffers[] = {counts.data()};
  for (int i = 0; i < dispatches; ++i)
    team.parallelFor(
        [](void *const *buffers, int64_t task, void *scratch) {
          int &count = static_cast<int *>(buffers[0])[task];
          *static_cast<volatile int *>(scratch) = count;
          count = *static_cast<volatile int *>(scratch) + 1;
        },
        buffers, taskCount, notCancelled);
  return std::ranges::count(counts, dispatches) == taskCount;
}

/// Returns only if `threads` tasks run at the same time.
void meet(Team &team, int threads) {
  std::atomic<int> missing{threads};
  void *buffers[] = {&missing};
  team.parallelFor(
      [](void *const *buffers, int64_t, void *) {
        auto &missing = *static_cast<std::atomic<int> *>(buffers[0]);
        for (--missing; missing > 0;)
          std::this_thread::yield();
      },
      buffers, threads, notCancelled);
}

TEST(Team, RunsEachTaskOnce) {
  for (int threads : {1, 2, 3, 8, 64}) {
    Team team(threads, sizeof(int));
    for (int64_t taskCount : {0, 1, 2, 3, 7, 8, 9, 255, 1025, 10007})
      EXPECT_TRUE(runsEachTaskOnce(team, taskCount, 20))
          << threads << " threads, " << taskCount << " tasks";
  }
}

TEST(Team, PutsManyThreadsToWorkAtOnce) {
  Team team(64, sizeof(int));
  // Helpers wake each other, and any of them may have left. A lost one would hang this.
  for (int threads : {64, 16, 64, 2, 37, 64, 6, 22}) {
    meet(team, threads);
    EXPECT_TRUE(runsEachTaskOnce(team, threads + 3, 5));
    std::this_thread::sleep_for(std::chrono::microseconds(threads * 20));
  }
}

TEST(Team, TakesOverTheTasksOfAThreadThatIsHeldUp) {
  constexpr int threads = 64, tasks = 10 * threads;
  Team team(threads, 0);
  std::atomic<int> done{0};
  void *buffers[] = {&done};
  // The first task of the caller's stretch waits for all others, and so for the rest of the
  // stretch.
  team.parallelFor(
      [](void *const *buffers, int64_t task, void *) {
        auto &done = *static_cast<std::atomic<int> *>(buffers[0]);
        while (task == 0 && done < tasks - 1)
          std::this_thread::yield();
        ++done;
      },
      buffers, tasks, notCancelled);
  EXPECT_EQ(done, tasks);
}

TEST(Team, HelpersComeBackAfterAnyPause) {
  Team team(3, 0);
  // The pauses straddle the time after which helpers leave. A lost helper would hang this.
  for (int microseconds = 0; microseconds < 1000; microseconds += 50) {
    meet(team, 3);
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  }
  EXPECT_TRUE(runsEachTaskOnce(team = Team(3, sizeof(int)), 100, 1));
}

TEST(Team, ServesConcurrentCallers) {
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller)
    callers.emplace_back([] {
      Team team(8, sizeof(int));
      EXPECT_TRUE(runsEachTaskOnce(team, 333, 300));
    });
}

TEST(Team, StartsNoTaskOnceCancelled) {
  constexpr int threads = 4;
  Team team(threads, 0);
  std::atomic<bool> cancelled{false};
  std::atomic<int> started{0};
  void *buffers[] = {&cancelled, &started};
  team.parallelFor(
      [](void *const *buffers, int64_t, void *) {
        *static_cast<std::atomic<bool> *>(buffers[0]) = true;
        ++*static_cast<std::atomic<int> *>(buffers[1]);
      },
      buffers, int64_t{1} << 40, cancelled);
  EXPECT_GE(started, 1);
  EXPECT_LE(started, threads);
}

TEST(Team, HasHelpersInTheChildOfAFork) {
  Team team(2, sizeof(int));
  meet(team, 2);
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    meet(team, 2);
    _exit(runsEachTaskOnce(team, 1000, 10) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(runsEachTaskOnce(team, 1000, 10));
}

} // namespace
