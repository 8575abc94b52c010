#include "kernel/ir/OpParts.h"
#include "support/Invariant.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/Generators.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// A region of up to this size is worth a copy for each width of vector.
constexpr int64_t maxRepeatedOps = 16;

int64_t countOps(Region &region) {
  int64_t count = 0;
  region.walk([&](Operation *) { ++count; });
  return count;
}

class LoopsGenerator {
public:
  LoopsGenerator(KernelBuilder &kernel, OpenLoopsOp op)
      : kernel(kernel), op(op), body(op.getBodies().front()),
        extents(kernel.bindSizes(op.getExtents())), reduced(kernel.bindSizes(op.getReduced())),
        lanes(op.getLanes()), laneLoop(op.getLaneLoop()), reducesLanes(laneLoop >= extents.size()) {
    if (op.getKinds())
      kinds = kernel::parseKinds(*op.getKinds());
  }

  void generate() {
    trips = countTrips(extents, laneLoop);
    SmallVector<Span> spans;
    if (kinds.empty()) {
      spans = listSpans();
      trips[laneLoop] = spans.back().firstStep + spans.back().steps;
    }
    SmallVector<Index> grid = kernel.bindSizes(op.getGrid());
    firsts = kernel.splitTask(grid);
    for (auto [first, piece, total] : llvm::zip(firsts, kernel.bindSizes(op.getPieces()), trips)) {
      first = kernel.assume(kernel.multiply(first, piece), total);
      counts.push_back(kernel.minimum(total - first, piece));
    }
    if (spans.empty())
      return emitReduction();
    if (kernel.constantOf(grid[laneLoop]) != 1)
      for (Span &span : spans)
        keepSteps(span, firsts[laneLoop], counts[laneLoop], spans.size() == 1);
    nestUpTo(laneLoop, {}, [&](ArrayRef<Index> outer) {
      for (const Span &span : spans)
        emitSpan(span, outer);
    });
  }

private:
  /// A stretch of the loop of lanes of a map or an update. A task takes its steps `from` one `to`
  /// another.
  struct Span {
    Region *body;
    Index extent;
    Index firstStep;
    Index steps;
    Index from;
    Index to;
  };

  /// Runs the task's part of the loops that follow those of `outer`, and come before `end`.
  void nestUpTo(size_t end, ArrayRef<Index> outer, function_ref<void(ArrayRef<Index>)> emit) {
    kernel.nest(
        ArrayRef(counts).take_front(end).drop_front(outer.size()), [&](ArrayRef<Index> steps) {
          SmallVector<Index> point(outer);
          for (Index step : steps)
            point.push_back(kernel.assume(firsts[point.size()] + step, trips[point.size()]));
          emit(point);
        });
  }

  SmallVector<Span> listSpans() {
    SmallVector<Index> lengths = kernel.bindSizes(op.getSpans());
    if (lengths.empty())
      lengths.push_back(extents[laneLoop]);
    SmallVector<Span> spans;
    Index before = kernel.constant(0);
    for (auto [region, extent] : llvm::zip_equal(op.getBodies(), lengths)) {
      Index steps = kernel.name(extent.ceilDiv(lanes));
      spans.push_back({&region, extent, before, steps, kernel.constant(0), steps});
      before = kernel.name(before + steps);
    }
    return spans;
  }

  /// Leaves the span those of its steps that are among `count` of the whole loop from `first` on.
  void keepSteps(Span &span, Index first, Index count, bool isWholeLoop) {
    auto within = [&](Index step) {
      if (isWholeLoop)
        return step;
      return kernel.minimum(-kernel.minimum(span.firstStep - step, 0), span.steps);
    };
    span.from = within(first);
    span.to = within(first + count);
  }

  /// The loop over whole vectors has no test for the last one.
  void emitSpan(const Span &span, ArrayRef<Index> outer) {
    auto emit = [&](Index first, const Lanes &used) {
      SmallVector<Index> indices(outer);
      indices.push_back(first + used.index);
      nestUpTo(extents.size(), indices,
               [&](ArrayRef<Index> point) { emitRegion(kernel, *span.body, point, used); });
    };
    Index whole = kernel.name(span.extent.floorDiv(lanes));
    kernel.loop(kernel.name(kernel.minimum(span.to, whole) - span.from), [&](Index step) {
      emit(kernel.assume(span.from + step, whole) * lanes, kernel.allLanes(lanes));
    });

    std::optional<int64_t> rest = kernel.constantOf(span.extent % lanes);
    if (rest == 0)
      return;
    Index taken = span.to - span.from;
    kernel.when(kernel.isWithin(whole - span.from, taken), [&] {
      if (rest && (llvm::isPowerOf2_64(*rest) || countOps(*span.body) <= maxRepeatedOps)) {
        // Narrower vectors cost less than masks.
        for (int64_t done = 0; done < *rest;) {
          auto width = static_cast<int64_t>(llvm::bit_floor<uint64_t>(*rest - done));
          emit(whole * lanes + done, kernel.allLanes(width));
          done += width;
        }
        return;
      }
      Index remaining = kernel.narrow(span.extent - whole * lanes, {1, lanes - 1});
      emit(whole * lanes, kernel.makeLanes(lanes, remaining));
    });
  }

