#include "onnx/import/Evaluator.h"

#include "stablehlo/ops/ControlFlowOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

constexpr int64_t maxHeldElements = 1 << 24;

Numbers numbersOf(DenseElementsAttr elements) {
  Numbers numbers;
  if (isa<FloatType>(elements.getElementType())) {
    for (const APFloat &value : elements.getValues<APFloat>())
      numbers.push_back(FloatAttr::getValueAsDouble(value));
    return numbers;
  }
  bool isSigned = kindOf(elements.getElementType()) == ElementKind::Signed;
  for (const APInt &bits : elements.getValues<APInt>())
    numbers.push_back(isSigned ? static_cast<Number>(bits.getSExtValue())
                               : static_cast<Number>(bits.getZExtValue()));
  return numbers;
}

/// Fills in `table` for `root`, after the operands that lead to it. A graph can be too deep for
/// recursion.
template <typename Table, typename Compute>
void fillInOrder(Value root, Table &table, Compute compute) {
  SmallVector<Value> pending{root};
  while (!pending.empty()) {
    Value value = pending.back();
    size_t count = pending.size();
    if (Operation *op = value.getDefiningOp(); op && !table.contains(value))
      for (Value operand : op->getOperands())
        if (!table.contains(operand))
          pending.push_back(operand);
    if (pending.size() > count)
      continue;
    if (!table.contains(value)) {
      auto entry = compute(value);
      table[value] = std::move(entry);
    }
    pending.pop_back();
  }
}

} // namespace

Tensor constantOf(TensorBuilder &b, const Numbers &numbers, RankedTensorType type) {
  if (isa<FloatType>(type.getElementType()))
    return b.table(llvm::to_vector_of<double>(numbers), type.getShape(), type.getElementType());
  auto bitsOf = [&](Number number) {
    return APInt(64, static_cast<__int128>(number)).trunc(type.getElementTypeBitWidth());
  };
  return b.constant(DenseElementsAttr::get(type, llvm::map_to_vector(numbers, bitsOf)));
}

Evaluator::Source Evaluator::sourceOf(Value value) {
  fillInOrder(value, sources, [&](Value next) {
    Operation *op = next.getDefiningOp();
    if (!op || isa<IfOp, WhileOp>(op))
      return weights.contains(next) ? Source::Weights : Source::Inputs;
    Source source = Source::Constants;
    for (Value operand : op->getOperands())
      source = std::max(source, sources.at(operand));
    return source;
  });
  return sources.at(value);
}

std::shared_ptr<const Numbers> Evaluator::evaluate(Value value) {
  if (sourceOf(value) == Source::Inputs)
    return nullptr;
  if (heldElements > maxHeldElements / 2) {
    results.clear();
    heldElements = 0;
  }
  fillInOrder(value, results, [&](Value next) { return evaluateOne(next); });
  return results.at(value);
}

std::shared_ptr<const Numbers> Evaluator::evaluateOne(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || type.getNumElements() > maxKnownElements || heldElements > maxHeldElements)
    return nullptr;
  heldElements += type.getNumElements();
  if (weights.contains(value))
    return std::make_shared<Numbers>(numbersOf(weights.freeze(value)));
  if (DenseElementsAttr elements; matchPattern(value, m_Constant(&elements)))
    return std::make_shared<Numbers>(numbersOf(elements));

  Operation *op = value.getDefiningOp();
  SmallVector<const Numbers *> operands;
  for (Value operand : op->getOperands())
    operands.push_back(results.at(operand).get());
  if (llvm::is_contained(operands, nullptr) || op->getNumResults() != 1)
    return nullptr;
  std::optional<Numbers> numbers = evaluateOp(op, operands);
  return numbers ? std::make_shared<Numbers>(std::move(*numbers)) : nullptr;
}

void Evaluator::forget() {
  sources.clear();
  results.clear();
  heldElements = 0;
}

} // namespace faltung::onnx::reading
