#include "targets/cpu/planning/ChainConvolutions.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "support/Integers.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/planning/ScratchRoom.h"
#include "targets/cpu/planning/SizeClass.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// The cycles of one core for a byte that is written and read again, if it leaves the second cache
/// meanwhile, and if it leaves the third.
constexpr double secondMissCycles = 0.15, thirdMissCycles = 0.3;
/// The same for a byte that moves within a buffer.
constexpr double moveCycles = 0.05;
/// A chain is another kernel to compile.
constexpr double leastGain = 1.03;
constexpr int64_t mostBufferBytes = 8 << 20;
/// The table has a row for each block.
constexpr int64_t mostBlocks = 1 << 15;
constexpr size_t mostStages = 6;

int64_t bytesOf(ConvOp conv) {
  return conv.getType().getNumElements() * getStorageBytes(conv.getType().getElementType());
}

AffineExpr inRowMajorOrder(IndexSpace &space, ArrayRef<int64_t> extents) {
  auto point =
      llvm::map_to_vector(llvm::seq(extents.size()), [&](size_t n) { return space.dimension(n); });
  return space.linearize(point, extents);
}

bool canBeStage(ConvOp conv) {
  auto plan = dyn_cast_or_null<PlanAttr>(conv.getPlanAttr());
  GeometryAttr geometry = conv.getGeometry();
  return plan &&
         !llvm::is_contained({Algorithm::Winograd, Algorithm::Strassen},
                             plan.getPlan().algorithm) &&
         !conv.getDestination() && conv.getTotals().empty() &&
         (geometry.getGroups() == 1 || geometry.isDepthwise()) &&
         llvm::all_of(geometry.getAxes(),
                      [](AxisAttr axis) { return axis.getInputDilation() == 1; });
}

/// The next kernel, if it is a convolution that takes the result as its input, position by
/// position, and is its only reader.
ConvOp findNextStage(ConvOp conv) {
  Operation *op = conv->getNextNode();
  while (isa<PackFilterOp, arith::ConstantOp, ViewOp>(op))
    op = op->getNextNode();
  auto next = dyn_cast<ConvOp>(op);
  if (!next || !canBeStage(conv) || !canBeStage(next) || conv.getResult().use_empty())
    return nullptr;
  SmallVector<int64_t> written = conv.getGeometry().getOutputExtents();
  SmallVector<int64_t> read = next.getGeometry().getInputExtents();
  IndexSpace space(conv.getContext(), written);
  if (productOf(written) != productOf(read) ||
      productOf(ArrayRef(written).take_back(2)) != productOf(ArrayRef(read).take_back(2)) ||
      space.simplify(conv.getResultAddress()) != inRowMajorOrder(space, written))
    return nullptr;
  RegionIndices indices(next.getInput());
  auto readsInOrder = [&](Operation *user) {
    return isa<tensor::ExtractOp>(user) && user->getParentRegion() == &next.getInput() &&
           indices.addressOf(cast<tensor::ExtractOp>(user)) ==
               inRowMajorOrder(indices.getSpace(), read);
  };
  return llvm::all_of(conv.getResult().getUsers(), readsInOrder) ? next : nullptr;
}

struct Member {
  ConvOp conv;
  ConvProblem problem;
  ChainStage stage;
  /// Alone, on all cores.
  double cycles;
};

/// A stage with its blocks for a chain, and its time on one core.
struct Blocked {
  ChainStage stage;
  double cycles = INFINITY;
};

struct Chain {
  SmallVector<ChainStage, 0> stages;
  int64_t tasks = 0;
  double savedCycles = 0;
};

class ChainPlanner {
public:
  explicit ChainPlanner(const CpuDescription &cpu) : cpu(cpu), oneCore(cpu) { oneCore.cores = 1; }

  /// The best one that starts with the first member. It may have no stages.
  Chain choose(ArrayRef<Member> members) const {
    Chain best;
    for (int64_t blockBytes : {cpu.l2Bytes / 8, cpu.l2Bytes / 2, 2 * cpu.l2Bytes}) {
      SmallVector<Blocked, 0> stages;
      for (const Member &member : members.take_front(mostStages)) {
        int64_t bytes = std::max(member.stage.positionBytes,
                                 stages.empty() ? 0 : stages.back().stage.positionBytes);
        stages.push_back(chooseBlock(member, blockBytes / bytes));
        if (std::isinf(stages.back().cycles))
          break;
        for (int64_t tasks = cpu.cores; stages.size() > 1; tasks *= 2) {
          Chain chain = rate(members, stages, tasks);
          if (chain.savedCycles > best.savedCycles)
            best = chain;
          if (chain.tasks < tasks || tasks >= 2 * std::max(cpu.cores, manyCores))
            break;
        }
      }
    }
    return best;
  }

