#include "targets/cpu/kernels/EmitRegion.h"

#include "kernel/indexing/RegionIndices.h"
#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

bool isVector(Value value) { return isa<VectorType>(value.getType()); }

/// Whether the op is half of `sum * a + b`, where a batch norm follows a convolution. No other
/// kernel computes that again, so none can see that it was rounded only once.
bool scalesAndShiftsSum(Operation *op) {
  auto isSum = [](Value factor) {
    return isa<BlockArgument>(factor) && isa<OpenConvOp>(factor.getParentBlock()->getParentOp());
  };
  auto isProduct = [&](Value term) {
    auto product = term.getDefiningOp<arith::MulFOp>();
    return product && term.hasOneUse() && isa<arith::AddFOp>(*term.user_begin()) &&
           llvm::any_of(product->getOperands(), isSum);
  };
  return isa<arith::AddFOp>(op) ? llvm::any_of(op->getOperands(), isProduct)
                                : isa<arith::MulFOp>(op) && isProduct(op->getResult(0));
}

class RegionEmitter {
public:
  RegionEmitter(KernelBuilder &kernel, Lanes lanes) : kernel(kernel), lanes(lanes) {}

  void enter(Region &region, ArrayRef<Index> point, ValueRange others) {
    for (auto [argument, index] : llvm::zip(region.getArguments(), point))
      indices[argument] = index;
    values.map(region.getArguments().drop_front(point.size()), others);
  }

  Values emitBlock(Block &block) {
    for (Operation &op : block.without_terminator())
      emitOp(&op);
    return valuesOf(block.getTerminator()->getOperands());
  }

  Index emitAddress(memref::LoadOp load) {
    for (Operation &op : llvm::make_range(load->getBlock()->begin(), load->getIterator()))
      emitOp(&op);
    return indexOf(load.getIndices().front());
  }

  /// `moving` are the values that depend on the position.
  void emitPrefetches(Region &region, Region &whole, DenseSet<Value> &moving, int64_t elements) {
    auto isKnown = [&](Value value) {
      return !whole.isAncestor(value.getParentRegion()) || values.contains(value) ||
             indices.contains(value);
    };
    auto prefetch = [&](Value buffer, Value address, bool isWrite) {
      if (moving.contains(address))
        kernel.create<tile::PrefetchOp>(kernel.tileAt(buffer, indexOf(address), 1, elements),
                                        /*locality=*/2, isWrite);
    };
    for (Operation &op : region.getOps()) {
      if (auto load = dyn_cast<memref::LoadOp>(op)) {
        prefetch(load.getMemRef(), load.getIndices().front(), /*isWrite=*/false);
      } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
        prefetch(store.getMemRef(), store.getIndices().front(), /*isWrite=*/true);
      } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && isKnown(branch.getCondition())) {
        auto enter = [&](Region &side) {
          RegionEmitter(*this).emitPrefetches(side, whole, moving, elements);
        };
        kernel.when(
            valueOf(branch.getCondition()), [&] { enter(branch.getThenRegion()); },
            [&] { enter(branch.getElseRegion()); });
      } else if (kernel::isIntegerArithmetic(&op) && llvm::all_of(op.getOperands(), isKnown)) {
        emitOp(&op);
        if (llvm::any_of(op.getOperands(), [&](Value operand) { return moving.contains(operand); }))
          moving.insert(op.getResult(0));
      }
    }
  }

