#include "targets/cpu/planning/ScratchRoom.h"

#include "support/Integers.h"

namespace faltung::cpu {
namespace {

/// Winograd's scratch memory is many times that of the others. But a second block would transform a
/// late filter again.
int64_t withSlack(const ConvLayout &layout, int64_t count) {
  return count +
         (layout.isWinograd() && !layout.plan.transformsFilterLate ? divideUp(count, 2) : count);
}

} // namespace

ScratchRoom::ScratchRoom(const ConvLayout &usual)
    : rows(roundUp(withSlack(usual, usual.rows), usual.plan.rows)),
      patchPositions(withSlack(usual, usual.patchPositions)),
      gridPositions(withSlack(usual, usual.gridPositions)), rowStride(usual.rowStride) {
  const ConvPlan &plan = usual.plan;
  if (usual.isStrassen()) {
    // Its last register tile may run on past the rows.
    int64_t pairs = divideUp(rows, 2) + plan.rows;
    rows = 2 * divideUp(rows, 2);
    gridPlane = offPowersOfTwo(pairs * usual.pitch, lineElements);
    sumPlane = offPowersOfTwo(pairs * plan.columns, lineElements);
    sumPitch = panelSums = plan.columns;
    return;
  }
  int64_t gridElements = gridPositions * usual.pitch;
  if (plan.hasPlanarPatch) {
    channelPitch = offPowersOfTwo(gridPositions + plan.lanes, plan.lanes);
    gridElements = channelPitch * plan.inputBlock;
  }
  // Evenly spaced rows run on past a ragged end. Their sums are never used.
  int64_t overrun = (plan.rows - 1) * rowStride.value_or(0);
  gridPlane = offPowersOfTwo(gridElements + overrun + plan.lanes, usual.inputWidth);
  sumPlane = offPowersOfTwo(rows * plan.outputBlock + plan.lanes, plan.lanes);
  sumPitch = plan.outputBlock;
  panelSums = plan.columns;
  if (usual.sumsReplaceGrid()) {
    if (sumPitch % (8 * plan.lanes) == 0)
      sumPitch += usual.outputWidth;
    sumPlane = gridPlane = offPowersOfTwo(std::max(gridPlane, rows * sumPitch + plan.lanes),
                                          std::max(usual.inputWidth, usual.outputWidth));
  } else if (usual.isWinograd()) {
    sumPitch = plan.columns;
    // An odd number of rows, so that the panels fall into different cache sets.
    panelSums = (rows | 1) * plan.columns;
    sumPlane = offPowersOfTwo(usual.panels * panelSums + plan.lanes, usual.outputWidth);
  }
}

bool ScratchRoom::holds(const ConvLayout &layout) const {
  if (layout.plan.algorithm == Algorithm::Sliding)
    return true;
  return layout.rows <= rows && layout.patchPositions <= patchPositions &&
         layout.gridPositions <= gridPositions &&
         (!rowStride || layout.rows == 1 || layout.rowStride == rowStride);
}

} // namespace faltung::cpu