  /// In these two, `along` may be none of the loops.
  SmallVector<Index> countTrips(ArrayRef<Index> loops, size_t along) {
    SmallVector<Index> trips(loops);
    if (along < trips.size())
      trips[along] = kernel.name(trips[along].ceilDiv(lanes));
    return trips;
  }

  Values inLanes(ArrayRef<Index> steps, ArrayRef<Index> loops, size_t along,
                 function_ref<Values(ArrayRef<Index>, const Lanes &)> emit) {
    if (along >= loops.size())
      return emit(steps, kernel.allLanes(1));
    Index first = steps[along] * lanes;
    return kernel.withLanes(lanes, loops[along] - first, [&](const Lanes &used) {
      SmallVector<Index> indices(steps);
      indices[along] = first + used.index;
      return emit(indices, used);
    });
  }

  void emitReduction() {
    auto sweep = [&](ArrayRef<Index> outer, Index first, Index count) {
      nestUpTo(extents.size(), outer, [&](ArrayRef<Index> point) {
        inLanes(point, extents, laneLoop, [&](ArrayRef<Index> indices, const Lanes &used) {
          reduce(indices, used, first, count);
          return Values();
        });
      });
    };
    if (!op.getSweep())
      return sweep({}, nullptr, nullptr);
    auto depth = static_cast<int64_t>(*op.getSweep());
    nestUpTo(laneLoop, {}, [&](ArrayRef<Index> outer) {
      kernel.loop(kernel.name(reduced.front().ceilDiv(depth)), [&](Index number) {
        sweep(outer, number * depth, kernel.minimum(reduced.front() - number * depth, depth));
      });
    });
  }

  /// Unless they are null, only `count` steps of the first reduced loop are taken, from `first` on.
  void reduce(ArrayRef<Index> place, const Lanes &resultLanes, Index first, Index count) {
    Values identities;
    for (auto [kind, term] : llvm::zip(kinds, body.front().back().getOperands()))
      identities.push_back(kernel.spread(
          arith::getIdentityValue(kind, term.getType(), kernel.builder, kernel.loc), lanes));
    size_t along = reducesLanes ? laneLoop - extents.size() : reduced.size();
    auto step = [&](ArrayRef<Index> steps, ValueRange totals) {
      return inLanes(steps, reduced, along, [&](ArrayRef<Index> point, const Lanes &own) {
        const Lanes &used = reducesLanes ? own : resultLanes;
        SmallVector<Index> indices(place);
        llvm::append_range(indices, point);
        if (first)
          indices[place.size()] = kernel.assume(first + point.front(), reduced.front());
        Values terms = emitRegion(kernel, body, indices, used);
        for (auto [term, kind, total, identity] : llvm::zip(terms, kinds, totals, identities))
          term = arith::getReductionOp(kind, kernel.builder, kernel.loc, total,
                                       kernel.fillUnused(term, used, identity));
        return terms;
      });
    };
    Index address = kernel.linearize(place, extents);
    SmallVector<Index> steps = countTrips(reduced, along);
    Values totals = identities;
    if (first) {
      steps.front() = count;
      auto resume = [&] {
        return llvm::map_to_vector(op.getOutputs(), [&](Value output) {
          return kernel.load(output, address, resultLanes);
        });
      };
      totals = kernel.branch(kernel.compare(arith::CmpIPredicate::sgt, first, 0), resume,
                             [&] { return identities; });
    }
    totals = kernel.fold(steps, totals, step);
    for (auto [output, kind, total] : llvm::zip(op.getOutputs(), kinds, totals))
      kernel.store(reducesLanes ? combineLanes(kernel, kind, total) : total, output, address,
                   resultLanes);
  }

  KernelBuilder &kernel;
  OpenLoopsOp op;
  Region &body;
  SmallVector<Index> extents;
  SmallVector<Index> reduced;
  /// For each independent loop: its steps, the task's first, and how many that takes.
  SmallVector<Index> trips, firsts, counts;
  int64_t lanes;
  size_t laneLoop;
  bool reducesLanes;
  SmallVector<arith::AtomicRMWKind> kinds;
};

} // namespace

Value combineLanes(KernelBuilder &kernel, arith::AtomicRMWKind kind, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return value;
  invariant(llvm::isPowerOf2_64(type.getNumElements()), "lanes can be halved down to one");
  for (int64_t half = type.getNumElements() / 2; half > 0; half /= 2) {
    auto part = [&](int64_t first) -> Value {
      return kernel.create<vector::ShuffleOp>(value, value,
                                              llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = part(0);
    value = arith::getReductionOp(kind, kernel.builder, kernel.loc, low, part(half));
  }
  return kernel.create<vector::ExtractOp>(value, int64_t{0});
}

void generateLoops(KernelBuilder &kernel, OpenLoopsOp loops) {
  LoopsGenerator(kernel, loops).generate();
}

} // namespace faltung::cpu
