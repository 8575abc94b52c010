#include "targets/cpu/opening/Loops.h"

#include "kernel/fusion/ScalarRegion.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Some microseconds of work, against the fraction of one that it takes to claim a task.
constexpr int64_t instructionsPerTask = 16384;
/// A kernel that lacks a few tasks for each thread makes them smaller.
constexpr int64_t wantedTasks = 4 * manyCores;
constexpr int64_t minInstructionsPerTask = 4096;
/// For each op of a large region, so that starting a task is a small part of it.
constexpr int64_t instructionsPerOp = 32;
/// A guess for loops such as a sort's.
constexpr int64_t unknownRepetitions = 256;

/// A loop of a few steps is worth writing out, and is rarely one that varies.
bool isOpenLoop(const Loops &loops, size_t loop) {
  int64_t extent = loops.extents[loop];
  if (loop != loops.laneLoop)
    return extent > (loop < loops.independent ? 2 : 4);
  return extent > 4 && (extent > 4 * loops.lanes || !llvm::isPowerOf2_64(extent));
}

int64_t countTrips(const Loops &loops, size_t loop) {
  if (loop != loops.laneLoop)
    return loops.extents[loop];
  int64_t trips = loops.spans.empty() ? divideUp(loops.extents[loop], loops.lanes) : 0;
  for (Span span : loops.spans)
    trips += divideUp(span.extent, loops.lanes);
  return trips;
}

int64_t countStepsPerTask(const Loops &loops) {
  int64_t work = productOf({loops.work, loops.registers}), total = work;
  for (size_t loop : llvm::seq(loops.independent))
    total = productOf({total, countTrips(loops, loop)});
  int64_t instructions = instructionsPerTask;
  if (total > instructionsPerTask)
    instructions = std::clamp(total / wantedTasks, minInstructionsPerTask, instructionsPerTask);
  return std::max(std::max(instructions, instructionsPerOp * loops.size) / work, loops.leastSteps);
}

} // namespace

bool isVectorizable(Region &region) {
  auto visit = [](Operation *op) {
    auto isConstant = [](Value bound) { return matchPattern(bound, m_Constant()); };
    bool isFine = isa<scf::ForOp>(op)
                      ? llvm::all_of(op->getOperands().take_front(3), isConstant)
                      : isa<affine::AffineApplyOp, tensor::ExtractOp, memref::LoadOp,
                            memref::StoreOp, scf::IfOp, arith::ConstantOp>(op) ||
                            op->hasTrait<OpTrait::IsTerminator>() ||
                            op->hasTrait<OpTrait::Vectorizable>();
    return isFine ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !region.walk(visit).wasInterrupted();
}

int64_t countInstructions(Region &region) {
  auto count = [](auto &self, Region &inner) -> int64_t {
    int64_t sum = 0;
    for (Operation &op : inner.getOps()) {
      int64_t longest = 0;
      for (Region &branch : op.getRegions())
        longest = std::max(longest, self(self, branch));
      if (isa<affine::AffineApplyOp, arith::ConstantOp>(op))
        continue;
      int64_t repetitions = repetitionsOf(&op);
      sum +=
          longest + (repetitions ? std::min(repetitions, instructionsPerTask) : unknownRepetitions);
    }
    return sum;
  };
  return count(count, region) + (costOf(region).isExpensive ? 16 : 1);
}

int64_t createLoops(OpenFunction &function, const Loops &loops, Fill fill) {
  size_t count = loops.independent;
  SmallVector<Value> extents, pieces(count), grid(count);
  SmallVector<bool> areOpen;
  for (auto [loop, extent] : llvm::enumerate(loops.extents)) {
    areOpen.push_back(isOpenLoop(loops, loop));
    extents.push_back(function.size(extent, areOpen.back()));
  }
  int64_t tasks = 1;
  int64_t room = countStepsPerTask(loops);
  for (size_t loop : llvm::reverse(llvm::seq(count))) {
    int64_t trips = countTrips(loops, loop);
    int64_t piece = divideUp(trips, divideUp(trips, room));
    int64_t along = divideUp(trips, piece);
    bool isOpen = areOpen[loop] || (trips > 1 && loop + 1 < loops.extents.size());
    // Spans that no task cuts need no bounds.
    bool hasWholeSpans = loop == loops.laneLoop && !loops.spans.empty() && along == 1;
    pieces[loop] = function.size(piece, isOpen);
    grid[loop] = function.size(along, isOpen && !hasWholeSpans);
    room = along > 1 ? 1 : room / piece;
    tasks = productOf({tasks, along});
  }
  auto lengths = llvm::map_to_vector(loops.spans, [&](Span span) {
    return function.size(span.extent, span.extent > 2 * loops.lanes);
  });
  SmallVector<Span> spans = loops.spans;
  if (spans.empty())
    spans.push_back({0, loops.extents.back()});
  auto op = function.createTask<OpenLoopsOp>(ArrayRef(extents).take_front(count), pieces, grid,
                                             lengths, ArrayRef(extents).drop_front(count),
                                             ValueRange(), loops.lanes, loops.laneLoop, ArrayAttr(),
                                             IntegerAttr(), spans.size());
  for (auto [span, body] : llvm::zip_equal(spans, op.getBodies())) {
    SmallVector<int64_t> own = loops.extents;
    own.back() = span.extent;
    OpenRegion region(function, body, own, areOpen);
    if (span.extent == 1 && areOpen.back())
      region.openAllStrides();
    fill(op, region, span);
  }
  return tasks;
}

} // namespace faltung::cpu
