#include "targets/cpu/ir/ConvPlan.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr std::array<StringLiteral, 6> algorithmNames = {"direct",        "winograd", "depthwise",
                                                         "inner-product", "sliding",  "strassen"};

std::string describeShortCuts(const ConvPlan &plan) {
  return std::string(plan.readsInPlace ? ", reads in place" : "") +
         (plan.hasPlanarPatch ? ", planar patch" : "") +
         (plan.writesFromRegisters ? ", writes from registers" : "") +
         (plan.pairsChannels ? ", pairs channels" : "") +
         (plan.skipsZeros() ? ", skips zeros" : "") +
         (plan.transformsFilterLate ? ", transforms filter late" : "");
}

} // namespace

StringRef stringifyAlgorithm(Algorithm algorithm) {
  return algorithmNames[static_cast<size_t>(algorithm)];
}

std::optional<Algorithm> symbolizeAlgorithm(StringRef name) {
  const auto *known = llvm::find(algorithmNames, name);
  if (known == algorithmNames.end())
    return std::nullopt;
  return static_cast<Algorithm>(known - algorithmNames.begin());
}

ConvPlan ConvPlan::forUsualBlock() const {
  ConvPlan plan = *this;
  if (!usualBlock.empty())
    plan.block = std::exchange(plan.usualBlock, {});
  return plan;
}

ConvPlan ConvPlan::forPacking() const {
  // Such a filter is only in its plain form, which knows no tiles and no blocks.
  if (transformsFilterLate)
    return {.algorithm = algorithm,
            .tile = SmallVector<int64_t, 4>(tile.size(), 1),
            .block = SmallVector<int64_t, 4>(tile.size(), 1),
            .inputBlock = lanes,
            .outputBlock = columns,
            .columns = columns,
            .lanes = lanes,
            .transformsFilterLate = true,
            .readsFilterInPlace = readsFilterInPlace};
  return {.algorithm = algorithm,
          .tile = tile,
          .pattern = pattern,
          .block = SmallVector<int64_t, 4>(tile.size(), 1),
          .inputBlock = inputBlock,
          .outputBlock = algorithm == Algorithm::Strassen ? getPanelWidth() : outputBlock,
          .columns = columns,
          .lanes = lanes,
          .unroll = countChannelsPerProduct(),
          .sparseColumns = skipsZeros() ? columns : 1,
          .sparseDepth = skipsZeros() ? lanes : 1,
          .pairsChannels = pairsChannels};
}

std::string ConvPlan::describe() const {
  std::string text = stringifyAlgorithm(algorithm).str();
  if (algorithm == Algorithm::Winograd) {
    auto spatial = ArrayRef(tile).drop_while([](int64_t size) { return size == 1; });
    text += llvm::formatv(" {0:$[x]}", llvm::make_range(spatial.begin(), spatial.end()));
  }
  text += llvm::formatv(", {0}x{1}", rows, columns);
  if (skipsZeros())
    text += llvm::formatv(" or 1x{0}", sparseColumns);
  return text + describeShortCuts(*this) + (readsFilterInPlace ? " and in place" : "");
}

std::string ConvPlan::describeMethod() const {
  return stringifyAlgorithm(algorithm).str() + describeShortCuts(*this);
}

} // namespace faltung::cpu