  /// What it costs a core that so many bytes are written before they are read again.
  double countMissCycles(double bytes, double footprint) const {
    auto beyond = [&](double room) { return std::clamp(footprint / room - 1, 0.0, 1.0); };
    return bytes * (secondMissCycles * beyond(cpu.l2Bytes * 0.75) +
                    (thirdMissCycles - secondMissCycles) *
                        beyond(cpu.l2Bytes + cpu.l3Bytes * 0.25 / cpu.cores));
  }

private:
  /// Such a block takes one step along the outer axes, and all of the inner ones.
  Blocked chooseBlock(const Member &member, int64_t mostPositions) const {
    Blocked best{member.stage};
    double least = INFINITY;
    ConvPlan usual = member.stage.plan.forUsualBlock(), plan = usual;
    ConvLayout usualLayout(member.stage.geometry, usual);
    ScratchRoom room(usualLayout);
    plan.usualBlock = usual.block;
    // Stages hand their results on within the caches.
    plan.uncachedFrom = 1;
    plan.looksAhead = false;
    llvm::fill(plan.block, 1);
    for (size_t axis : llvm::reverse(llvm::seq(plan.block.size()))) {
      int64_t unit =
          plan.algorithm == Algorithm::Sliding && axis + 1 == plan.block.size() ? plan.rows : 1;
      int64_t whole = roundUp(usualLayout.axes[axis].steps, unit);
      for (plan.block[axis] = unit; plan.block[axis] <= whole; plan.block[axis] += unit) {
        ConvLayout layout(member.stage.geometry, plan);
        if (layout.rows > mostPositions)
          return best;
        // Any stage may be the last, whose blocks the cores divide among them.
        int64_t blocks = layout.tasks / layout.outputBlocks;
        double cycles = estimateCycles(member.problem, layout, oneCore);
        double withIdleCores = cycles * roundUp(blocks, cpu.cores) / blocks;
        if (withIdleCores < least && room.holds(layout) && blocks <= mostBlocks) {
          best.stage.plan = plan;
          best.cycles = cycles;
          least = withIdleCores;
        }
        if (plan.algorithm != Algorithm::Sliding && layout.rows > room.rows)
          return best;
      }
      plan.block[axis] = whole;
    }
    return best;
  }

  Chain rate(ArrayRef<Member> members, ArrayRef<Blocked> stages, int64_t wantedTasks) const {
    Chain chain{
        llvm::map_to_vector<0>(stages, [](const Blocked &blocked) { return blocked.stage; })};
    ChainSchedule schedule(chain.stages, wantedTasks);
    chain.tasks = schedule.tasks;
    double footprint = llvm::sum_of(schedule.bufferBytes), cores = cpu.cores, apart = 0,
           together = 0;
    for (auto [number, member, blocked] :
         llvm::enumerate(members.take_front(stages.size()), stages)) {
      double bytes = number + 1 < stages.size() ? bytesOf(member.conv) : 0;
      apart += member.cycles + countMissCycles(bytes, bytes / cores) / cores;
      together += schedule.repeats[number] * (blocked.cycles + countMissCycles(bytes, footprint));
    }
    for (const ChainSchedule::Turn &turn : schedule.turns)
      together += moveCycles * static_cast<double>(turn.keptBytes);
    ConvLayout last(chain.stages.back().geometry, chain.stages.back().plan);
    double longestTask = static_cast<double>(schedule.steps * last.outputBlocks) / last.tasks;
    together *= longestTask * countRounds(chain.tasks, cpu) * priceIdleCores(chain.tasks);
    if (footprint <= mostBufferBytes)
      chain.savedCycles = apart - leastGain * together;
    return chain;
  }

  CpuDescription cpu, oneCore;
};

void createChain(ArrayRef<Member> members, const Chain &chain) {
  ConvOp first = members.front().conv, last = members.back().conv;
  OpBuilder builder(last);
  auto op = ChainOp::create(builder, first.getLoc(), last.getType(), chain.tasks);
  last.getResult().replaceAllUsesWith(op);
  Block *body = builder.createBlock(&op.getBody());
  for (auto [member, stage] : llvm::zip_equal(members, chain.stages)) {
    ConvOp conv = member.conv;
    ConvPlan plan = stage.plan;
    plan.ownsResults = conv != last && plan.hasResultsInRegisters();
    conv.setPlanAttr(cast<PlanAttrInterface>(PlanAttr::get(op.getContext(), plan)));
    conv->moveBefore(body, body->end());
  }
  YieldOp::create(builder, last.getLoc(), last.getResult());
}

} // namespace

ChainStage describeStage(ConvOp conv) {
  return {conv.getGeometry(), cast<PlanAttr>(conv.getPlanAttr()).getPlan(),
          bytesOf(conv) / countPositions(conv.getGeometry())};
}

LogicalResult chainConvolutions(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  ChainPlanner planner(*cpu);
  graph::WeightAnalysis weights(module);
  SmallVector<SmallVector<Member, 0>, 0> runs;
  DenseSet<Operation *> taken;
  auto findWorthwhileNext = [&](ConvOp conv) {
    double bytes = bytesOf(conv);
    return planner.countMissCycles(bytes, bytes / cpu->cores) > 0 ? findNextStage(conv) : nullptr;
  };
  for (ConvOp conv : collectOps<ConvOp>(module)) {
    if (taken.contains(conv) || !findWorthwhileNext(conv))
      continue;
    for (runs.emplace_back(); conv; conv = findWorthwhileNext(conv)) {
      taken.insert(conv);
      ConvProblem problem = describeProblem(conv, weights, /*allowFastAlgorithms=*/false, "");
      ChainStage stage = describeStage(conv);
      runs.back().push_back(
          {conv, problem, stage, ratePlan(problem, ConvLayout(stage.geometry, stage.plan), *cpu)});
    }
  }
  for (ArrayRef<Member> members : runs) {
    while (members.size() > 1) {
      Chain chain = planner.choose(members);
      if (!chain.stages.empty())
        createChain(members.take_front(chain.stages.size()), chain);
      members = members.drop_front(std::max<size_t>(chain.stages.size(), 1));
    }
  }
  return success();
}

} // namespace faltung::cpu
