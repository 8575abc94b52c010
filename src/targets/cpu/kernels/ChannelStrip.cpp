#include "targets/cpu/kernels/ChannelStrip.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {

// It swaps blocks across the diagonal, of 1, 2, 4, ... elements.
void transposeSquare(KernelBuilder &kernel, MutableArrayRef<Value> rows) {
  auto lanes = static_cast<int64_t>(rows.size());
  for (int64_t size = 1; size < lanes; size *= 2) {
    SmallVector<int64_t> upperMask;
    SmallVector<int64_t> lowerMask;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      upperMask.push_back((lane & size) == 0 ? lane : lanes + lane - size);
      lowerMask.push_back(upperMask.back() + size);
    }
    for (int64_t row = 0; row < lanes; ++row) {
      if ((row & size) != 0)
        continue;
      auto [upper, lower] = std::pair(rows[row], rows[row + size]);
      rows[row] = kernel.create<vector::ShuffleOp>(upper, lower, upperMask);
      rows[row + size] = kernel.create<vector::ShuffleOp>(upper, lower, lowerMask);
    }
  }
}

ChannelStrip::ChannelStrip(KernelBuilder &kernel, Type type, int64_t lanes, Index positions)
    : kernel(kernel), type(type), lanes(lanes), positions(positions),
      pitch(offPowersOfTwo(kernel.space.rangeOf(positions).most + lanes, lanes)),
      buffer(kernel.allocate(type, lanes * pitch)) {}

Value ChannelStrip::load(Index channel, Index position, const Lanes &used) const {
  return kernel.load(buffer, channel * pitch + position, {used.count, used.index, nullptr});
}

void ChannelStrip::store(Value value, Index channel, Index position, const Lanes &all) const {
  kernel.store(value, buffer, channel * pitch + position, all);
}

void ChannelStrip::clear() const {
  Lanes all = kernel.allLanes(lanes);
  kernel.nest({positions.ceilDiv(lanes), kernel.constant(lanes)}, [&](ArrayRef<Index> at) {
    store(kernel.zero(type), at[1], at[0] * lanes + all.index, all);
  });
}

void ChannelStrip::transposeInto(const StridedView &vectors) const {
  Lanes all = kernel.allLanes(lanes);
  kernel.loop(positions.ceilDiv(lanes), [&](Index square) {
    SmallVector<Value> rows;
    for (int64_t channel = 0; channel < lanes; ++channel)
      rows.push_back(load(kernel.constant(channel), square * lanes + all.index, all));
    transposeSquare(kernel, rows);
    for (int64_t row = 0; row < lanes; ++row) {
      Index position = square * lanes + row;
      kernel.when(kernel.isWithin(position, positions), [&] {
        kernel.store(rows[row], vectors.buffer, vectors.at(position) + all.index, all);
      });
    }
  });
}

void ChannelStrip::transposeFrom(const StridedView &vectors) const {
  Lanes all = kernel.allLanes(lanes);
  kernel.loop(positions.ceilDiv(lanes), [&](Index square) {
    SmallVector<Value> rows;
    for (int64_t row = 0; row < lanes; ++row) {
      Index position = kernel.minimum(square * lanes + row, positions - 1);
      rows.push_back(kernel.load(vectors.buffer, vectors.at(position) + all.index, all));
    }
    transposeSquare(kernel, rows);
    for (int64_t channel = 0; channel < lanes; ++channel)
      store(rows[channel], kernel.constant(channel), square * lanes + all.index, all);
  });
}

} // namespace faltung::cpu
