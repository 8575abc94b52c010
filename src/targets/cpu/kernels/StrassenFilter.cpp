#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/Strassen.h"

#include <bit>

using namespace mlir;

namespace faltung::cpu {
namespace {

using Predicate = arith::CmpIPredicate;

constexpr float largestMagnitude = 0x1p56F, smallestMagnitude = 0x1p-80F;
constexpr int32_t fractionBits = 23;
/// Trained weights are this far below their channel's mean only by chance, and so only a few are. A
/// filter bank or a mask has many, to keep large inputs from small results.
constexpr float faintShare = 1.0F / 64;
constexpr int64_t weightsPerFaintOne = 8;
/// Some are below this share of it. Were all about equal, their rounding errors would line up.
constexpr float smallShare = 0.25F;

/// By half of the input channels, and by panel.
constexpr FilterPlane plainPlanes[2][2] = {{B11, B12}, {B21, B22}};

Value integerLike(KernelBuilder &kernel, Value like, int32_t value) {
  auto type = dyn_cast<VectorType>(like.getType());
  return kernel.spread(kernel.create<arith::ConstantIntOp>(value, 32),
                       type ? type.getNumElements() : 1);
}

class PairPacker {
public:
  PairPacker(KernelBuilder &kernel, OpenPackOp pack)
      : kernel(kernel), pack(pack), layout(pack.getGeometry(), pack.getPlan().getPlan()),
        plan(layout.plan), all(kernel.allLanes(plan.lanes)), half(kernel.constant(plan.inputBlock)),
        vectors(kernel.constant(plan.columns / plan.lanes)) {
    SmallVector<Index> task = kernel.splitTask(kernel.constants({layout.groups, layout.allPanels}));
    group = task[0];
    firstOutput = task[1] * plan.getPanelWidth();
    pair = kernel.name(task[0] * layout.allPanels + task[1]);
  }

  void generate() {
    kernel.keepLoopsRolled([&] {
      kernel.nest({half, vectors}, [&](ArrayRef<Index> at) { packVectors(at[0], at[1]); });
      Value mayMix = kernel.create<arith::AndIOp>(checkOutputs(), checkInputs());
      kernel.store(kernel.create<arith::UIToFPOp>(kernel.builder.getF32Type(), mayMix),
                   pack.getPacked(), pair + layout.summaryOffset, kernel.allLanes(1));
    });
  }

private:
  Index placeOf(FilterPlane plane, Index channel, Index vector) const {
    return (pair * strassenPlanes + plane) * layout.panelElements + channel * plan.columns +
           vector * plan.lanes + all.index;
  }
  Value load(FilterPlane plane, Index channel, Index vector) {
    return kernel.load(pack.getPacked(), placeOf(plane, channel, vector), all);
  }
  Value number(float value) {
    return kernel.spread(kernel.create<arith::ConstantOp>(kernel.builder.getF32FloatAttr(value)),
                         plan.lanes);
  }
  Value addMagnitude(Value sum, Value weight) {
    Value magnitude = kernel.create<arith::BitcastOp>(sum.getType(), magnitudeBits(kernel, weight));
    return kernel.create<arith::AddFOp>(sum, magnitude);
  }
  Value both(Value one, Value other) { return kernel.create<arith::AndIOp>(one, other); }
  Value yes() { return kernel.create<arith::ConstantIntOp>(1, 1); }

  void packVectors(Index channel, Index vector) {
    auto keep = [&](FilterPlane plane, Value weights) {
      kernel.store(weights, pack.getPacked(), placeOf(plane, channel, vector), all);
      return weights;
    };
    auto read = [&](int64_t side, int64_t panel) {
      SmallVector<Index> indices(layout.axes.size(), kernel.constant(0));
      indices.append({group, channel + side * plan.inputBlock,
                      firstOutput + panel * plan.columns + vector * plan.lanes + all.index});
      Value weights = emitRegion(kernel, pack.getFilter(), indices, all).front();
      weights =
          kernel.convertFactor(weights, kernel.builder.getF32Type(), pack.getUnsignedFilter());
      return keep(plainPlanes[side][panel], kernel.spread(weights, plan.lanes));
    };
    Value b11 = read(0, 0), b12 = read(0, 1), b21 = read(1, 0), b22 = read(1, 1);
    Value t1 = keep(T1, kernel.create<arith::SubFOp>(b12, b11));
    Value t2 = keep(T2, kernel.create<arith::SubFOp>(b22, t1));
    keep(T3, kernel.create<arith::SubFOp>(b22, b12));
    keep(T4, kernel.create<arith::SubFOp>(t2, b21));
  }

  /// Runs over the weights of a vector of output channels.
  Values foldOverInputs(int64_t panel, Index vector, ValueRange initial,
                        function_ref<Values(Value, ValueRange)> include) {
    return kernel.fold(half, initial, [&](ArrayRef<Index> channel, ValueRange known) {
      Values next = include(load(plainPlanes[0][panel], channel.front(), vector), known);
      return include(load(plainPlanes[1][panel], channel.front(), vector), next);
    });
  }

