#include "graph/rank/Limiter.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {

static bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

Limiter::Limiter(TensorBuilder &b, const RankLimit &limit, func::FuncOp function)
    : Mover(b, limit), function(function), weights(function), wishes(findWishes(function)) {}

View Limiter::rowMajorView(Value value, Value holder) const {
  Shape shape(isStaticTensor(value.getType()) ? shapeOf(value) : Sizes());
  return {shape, holder, rowMajor(shape), weights.isWeight(value)};
}

const Wish *Limiter::wishFor(Value value) const {
  auto found = wishes.find(value);
  return found == wishes.end() ? nullptr : &found->second;
}

/// Whether the value's one user does as well without the wish. So a bias stays with its layer.
bool Limiter::isWorthWaiting(Value value, const View &view) const {
  if (!value.hasOneUse())
    return false;
  Operation *user = *value.user_begin();
  if (isa<TransposeOp, ReshapeOp, DotGeneralOp>(user))
    return true;
  return !isa<BlockArgument>(view.holder) && hasStaticShapes(user) && isPointwise(user) &&
         llvm::all_of(user->getOperands(),
                      [&](Value x) { return x == value || weights.isWeight(x); });
}

void Limiter::bind(Value value, View view) {
  view.isWeight = weights.isWeight(value);
  const Wish *wish = wishFor(value);
  if (wish && !view.isWeight && !hasSpread(view.layout)) {
    // An argument has to move or be reshaped anyway, so its batch takes the best order.
    bool isMet = isa<BlockArgument>(view.holder) && std::ssize(view.home()) > limit.maxRank
                     ? view.layout == wish->order
                     : wish->isMetBy(view.layout);
    Shape home = mergeLeading(wish->home.empty() ? view.shape : wish->home, limit.maxRank);
    if (!isMet && !isWorthWaiting(value, view)) {
      view.holder = hold(view, wish->order, home, /*isForLayer=*/!wish->home.empty());
      view.layout = wish->order;
    } else if (isMet && !wish->home.empty()) {
      view.holder = b.reshape(view.holder, home);
    }
  }
  views[value] = std::move(view);
}

Value Limiter::plain(Value value) {
  return isStaticTensor(value.getType()) ? plain(value, shapeOf(value)) : viewOf(value).holder;
}

Value Limiter::plain(Value value, Sizes shape) {
  if (productOf(shape) == 0)
    return b.reshape(viewOf(value).holder, shape);
  return b.reshape(hold(viewOf(value), rowMajor(shape), mergeLeading(shape, limit.maxRank)), shape);
}

Operation *Limiter::copy(Operation *op, ValueRange operands, std::optional<Sizes> shape) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  IRMapping mapping;
  for (Value value : captured)
    mapping.map(value, plain(value));
  Operation *copy = b.builder.clone(*op, mapping);
  copy->setOperands(operands);
  if (!shape)
    return copy;
  for (Value result : copy->getResults())
    result.setType(tensorTypeOf(result).clone(*shape));
  // A sharding describes the axes that the op had.
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (attribute.getName().getValue().contains("sharding"))
      copy->removeDiscardableAttr(attribute.getName());
  return copy;
}

bool Limiter::fits(Operation *op) const {
  auto isLow = [&](Value x) { return std::ssize(shapeOf(x)) <= limit.maxRank; };
  return llvm::all_of(op->getOperands(), isLow) && llvm::all_of(op->getResults(), isLow);
}

Type Limiter::carrierOf(Type type) const {
  if (!isStaticTensor(type))
    return type;
  auto tensor = cast<RankedTensorType>(type);
  return tensor.clone(mergeLeading(tensor.getShape(), limit.maxRank));
}

Value Limiter::carry(Value value) {
  Type type = carrierOf(value.getType());
  return type == value.getType() ? plain(value) : plain(value, cast<ShapedType>(type).getShape());
}

void Limiter::convertControlFlow(Operation *op) {
  Operation *copy = op->cloneWithoutRegions();
  copy->setOperands(llvm::map_to_vector(op->getOperands(), [&](Value x) { return carry(x); }));
  b.builder.insert(copy);
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    to.takeBody(from);
    convert(to.front());
  }
  b.builder.setInsertionPoint(op);
  for (auto [result, holder] : llvm::zip_equal(op->getResults(), copy->getResults())) {
    holder.setType(carrierOf(result.getType()));
    bind(result, rowMajorView(result, holder));
  }
}

void Limiter::convert(Operation *op) {
  b.builder.setInsertionPoint(op);
  b.loc = op->getLoc();
  if (isa<WhileOp, IfOp, CaseOp>(op))
    return convertControlFlow(op);
  if (op->getNumResults() > 0 && hasElements(op))
    for (auto rule :
         {convertViewOp, convertPointwiseOp, convertAxisOp, convertReduction, convertProduct})
      if (rule(*this, op))
        return;
  Operation *kept =
      copy(op, llvm::map_to_vector(op->getOperands(), [&](Value x) { return plain(x); }));
  for (auto [result, holder] : llvm::zip_equal(op->getResults(), kept->getResults()))
    bind(result, rowMajorView(result, holder));
}

void Limiter::convert(Block &block) {
  auto originals = llvm::to_vector(llvm::make_pointer_range(block.without_terminator()));
  bool isEntry = &block == &function.front();
  unsigned count = block.getNumArguments();
  b.builder.setInsertionPointToStart(&block);
  for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
    b.loc = argument.use_empty() ? argument.getLoc() : argument.user_begin()->getLoc();
    Value holder =
        isEntry ? argument : block.addArgument(carrierOf(argument.getType()), argument.getLoc());
    bind(argument, rowMajorView(argument, holder));
  }
  for (Operation *op : originals)
    convert(op);

  Operation *terminator = block.getTerminator();
  b.builder.setInsertionPoint(terminator);
  for (OpOperand &use : terminator->getOpOperands()) {
    b.loc = use.get().getLoc();
    use.set(isEntry ? plain(use.get()) : carry(use.get()));
  }
  for (Operation *op : llvm::reverse(originals))
    op->erase();
  if (!isEntry)
    block.eraseArguments(0, count);
}

void Limiter::run() { convert(function.front()); }

} // namespace faltung::graph::rank
