#include "graph/HoistConstants.h"

#include "graph/ForwardLoopInvariants.h"
#include "graph/WeightAnalysis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::graph {
namespace {

bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

int64_t countElements(Value value) {
  return isStaticTensor(value.getType()) ? cast<ShapedType>(value.getType()).getNumElements() : 1;
}

class Hoister {
public:
  Hoister(func::FuncOp function, function_ref<Hoisting(Operation *)> policy)
      : function(function), policy(policy), fixedOps(WeightAnalysis(function).getOps()) {
    for (Value weight : llvm::make_filter_range(function.getArguments(), isWeightArgument)) {
      weights.push_back(weight);
      sourceElements[weight] = countElements(weight);
    }
    for (Operation *op : fixedOps)
      decide(op);
  }

  void hoist(SymbolTable &symbols) {
    if (hoisted.empty())
      return;
    OpBuilder builder(function.getContext());
    auto prepare = func::FuncOp::create(function.getLoc(), (function.getName() + "_prepare").str(),
                                        builder.getFunctionType(ValueRange(weights), {}));
    IRMapping copies;
    copies.map(weights, prepare.addEntryBlock()->getArguments());
    builder.setInsertionPointToEnd(&prepare.front());
    for (Operation *op : fixedOps)
      builder.clone(*op, copies);

    SmallVector<Value> kept = releaseFixedOps();
    if (kept.empty()) {
      prepare.erase();
    } else {
      func::ReturnOp::create(builder, function.getLoc(),
                             llvm::map_to_vector(kept, [&](Value v) { return copies.lookup(v); }));
      prune(prepare);
      prepare.setType(builder.getFunctionType(ValueRange(weights), ValueRange(kept)));
      prepare.setPrivate();
      prepare->setAttr(prepareAttributeName, builder.getUnitAttr());
      symbols.insert(prepare, std::next(function->getIterator()));
      builder.setInsertionPointToStart(&function.front());
      auto call = func::CallOp::create(builder, function.getLoc(), prepare, weights);
      for (auto [value, result] : llvm::zip_equal(kept, call.getResults()))
        value.replaceAllUsesWith(result);
    }
    for (Operation *op : hoisted)
      op->erase();
  }

private:
  void decide(Operation *op) {
    SetVector<Value> inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    int64_t available = 0;
    for (Value input : inputs)
      available += sourceElements.lookup(input);

    bool isConstant = op->hasTrait<OpTrait::ConstantLike>();
    bool worthKeeping = !isConstant && isWorthKeeping(op, available);
    if (worthKeeping)
      hoisted.insert(op);
    for (Value result : op->getResults()) {
      int64_t elements = countElements(result);
      if (SplatElementsAttr splat; isConstant && matchPattern(result, m_Constant(&splat)))
        elements = 1;
      sourceElements[result] =
          worthKeeping || isConstant ? elements : std::min(elements, available);
    }
  }

  bool isWorthKeeping(Operation *op, int64_t available) const {
    Hoisting choice = policy ? policy(op) : Hoisting::UnlessInflating;
    if (choice == Hoisting::Never || !llvm::all_of(op->getResultTypes(), isStaticTensor))
      return false;
    return choice == Hoisting::Always ||
           llvm::all_of(op->getResults(), [&](Value v) { return countElements(v) <= available; });
  }

  /// Cuts the hoisted ops loose and erases what only they used. Returns the hoisted values that the
  /// function still needs.
  SmallVector<Value> releaseFixedOps() {
    SmallVector<Value> kept;
    for (Operation *op : llvm::reverse(fixedOps)) {
      if (hoisted.contains(op)) {
        for (Value result : llvm::reverse(op->getResults()))
          if (!result.use_empty())
            kept.push_back(result);
        op->dropAllReferences();
      } else if (op->use_empty()) {
        op->erase();
      }
    }
    std::reverse(kept.begin(), kept.end());
    return kept;
  }

  /// Erases the ops and weights that no result of `prepare` needs.
  void prune(func::FuncOp prepare) {
    Block &body = prepare.front();
    for (Operation &op : llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(body))))
      if (op.use_empty())
        op.erase();
    SmallVector<Value> used;
    for (auto [weight, argument] : llvm::zip_equal(weights, body.getArguments()))
      if (!argument.use_empty())
        used.push_back(weight);
    body.eraseArguments([](BlockArgument argument) { return argument.use_empty(); });
    weights = std::move(used);
  }

  func::FuncOp function;
  function_ref<Hoisting(Operation *)> policy;
  SmallVector<Value> weights;
  /// The ops on weights alone, and those of them that leave the function.
  SmallVector<Operation *> fixedOps;
  SetVector<Operation *> hoisted;
  /// For weights and those ops' results, the number of elements that must be stored to have each:
  /// fewer than its own if it is remade from something smaller.
  DenseMap<Value, int64_t> sourceElements;
};

} // namespace

LogicalResult hoistConstants(ModuleOp module, function_ref<Hoisting(Operation *)> policy) {
  forwardLoopInvariants(module);
  SymbolTable symbols(module);
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (function.isPublic() && function.getBody().hasOneBlock())
      Hoister(function, policy).hoist(symbols);
  return success();
}

} // namespace faltung::graph
