#include "runtime/ProgressMeter.h"

#include <gtest/gtest.h>

using namespace faltung::runtime;

namespace {

TEST(ProgressMeter, WeighsLayersByTheirWorkOverAllSteps) {
  Layer layers[] = {{.flops = 1'000'000, .inPrepare = true},
                    {.flops = 100, .dispatches = 10},
                    {.flops = 900, .dispatches = 10}};
  ProgressMeter meter(layers, /*inPrepare=*/false);
  Progress progress;
  for (int step = 0; step < 10; ++step)
    progress = meter.count(1, 1).value();
  EXPECT_NEAR(progress.fraction, 0.1, 0.04);
  EXPECT_GT(progress.secondsLeft, 50);
  // The second layer turns out faster than its FLOPs say.
  EXPECT_DOUBLE_EQ(meter.count(2, 2).value().secondsLeft, 18);
}

TEST(ProgressMeter, StaysBelowOneInALoopOfUnknownLength) {
  Layer layer;
  ProgressMeter meter({&layer, 1}, /*inPrepare=*/false);
  for (int turn = 0; turn < 3; ++turn)
    EXPECT_LT(meter.count(0, 1).value().fraction, 1);
}

TEST(ProgressMeter, ReportsAtMostTenTimesASecond) {
  Layer layer{.dispatches = 1000};
  ProgressMeter meter({&layer, 1}, /*inPrepare=*/false);
  int reports = 0;
  for (int step = 0; step < 1000; ++step)
    reports += meter.count(0, 0.001).has_value();
  EXPECT_EQ(reports, 10);
}

} // namespace