private:
  /// What the region captures stands for itself.
  Value valueOf(Value original) {
    if (Value known = values.lookupOrNull(original))
      return known;
    Index index = indices.lookup(original);
    return index ? kernel.valueOf(index) : original;
  }

  Values valuesOf(ValueRange originals) {
    return llvm::map_to_vector(originals, [&](Value original) { return valueOf(original); });
  }

  Values spread(ValueRange scalars) {
    return llvm::map_to_vector(scalars, [&](Value v) { return kernel.spread(v, lanes.count); });
  }

  Index indexOf(Value original) {
    if (std::optional<int64_t> constant = getConstantIntValue(original))
      return kernel.constant(*constant);
    if (!indices.contains(original)) {
      Index index =
          kernel.bind(values.lookupOrDefault(original), kernel::rangeOfLoopIndex(original));
      indices[original] = index;
    }
    return indices.at(original);
  }

  SmallVector<Index> indicesOf(ValueRange originals) {
    return llvm::map_to_vector(originals, [&](Value original) { return indexOf(original); });
  }

  void emitOp(Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](affine::AffineApplyOp apply) {
          SmallVector<Index> operands = indicesOf(apply.getOperands());
          unsigned dimensions = apply.getAffineMap().getNumDims();
          indices[apply] =
              kernel.space.simplify(apply.getAffineMap().getResult(0).replaceDimsAndSymbols(
                  ArrayRef(operands).take_front(dimensions),
                  ArrayRef(operands).drop_front(dimensions)));
        })
        .Case([&](memref::LoadOp load) {
          values.map(load.getResult(),
                     kernel.load(load.getMemRef(), indexOf(load.getIndices().front()), lanes));
        })
        .Case([&](memref::StoreOp store) {
          Value value = valueOf(store.getValue());
          kernel.store(value, store.getMemRef(), indexOf(store.getIndices().front()), lanes);
        })
        .Case([&](scf::IfOp branch) {
          Value condition = valueOf(branch.getCondition());
          isVector(condition) ? emitMaskedBranches(branch, condition)
                              : emitBranch(branch, condition);
        })
        .Case([&](scf::ForOp loop) { emitLoop(loop); })
        .Case([&](scf::WhileOp loop) { emitWhile(loop); })
        .Default([&](Operation *) {
          if (!emitBoundsTest(op))
            emitElementwise(op);
        });
  }

  /// A bound that lies between two vectors gives all lanes the same answer.
  bool emitBoundsTest(Operation *op) {
    auto compare = dyn_cast<arith::CmpIOp>(op);
    if (!compare || lanes.count == 1 || !compare.getLhs().getType().isIndex() ||
        !llvm::is_contained({arith::CmpIPredicate::slt, arith::CmpIPredicate::sge},
                            compare.getPredicate()))
      return false;
    Index difference = kernel.space.simplify(indexOf(compare.getLhs()) - indexOf(compare.getRhs()));
    Index vectors = kernel.space.simplify(difference.floorDiv(lanes.count));
    if (!kernel.variesByLane(difference) || kernel.variesByLane(vectors))
      return false;
    values.map(compare.getResult(), kernel.compare(compare.getPredicate(), vectors, 0));
    return true;
  }

  void emitElementwise(Operation *op) {
    Values operands = valuesOf(op->getOperands());
    Operation *copy = op->clone();
    if (llvm::any_of(operands, isVector)) {
      operands = spread(operands);
      for (Value result : copy->getResults())
        result.setType(VectorType::get({lanes.count}, result.getType()));
    }
    copy->setOperands(operands);
    copy->setLoc(kernel.loc);
    if (scalesAndShiftsSum(op))
      copy->setAttr("fastmath", kernel.builder.getAttr<arith::FastMathFlagsAttr>(
                                    arith::FastMathFlags::contract));
    values.map(op->getResults(), kernel.builder.insert(copy)->getResults());
  }

  void emitBranch(scf::IfOp branch, Value condition) {
    auto otherwise = [&] { return branch.elseBlock() ? emitBlock(*branch.elseBlock()) : Values(); };
    values.map(branch.getResults(),
               kernel.branch(condition, [&] { return emitBlock(*branch.thenBlock()); }, otherwise));
  }

  /// Runs the block in the lanes where `condition` holds. It is skipped if there are none, since
  /// its scalar loads may then be out of bounds.
  Values emitUnderMask(Block &block, Value condition) {
    Value outer = lanes.mask;
    Value mask = outer ? kernel.create<arith::AndIOp>(outer, condition) : condition;
    auto run = [&] {
      lanes.mask = mask;
      Values results = emitBlock(block);
      lanes.mask = outer;
      return results;
    };
    auto findLoad = [](Operation *op) {
      return isa<memref::LoadOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!block.walk(findLoad).wasInterrupted())
      return run();
    auto skip = [&] {
      return llvm::map_to_vector(block.getTerminator()->getOperandTypes(),
                                 [&](Type type) { return kernel.zero(type); });
    };
    return kernel.branch(kernel.create<vector::ReductionOp>(vector::CombiningKind::OR, mask), run,
                         skip);
  }

  void emitMaskedBranches(scf::IfOp branch, Value condition) {
    if (branch.getNumResults() == 0)
      return;
    Value opposite = kernel.create<arith::XOrIOp>(
        condition, kernel.spread(kernel.create<arith::ConstantIntOp>(1, 1), lanes.count));
    Values first = spread(emitUnderMask(*branch.thenBlock(), condition));
    Values second = spread(emitUnderMask(*branch.elseBlock(), opposite));
    for (auto [result, a, b] : llvm::zip(branch.getResults(), first, second))
      values.map(result, kernel.create<arith::SelectOp>(condition, a, b));
  }

  void emitLoop(scf::ForOp loop) {
    Values bounds = valuesOf(loop.getOperands().take_front(3));
    auto copy = kernel.create<scf::ForOp>(
        bounds[0], bounds[1], bounds[2], spread(valuesOf(loop.getInitArgs())),
        [](OpBuilder &, Location, Value, ValueRange) {}, loop.getUnsignedCmp());
    OpBuilder::InsertionGuard guard(kernel.builder);
    kernel.builder.setInsertionPointToStart(copy.getBody());
    values.map(loop.getBody()->getArguments(), copy.getBody()->getArguments());
    kernel.create<scf::YieldOp>(spread(emitBlock(*loop.getBody())));
    values.map(loop.getResults(), copy.getResults());
  }

  void emitWhile(scf::WhileOp loop) {
    auto copy = kernel.create<scf::WhileOp>(loop.getResultTypes(), valuesOf(loop.getInits()),
                                            nullptr, nullptr);
    OpBuilder::InsertionGuard guard(kernel.builder);
    for (auto [from, to] : llvm::zip(loop->getRegions(), copy->getRegions())) {
      kernel.builder.setInsertionPointToStart(&to.front());
      values.map(from.getArguments(), to.getArguments());
      Values results = emitBlock(from.front());
      kernel.builder.insert(from.front().getTerminator()->clone())->setOperands(results);
    }
    values.map(loop.getResults(), copy.getResults());
  }

  KernelBuilder &kernel;
  Lanes lanes;
  IRMapping values;
  /// Index values, which are only computed where they are needed as values.
  DenseMap<Value, Index> indices;
};

} // namespace

