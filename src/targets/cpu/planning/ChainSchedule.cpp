#include "targets/cpu/planning/ChainSchedule.h"

#include "support/Integers.h"
#include "support/Invariant.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {
namespace {

/// Positions or blocks, up to but without `end`.
struct Run {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
};

class Blocks {
public:
  explicit Blocks(const ChainStage &stage) {
    ConvLayout layout(stage.geometry, stage.plan);
    tasksEach = layout.outputBlocks;
    invariant(layout.groups == 1 && layout.phases == 1, "a stage has one group and no phases");
    for (int64_t number = 0; number < layout.tasks / tasksEach; ++number)
      add(layout, number);
    // At a padded edge, a block can reach further back than the one before it.
    for (int64_t number = count() - 1; number > 0; --number)
      reads[number - 1].begin = std::min(reads[number - 1].begin, reads[number].begin);
    for (int64_t number = 1; number < count(); ++number)
      reads[number].end = std::max(reads[number].end, reads[number - 1].end);
  }

  int64_t count() const { return std::ssize(reads); }
  int64_t startOf(int64_t block) const { return starts[block]; }
  Run findReads(Run blocks) const { return {reads[blocks.begin].begin, reads[blocks.end - 1].end}; }
  Run findWriters(Run positions) const {
    return {llvm::upper_bound(starts, positions.begin) - starts.begin() - 1,
            llvm::lower_bound(starts, positions.end) - starts.begin()};
  }

  int64_t tasksEach;

private:
  void add(const ConvLayout &layout, int64_t number) {
    Run written{0, 1}, read{0, 1};
    int64_t outputStride = 1, inputStride = 1, positions = 1;
    for (const AxisLayout &along : llvm::reverse(layout.axes)) {
      kernel::AxisAttr axis = along.axis;
      int64_t first = number % along.blocks * along.block * along.tile;
      int64_t last = std::min(first + along.block * along.tile, axis.getOutput()) - 1;
      auto inputAt = [&](int64_t output, int64_t tap) {
        return std::clamp<int64_t>(output * axis.getStride() + tap * axis.getWindowDilation() -
                                       axis.getPadding(),
                                   0, axis.getInput() - 1);
      };
      written = {written.begin + first * outputStride, written.end + last * outputStride};
      read = {read.begin + inputAt(first, 0) * inputStride,
              read.end + inputAt(last, axis.getWindow() - 1) * inputStride};
      positions *= last - first + 1;
      outputStride *= axis.getOutput();
      inputStride *= axis.getInput();
      number /= along.blocks;
    }
    invariant(!layout.isWinograd() && written.begin == starts.back() && written.size() == positions,
              "a stage's blocks are runs of positions, and read only their windows");
    starts.push_back(written.end);
    reads.push_back(read);
  }

  /// The first position of each block, and the end of the last.
  std::vector<int64_t> starts = {0};
  /// Both ends never fall.
  std::vector<Run> reads;
};

/// What one stage does in one step.
struct Need {
  /// The positions that the next stage reads, and the blocks that are new among their writers.
  Run positions, blocks;
};

/// By step and stage.
std::vector<Need> listNeeds(llvm::ArrayRef<Blocks> stages, Run lastBlocks) {
  std::vector<Need> needs(lastBlocks.size() * stages.size());
  llvm::SmallVector<int64_t> done(stages.size());
  for (int64_t step = 0; step < lastBlocks.size(); ++step) {
    Need *need = &needs[step * stages.size()];
    need[stages.size() - 1].blocks = {lastBlocks.begin + step, lastBlocks.begin + step + 1};
    for (size_t stage = stages.size() - 1; stage > 0 && need[stage].blocks.size() > 0; --stage) {
      Run positions = stages[stage].findReads(need[stage].blocks);
      Run blocks = stages[stage - 1].findWriters(positions);
      blocks.begin = std::max(blocks.begin, std::exchange(done[stage - 1], blocks.end));
      need[stage - 1] = {positions, blocks};
    }
  }
  return needs;
}

} // namespace

ChainSchedule::ChainSchedule(llvm::ArrayRef<ChainStage> stages, int64_t wantedTasks)
    : bufferBytes(stages.size()), repeats(stages.size()) {
  llvm::SmallVector<Blocks, 0> all(stages.begin(), stages.end());
  steps = divideUp(all.back().count(), wantedTasks);
  tasks = divideUp(all.back().count(), steps);
  std::vector<Need> needs;
  for (int64_t task = 0; task < tasks; ++task)
    llvm::append_range(
        needs, listNeeds(all, {task * steps, std::min((task + 1) * steps, all.back().count())}));
  turns.resize(tasks * steps * stages.size());

  for (auto [stage, blocks] : llvm::enumerate(all)) {
    bool hasBuffer = stage + 1 < stages.size();
    int64_t bytes = hasBuffer ? stages[stage].positionBytes : 0;
    // The positions that must be in the buffer together, and those of them that are not new.
    auto findHeld = [&](const Need &need) {
      int64_t fresh = blocks.startOf(need.blocks.begin);
      return std::pair(Run{std::min(need.positions.begin, fresh), blocks.startOf(need.blocks.end)},
                       std::max<int64_t>(fresh - need.positions.begin, 0));
    };
    // With room for both, what moves never overlaps its new place.
    int64_t room = 0;
    for (size_t at = stage; at < needs.size(); at += stages.size())
      if (auto [held, kept] = findHeld(needs[at]); needs[at].blocks.size() > 0)
        room = std::max(room, held.size() + kept);
    bufferBytes[stage] = room * bytes;

    int64_t front = 0;
    for (size_t at = stage; at < needs.size(); at += stages.size()) {
      Run run = needs[at].blocks;
      Turn &turn = turns[at];
      if (auto [held, kept] = findHeld(needs[at]); run.size() > 0) {
        if (kept > 0 && held.end - front > room)
          turn = {.keptBytes = kept * bytes, .keptFrom = (held.begin - front) * bytes};
        if (kept == 0 || turn.keptBytes > 0)
          front = held.begin;
      }
      turn.origin = front * bytes;
      turn.firstTask = run.begin * blocks.tasksEach;
      turn.tasks = run.size() * blocks.tasksEach;
      repeats[stage] += static_cast<double>(run.size()) / static_cast<double>(blocks.count());
    }
  }
}

} // namespace faltung::cpu
