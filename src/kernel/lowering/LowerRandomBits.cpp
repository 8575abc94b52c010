// The counter-based generators of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
// StableHLO leaves open which word of which block an element gets. Here it gets the one that XLA
// gives it, so that a JAX program draws the same numbers.
#include "kernel/lowering/Lowering.h"
#include "stablehlo/ops/NumericalOps.h"

#include <array>

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The 32-bit words of 64-bit values, the low one of each first.
Values splitWords(ScalarBuilder &b, ValueRange values) {
  Values words;
  for (Value value : values)
    for (Value half : {value, b.make<arith::ShRUIOp>(value, b.integerLike(value, 32))})
      words.push_back(b.make<arith::TruncIOp>(b.getI32Type(), half));
  return words;
}

Value widen(ScalarBuilder &b, Value word) { return b.make<arith::ExtUIOp>(b.getI64Type(), word); }

Value addWord(ScalarBuilder &b, Value x, uint32_t word) {
  return b.make<arith::AddIOp>(x, b.integerLike(x, APInt(32, word)));
}

/// Philox-4x32 with ten rounds.
Values philox(ScalarBuilder &b, Values key, Values x) {
  auto multiply = [&](Value word, uint32_t factor) {
    Value wide = widen(b, word);
    return splitWords(b, b.make<arith::MulIOp>(wide, b.integerLike(wide, factor)));
  };
  auto mix = [&](Value p, Value q, Value r) {
    return b.make<arith::XOrIOp>(b.make<arith::XOrIOp>(p, q), r);
  };
  for (int round = 0; round < 10; ++round) {
    Values first = multiply(x[0], 0xD2511F53), second = multiply(x[2], 0xCD9E8D57);
    x = {mix(second[1], x[1], key[0]), second[0], mix(first[1], x[3], key[1]), first[0]};
    key = {addWord(b, key[0], 0x9E3779B9), addWord(b, key[1], 0xBB67AE85)};
  }
  return x;
}

/// Threefry-2x32 with twenty rounds.
Values threefry(ScalarBuilder &b, Values key, Values x) {
  constexpr std::array<int64_t, 8> rotations = {13, 15, 26, 6, 17, 29, 16, 24};
  Value parity = b.make<arith::XOrIOp>(key[0], b.integerLike(key[0], 0x1BD11BDA));
  key.push_back(b.make<arith::XOrIOp>(parity, key[1]));
  auto inject = [&](uint32_t count) {
    x = {b.make<arith::AddIOp>(x[0], key[count % 3]),
         addWord(b, b.make<arith::AddIOp>(x[1], key[(count + 1) % 3]), count)};
  };
  inject(0);
  for (uint32_t round = 0; round < 20; ++round) {
    int64_t distance = rotations[round % rotations.size()];
    Value raised = b.make<arith::ShLIOp>(x[1], b.integerLike(x[1], distance));
    Value wrapped = b.make<arith::ShRUIOp>(x[1], b.integerLike(x[1], 32 - distance));
    x[0] = b.make<arith::AddIOp>(x[0], x[1]);
    x[1] = b.make<arith::XOrIOp>(b.make<arith::OrIOp>(raised, wrapped), x[0]);
    if (round % 4 == 3)
      inject(round / 4 + 1);
  }
  return x;
}

/// Where the element (d0, d1, ...) finds its bits.
struct Placement {
  AffineExpr block, slot;
  int64_t blocks;
};

Placement placeElements(ScalarBuilder &b, ArrayRef<int64_t> shape, int64_t slots, bool isThreefry) {
  auto indices =
      llvm::map_to_vector(llvm::seq(shape.size()), [&](size_t axis) { return b.dim(axis); });
  if (!isThreefry || shape.empty()) {
    AffineExpr position = linearize(b.getContext(), indices, shape);
    return {position.floorDiv(slots), position % slots,
            llvm::divideCeilSigned(ShapedType::getNumElements(shape), slots)};
  }
  // A block serves neighbours along the first even axis, or else along the longest.
  const int64_t *even = llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  size_t axis = (even != shape.end() ? even : llvm::max_element(shape)) - shape.begin();
  SmallVector<int64_t> grid(shape);
  grid[axis] = llvm::divideCeilSigned(shape[axis], slots);
  indices[axis] = b.dim(axis).floorDiv(slots);
  return {linearize(b.getContext(), indices, grid), b.dim(axis) % slots,
          ShapedType::getNumElements(grid)};
}

/// The state is a key and a counter. Philox's counter has 128 bits, of which the key is also the
/// upper half if the state has only two elements.
Values lowerRandomBits(Lowering &lowering, stablehlo::RngBitGeneratorOp op) {
  ScalarBuilder &b = lowering.builder;
  Value state = op.getInitialState(), output = op.getOutput();
  if (isEmpty(output))
    return {lowering.lowered(state), lowering.zeros(output.getType())};
  const bool isThreefry = op.getRngAlgorithm() == stablehlo::RngAlgorithm::THREE_FRY;
  Type type = getElementTypeOrSelf(output);
  const int64_t slots = (isThreefry ? 2 : 4) / (type.isInteger(64) ? 2 : 1);
  Placement placement = placeElements(b, shapeOf(output), slots, isThreefry);

  auto counterAfter = [&](Value blocks) -> Values {
    Value low = b.make<arith::AddIOp>(lowering.read(state, b.index(1)), blocks);
    Value high = lowering.read(state, b.index(shapeOf(state)[0] == 2 ? 0 : 2));
    Value carry = widen(b, b.compare(arith::CmpIPredicate::ult, low, blocks));
    return {low, b.make<arith::AddIOp>(high, carry)};
  };
  auto nextState = [&](ValueRange indices) {
    Values counter = counterAfter(b.constant(b.getI64IntegerAttr(placement.blocks)));
    Value key = lowering.read(state, b.index(0));
    Value half = b.select(b.isBelow(indices[0], 2), counter[0], counter[1]);
    return b.select(b.isBelow(indices[0], 1), key, half);
  };
  auto element = [&](ValueRange indices) {
    Value block = b.make<arith::IndexCastOp>(b.getI64Type(), b.apply(placement.block, indices));
    Values counter = splitWords(b, counterAfter(block));
    Values key = splitWords(b, lowering.read(state, b.index(0)));
    Values words = isThreefry ? threefry(b, key, counter) : philox(b, key, counter);
    Value slot = b.apply(placement.slot, indices), chosen;
    for (int64_t each = 0; each < slots; ++each) {
      Value bits = convertScalar(b, words[each], b.getI32Type(), type);
      if (type.isInteger(64)) {
        Value high = widen(b, words[2 * each + 1]);
        high = b.make<arith::ShLIOp>(high, b.integerLike(high, 32));
        bits = b.make<arith::OrIOp>(high, widen(b, words[2 * each]));
      }
      chosen = chosen ? b.select(b.isBelow(slot, each), chosen, bits) : bits;
    }
    return chosen;
  };
  return {lowering.map(state.getType(), nextState), lowering.map(output.getType(), element)};
}

} // namespace

void addRandomRules(Rules &rules) { rules.add(lowerRandomBits); }

} // namespace faltung::kernel
