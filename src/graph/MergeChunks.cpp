#include "graph/MergeChunks.h"

#include "graph/ChunkMatcher.h"
#include "graph/MergeEqualOps.h"
#include "graph/Simplify.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

struct Policy {
  ChunkMatcher::Bounds bounds;
  bool mayInflateMemory;
};

constexpr Policy plainGains{{.mayReach = false, .mostGroups = 512}, false};
/// A chunk may be a whole decoder, on one clip of a batch.
constexpr Policy allChunks{{.mayReach = true, .mostGroups = 16384}, true};

/// No tensor of so few elements is the reason for chunks.
constexpr int64_t fewElements = int64_t{1} << 19;

int64_t elementsOf(const ChunkGroup *group) { return productOf(group->mergedShape()); }

template <typename... Ops>
bool is(const ChunkGroup *group) {
  return isa<Ops...>(group->parts.front().getDefiningOp());
}

/// Such a group is a broadcast or a slice, and costs nothing.
bool readsOnlyWhatIsShared(const ChunkGroup *group) {
  return llvm::all_of(group->operands, [](ChunkGroup *operand) { return operand == nullptr; });
}

/// Whether the chunks' own computations would be left unused.
bool repeatsNoWork(const ChunkMatcher &matcher, ConcatenateOp concatenation) {
  SetVector<Operation *> replaced;
  for (ChunkGroup *group : matcher.usedGroups())
    if (!readsOnlyWhatIsShared(group))
      for (Value part : group->parts)
        replaced.insert(part.getDefiningOp());
  return llvm::all_of(replaced, [&](Operation *op) {
    return llvm::all_of(op->getUsers(), [&](Operation *user) {
      return user == concatenation || replaced.contains(user);
    });
  });
}

/// Whether a product would be larger than all that the chunks take and give. Fusion cannot keep it
/// out of memory, so such chunks do save some.
bool inflatesMemory(const ChunkMatcher &matcher) {
  SetVector<ChunkGroup *> used = matcher.usedGroups();
  int64_t bound = std::max(fewElements, elementsOf(used.front()));
  for (ChunkGroup *group : used)
    if (is<SliceOp>(group) && readsOnlyWhatIsShared(group))
      bound = std::max(bound, elementsOf(group));
  auto isLarge = [&](ChunkGroup *group) { return group && elementsOf(group) > bound; };
  // These are the scores of an attention, which `slabAttention` cuts again, and better.
  bool reducesLarge = llvm::any_of(used, [&](ChunkGroup *group) {
    return is<ReduceOp>(group) && llvm::any_of(group->operands, isLarge);
  });
  return llvm::any_of(llvm::make_filter_range(used, isLarge), [&](ChunkGroup *group) {
    return is<ConvolutionOp, DotOp>(group) || (is<DotGeneralOp>(group) && !reducesLarge);
  });
}

/// Whether it merged any.
bool mergeOperands(ConcatenateOp concatenation, const Policy &policy) {
  OpBuilder builder(concatenation);
  OperandRange chunks = concatenation.getInputs();
  auto axis = static_cast<int64_t>(concatenation.getDimension());
  SmallVector<Value> operands;
  for (size_t start = 0, end = 0; start < chunks.size(); start = end) {
    end = start + 1;
    while (end < chunks.size() &&
           ChunkMatcher(chunks.slice(end - 1, 2), axis, policy.bounds).canMerge())
      ++end;
    OperandRange run = chunks.slice(start, end - start);
    if (run.size() > 1) {
      if (ChunkMatcher matcher(run, axis, policy.bounds);
          matcher.canMerge() && repeatsNoWork(matcher, concatenation) &&
          (policy.mayInflateMemory || !inflatesMemory(matcher))) {
        operands.push_back(matcher.build(builder));
        continue;
      }
    }
    llvm::append_range(operands, run);
  }
  if (operands.size() == chunks.size())
    return false;
  concatenation->setOperands(operands);
  if (operands.size() == 1 && operands.front().getType() == concatenation.getType())
    concatenation.replaceAllUsesWith(operands.front());
  return true;
}

} // namespace

LogicalResult mergeChunks(ModuleOp module) {
  module.walk([](ConcatenateOp op) { mergeOperands(op, plainGains); });
  return success();
}

void mergeAllChunks(func::FuncOp function) {
  // Simplifying what was merged can show more chunks, as where each takes rows of the one before.
  for (bool hasMerged = true; hasMerged;) {
    hasMerged = false;
    function.walk([&](ConcatenateOp op) { hasMerged |= mergeOperands(op, allChunks); });
    simplifyMovement(function);
    mergeEqualOpsBelow(function);
  }
}

} // namespace faltung::graph
