#include "targets/cpu/kernels/Lookahead.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int64_t pieceChannels = 2 * lineElements;

} // namespace

Lookahead Lookahead::ofNextInput(const ConvTask &task, Index turns) {
  KernelBuilder &kernel = task.kernel;
  SmallVector<Range> positions;
  for (auto [along, axis, step] : llvm::zip(task.layout.axes, task.axes, task.findNextSteps())) {
    Index start = task.findPatchStart(along, step, kernel.constant(0));
    positions.push_back({-kernel.minimum(-start, 0),
                         kernel.minimum(start + axis.patch * along.spacing, axis.input)});
  }
  return {task,  &ConvTask::prefetchInput, positions, kernel.constant(task.layout.inputChannels),
          turns, task.isLastAtItsPositions};
}

Lookahead Lookahead::ofResults(const ConvTask &task, Index turns) {
  SmallVector<Range> positions;
  for (size_t axis : llvm::seq(task.axes.size())) {
    auto [first, count] = task.findOutputs(axis);
    positions.push_back({first, first + count});
  }
  // Such results are not fetched, so the walk would be in vain.
  Value isWanted;
  if (task.isUncached)
    isWanted = task.kernel.create<arith::XOrIOp>(task.isUncached,
                                                 task.kernel.create<arith::ConstantIntOp>(1, 1));
  return {task, &ConvTask::prefetchResult, positions, task.outputs, turns, isWanted};
}

Lookahead::Lookahead(const ConvTask &task, Fetch fetch, ArrayRef<Range> positions, Index channels,
                     Index turns, Value isWanted)
    : task(task), kernel(task.kernel), fetch(fetch), box(positions) {
  box.push_back({kernel.constant(0), channels.ceilDiv(pieceChannels)});
  cursor = kernel.allocate(kernel.builder.getI64Type(), std::ssize(box) + 1);
  Index pieces = kernel.constant(1);
  for (auto [slot, range] : llvm::enumerate(box)) {
    range = {kernel.seal(range.first), kernel.seal(range.end)};
    write(slot, range.first);
    pieces = kernel.multiply(pieces, -kernel.minimum(range.first - range.end, 0));
  }
  piecesPerTurn = kernel.seal(kernel.divide(pieces + turns - 1, turns));
  write(box.size(), kernel.constant(0));
  kernel.when(isWanted, [&] { write(box.size(), pieces); });
}

void Lookahead::takeTurn() const {
  Index left = read(box.size()), count = kernel.minimum(left, piecesPerTurn);
  kernel.keepLoopsRolled([&] {
    kernel.loop(count, [&](Index) {
      SmallVector<Index> place;
      for (size_t slot = 0; slot < box.size(); ++slot)
        place.push_back(read(slot));
      Index piece = box.back().end == 1 ? kernel.constant(0) : place.back();
      (task.*fetch)(ArrayRef(place).drop_back(), piece * pieceChannels, pieceChannels);
      advance(place);
    });
  });
  write(box.size(), left - count);
}

Index Lookahead::read(size_t slot) const {
  Index address = kernel.constant(static_cast<int64_t>(slot));
  return kernel.bindNumber(kernel.load(cursor, address, kernel.allLanes(1)), mostElements);
}

void Lookahead::write(size_t slot, Index value) const {
  kernel.store(
      kernel.create<arith::IndexCastOp>(kernel.builder.getI64Type(), kernel.valueOf(value)), cursor,
      kernel.constant(static_cast<int64_t>(slot)), kernel.allLanes(1));
}

void Lookahead::advance(ArrayRef<Index> place) const {
  if (place.empty())
    return;
  size_t slot = place.size() - 1;
  auto wrap = [&] {
    write(slot, box[slot].first);
    advance(place.drop_back());
  };
  if (box[slot].end == 1)
    return advance(place.drop_back());
  kernel.when(
      kernel.isWithin(place.back() + 1, box[slot].end), [&] { write(slot, place.back() + 1); },
      wrap);
}

} // namespace faltung::cpu