  /// For each lane: the sum of the weights' magnitudes, and whether they look like trained ones.
  /// Those have no zero, few are faint, some are small, and not all are whole numbers, whose sums
  /// may be exact.
  std::pair<Value, Value> describeOutputs(int64_t panel, Index vector) {
    Value total = foldOverInputs(panel, vector, number(0), [&](Value weight, ValueRange known) {
                    return Values{addMagnitude(known.front(), weight)};
                  }).front();
    auto shareOfMean = [&](float share) {
      Value factor = number(share / static_cast<float>(layout.inputChannels));
      return magnitudeBits(kernel, kernel.create<arith::MulFOp>(total, factor));
    };
    Value faint = shareOfMean(faintShare);
    Value zero = integerLike(kernel, faint, 0);
    auto include = [&](Value weight, ValueRange known) -> Values {
      Value bits = magnitudeBits(kernel, weight);
      Value isFaint = kernel.create<arith::CmpIOp>(Predicate::slt, bits, faint);
      return {kernel.create<arith::MinSIOp>(known[0], bits),
              kernel.create<arith::MaxSIOp>(known[1], fractionBitsOf(kernel, weight)),
              kernel.create<arith::AddIOp>(known[2],
                                           kernel.create<arith::ExtUIOp>(zero.getType(), isFaint))};
    };
    Values found =
        foldOverInputs(panel, vector, {integerLike(kernel, zero, INT32_MAX), zero, zero}, include);
    Value most =
        integerLike(kernel, zero, static_cast<int32_t>(layout.inputChannels / weightsPerFaintOne));
    Value neitherIsZero = kernel.create<arith::CmpIOp>(
        Predicate::ne, kernel.create<arith::MinSIOp>(found[0], found[1]), zero);
    Value areFewFaint = kernel.create<arith::CmpIOp>(Predicate::sle, found[2], most);
    Value isOneSmall =
        kernel.create<arith::CmpIOp>(Predicate::slt, found[0], shareOfMean(smallShare));
    return {magnitudeBits(kernel, total), both(neitherIsZero, both(areFewFaint, isOneSmall))};
  }

  Value checkOutputs() {
    auto include = [&](ArrayRef<Index> vector, ValueRange known) -> Values {
      auto [left, isLeftUsual] = describeOutputs(0, vector.front());
      auto [right, isRightUsual] = describeOutputs(1, vector.front());
      Value lanes =
          both(both(isLeftUsual, isRightUsual), areAlike(kernel, left, right, columnContrast));
      return {both(known.front(), combineLanes(kernel, arith::AtomicRMWKind::andi, lanes))};
    };
    return kernel.fold(vectors, yes(), include).front();
  }

  Value checkInputs() {
    auto include = [&](ArrayRef<Index> channel, ValueRange known) -> Values {
      Value least, most;
      for (FilterPlane plane : {B11, B12, B21, B22}) {
        Value sums = number(0);
        for (int64_t vector = 0; vector < plan.columns / plan.lanes; ++vector)
          sums = addMagnitude(sums, load(plane, channel.front(), kernel.constant(vector)));
        Value bits = kernel.create<arith::BitcastOp>(
            kernel.builder.getI32Type(), combineLanes(kernel, arith::AtomicRMWKind::addf, sums));
        least = least ? kernel.create<arith::MinSIOp>(least, bits) : bits;
        most = most ? kernel.create<arith::MaxSIOp>(most, bits) : bits;
      }
      return {both(known.front(), areAlike(kernel, least, most, channelContrast))};
    };
    return kernel.fold(half, yes(), include).front();
  }

  KernelBuilder &kernel;
  OpenPackOp pack;
  ConvLayout layout;
  const ConvPlan &plan;
  Lanes all;
  /// The input channels and the vectors of a plane.
  Index half, vectors;
  Index group, firstOutput, pair;
};

} // namespace

Value areAlike(KernelBuilder &kernel, Value one, Value other, int32_t contrast) {
  Value least = kernel.create<arith::MinSIOp>(one, other);
  Value most = kernel.create<arith::MaxSIOp>(one, other);
  auto number = [&](int32_t value) { return integerLike(kernel, one, value); };
  Value floor = kernel.create<arith::SubIOp>(most, number(contrast << fractionBits));
  floor = kernel.create<arith::MaxSIOp>(floor, number(std::bit_cast<int32_t>(smallestMagnitude)));
  Value isClose = kernel.create<arith::CmpIOp>(Predicate::sge, least, floor);
  Value isInRange = kernel.create<arith::CmpIOp>(Predicate::sle, most,
                                                 number(std::bit_cast<int32_t>(largestMagnitude)));
  Value areZero = kernel.create<arith::CmpIOp>(Predicate::eq, most, number(0));
  return kernel.create<arith::OrIOp>(kernel.create<arith::AndIOp>(isClose, isInRange), areZero);
}

void generateStrassenFilter(KernelBuilder &kernel, OpenPackOp pack) {
  PairPacker(kernel, pack).generate();
}

Value mayMixPanels(KernelBuilder &kernel, const ConvLayout &layout, Value packed, Index pair) {
  Value note = kernel.load(packed, pair + layout.summaryOffset, kernel.allLanes(1));
  return kernel.create<arith::CmpFOp>(arith::CmpFPredicate::ONE, note, kernel.zero(note.getType()));
}

} // namespace faltung::cpu