Values emitRegion(KernelBuilder &kernel, Region &region, ArrayRef<Index> indices,
                  const Lanes &lanes, ValueRange others) {
  RegionEmitter emitter(kernel, lanes);
  emitter.enter(region, indices, others);
  return emitter.emitBlock(region.front());
}

void emitPrefetches(KernelBuilder &kernel, Region &region, ArrayRef<Index> indices,
                    size_t positions, ValueRange others, int64_t elements) {
  RegionEmitter emitter(kernel, kernel.allLanes(1));
  emitter.enter(region, indices, others);
  DenseSet<Value> moving(llvm::from_range, region.getArguments().take_front(positions));
  emitter.emitPrefetches(region, region, moving, elements);
}

bool isLongChain(Region &region) {
  auto find = [](Operation *op) {
    return isa<math::ExpOp, math::ExpM1Op, math::TanhOp, math::ErfOp, math::ErfcOp, math::LogOp,
               math::Log1pOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return region.walk(find).wasInterrupted();
}

std::pair<Value, Index> emitAddress(KernelBuilder &kernel, Region &region,
                                    ArrayRef<Index> indices) {
  auto load = region.front().back().getOperand(0).getDefiningOp<memref::LoadOp>();
  RegionEmitter emitter(kernel, kernel.allLanes(1));
  emitter.enter(region, indices, {});
  return {load.getMemRef(), emitter.emitAddress(load)};
}

} // namespace faltung::cpu
