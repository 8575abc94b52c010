#include "targets/cpu/planning/Explain.h"

#include "targets/cpu/planning/SizeClass.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace faltung::kernel;
using llvm::formatv;

namespace faltung::cpu {
namespace {

constexpr StringLiteral reasonsName = "cpu.reasons";
/// Beyond these, only the best plan of each other algorithm is named.
constexpr size_t closestNamed = 3;

std::string describeOutputs(GeometryAttr geometry) {
  auto extents = llvm::map_to_vector(geometry.getAxes(),
                                     [](AxisAttr axis) { return llvm::itostr(axis.getOutput()); });
  return llvm::join(extents, "x");
}

StringRef whyNoWinograd(ConvOp conv, const ConvProblem &problem) {
  GeometryAttr geometry = problem.geometry;
  auto overlaps = [](AxisAttr axis) {
    return axis.getWindow() > axis.getStride() * axis.getInputDilation();
  };
  if (llvm::none_of(geometry.getAxes(), overlaps))
    return "its windows do not overlap";
  if (geometry.isDepthwise())
    return "it is depthwise";
  if (!conv.getSumType().isF32())
    return "its sums are not f32";
  if (!problem.allowsFastAlgorithms)
    return "strict math forbids it";
  if (geometry.getInputChannels() == 1)
    return "a group has only one input channel";
  return "no tile suits its windows, strides and extents";
}

StringRef whyNoStrassen(ConvOp conv, const ConvProblem &problem) {
  if (!conv.getSumType().isF32() || problem.hasHalfFilter)
    return "it is not in f32";
  if (!problem.allowsFastAlgorithms)
    return "strict math forbids it";
  if (!problem.isFilterPrepared)
    return "its weights change from call to call";
  if (problem.inputOrder != MemoryOrder::ChannelsLast)
    return "its input is not channels-last";
  return "its channels do not halve into whole vectors and panels, or are too many, or too many "
         "ops are fused into its input";
}

StringRef whyNotInPlace(const ConvProblem &problem) {
  auto pads = [](AxisAttr axis) {
    return axis.getPadding() > 0 || findOverhang(axis) > 0 || axis.getInputDilation() > 1;
  };
  if (llvm::any_of(problem.geometry.getAxes(), pads))
    return "its windows reach into padding";
  if (problem.inputOrder != MemoryOrder::ChannelsLast)
    return "its input is not channels-last";
  return "its input is computed, converted or gathered as it is read";
}

StringRef whyNotFromRegisters(const ConvProblem &problem, const ConvPlan &plan) {
  if (problem.resultOrder != MemoryOrder::ChannelsLast)
    return "its result is not channels-last";
  if (problem.geometry.getOutputChannels() < plan.lanes)
    return "its output channels do not fill a vector";
  return "too many ops are fused into its result";
}

StringRef whyNoPlanes(const ConvProblem &problem, const ConvPlan &plan) {
  return problem.geometry.getInputChannels() >= plan.lanes ? "its input channels fill a vector"
                                                           : "its windows leave gaps";
}

StringRef whyNoSliding(const ConvProblem &problem) {
  if (problem.inputOrder != MemoryOrder::ChannelsLast ||
      problem.resultOrder != MemoryOrder::ChannelsLast)
    return "its input or its result is not channels-last";
  if (llvm::any_of(problem.geometry.getAxes(),
                   [](AxisAttr axis) { return axis.getInputDilation() > 1; }))
    return "it is transposed";
  return "too many ops are fused into it, or its window does not fit the registers";
}

} // namespace

std::vector<std::string> explainChoice(const ConvProblem &problem, const Origin &origin,
                                       const PlanLadder &ladder) {
  RatedPlan first = ladder.listRungs().front();
  std::vector<std::string> lines;
  if (!problem.method.empty())
    lines.emplace_back("cpu.method forces its method");
  lines.push_back(
      origin.isOwn ? "planned for its own size, which gains enough over the plan of its size class"
                   : "planned for its size class, which has one plan for outputs of about " +
                         describeOutputs(SizeClass(problem.geometry).usual()));
  lines.push_back(formatv("the planner's choice: {0}, estimated to cost {1:f2} million cycles",
                          first.plan.describe(),
                          first.cycles / std::max(ladder.runs(), 1.0) * 1e-6));
  if (first.plan.skipsZeros())
    lines.emplace_back("its input comes from a ReLU, so half of it is taken to be zero");
  std::set<Algorithm> named{first.plan.algorithm};
  size_t count = 0;
  for (const RatedPlan &other : origin.rivals) {
    if (other.plan.describe() == first.plan.describe())
      continue;
    if (named.insert(other.plan.algorithm).second || count < closestNamed)
      lines.push_back(formatv("runner-up: {0}, at {1:f2} times that", other.plan.describe(),
                              other.cycles / origin.rivals.front().cycles));
    ++count;
  }
  if (ladder.plan() != first.plan)
    lines.push_back(formatv("the memory limit needs a smaller filter: {0}, at {1:f2} times that",
                            ladder.plan().describe(), ladder.cycles() / first.cycles));
  return lines;
}

std::vector<std::string> explainExclusions(ConvOp conv, const ConvProblem &problem,
                                           const Origin &origin, const ConvPlan &plan) {
  std::vector<std::string> lines;
  if (!problem.method.empty())
    return lines;
  // The search says what was lacking. Only the words for why are found here.
  auto lacks = [&](auto has) {
    return llvm::none_of(origin.rivals,
                         [&](const RatedPlan &rated) { return std::invoke(has, rated.plan); });
  };
  auto lacksAlgorithm = [&](Algorithm algorithm) {
    return lacks([&](const ConvPlan &other) { return other.algorithm == algorithm; });
  };
  if (lacksAlgorithm(Algorithm::Winograd))
    lines.push_back(("no winograd: " + whyNoWinograd(conv, problem)).str());
  if (problem.isPointwise && lacksAlgorithm(Algorithm::Strassen))
    lines.push_back(("no strassen: " + whyNoStrassen(conv, problem)).str());
  if (plan.algorithm == Algorithm::Depthwise && lacksAlgorithm(Algorithm::Sliding))
    lines.push_back(("no sliding: " + whyNoSliding(problem)).str());
  if (plan.algorithm != Algorithm::Direct)
    return lines;
  if (lacks(&ConvPlan::readsInPlace))
    lines.push_back(("no reading in place: " + whyNotInPlace(problem)).str());
  if (problem.inputOrder == MemoryOrder::PositionsLast && lacks(&ConvPlan::hasPlanarPatch))
    lines.push_back(("no planar patch: " + whyNoPlanes(problem, plan)).str());
  if (lacks(&ConvPlan::writesFromRegisters))
    lines.push_back(("no writing from registers: " + whyNotFromRegisters(problem, plan)).str());
  return lines;
}

void attachReasons(ConvOp conv, ArrayRef<std::string> reasons) {
  Builder builder(conv);
  ArrayAttr lines = builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(reasons));
  conv->setLoc(
      builder.getFusedLoc(conv.getLoc(), builder.getDictionaryAttr({{reasonsName, lines}})));
}

std::vector<std::string> readReasons(Location location) {
  auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(location);
  auto lines = fused ? fused.getMetadata().getAs<ArrayAttr>(reasonsName) : nullptr;
  std::vector<std::string> reasons;
  // A model's own locations may hold anything.
  for (Attribute line : lines ? lines.getValue() : ArrayRef<Attribute>())
    if (auto text = dyn_cast<StringAttr>(line))
      reasons.push_back(text.str());
  return reasons;
}

} // namespace faltung::cpu
