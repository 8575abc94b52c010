#include "targets/ttnn/ir/Indices.h"

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "targets/ttnn/RowLookup.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

bool hasIndexType(Value x) {
  auto type = dyn_cast<RankedTensorType>(x.getType());
  return type && type.hasStaticShape() && !type.getEncoding() && type.getNumElements() > 0 &&
         llvm::count_if(type.getShape(), [](int64_t size) { return size != 1; }) <= 1 &&
         llvm::any_of(std::array{1U, 32U, 64U}, [&](unsigned width) {
           return type.getElementType().isSignlessInteger(width);
         });
}

/// Only numbers so small that a counter made of them cannot overflow.
std::optional<int64_t> numberOf(Value x) {
  DenseElementsAttr splat = hasIndexType(x) ? splatOf(x) : DenseElementsAttr();
  if (!splat || splat.getElementType().isInteger(1) ||
      !splat.getSplatValue<APInt>().isSignedIntN(31))
    return std::nullopt;
  return splat.getSplatValue<APInt>().getSExtValue();
}

bool isCounter(BlockArgument argument) {
  auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
  std::optional<CountedLoop> counted = loop ? CountedLoop::of(loop) : std::nullopt;
  return counted && counted->counter == argument.getArgNumber();
}

/// For a slice or a gather along the first axis of a vector, such as the table of a resize.
std::string lookupFormula(Operation *op) {
  ArrayRef<int64_t> table = shapeOf(op->getOperand(0));
  auto gather = dyn_cast<GatherOp>(op);
  if (table.empty() || productOf(table) != table.front() ||
      (gather &&
       (!RowLookup::of(gather) || !gather.getDimensionNumbers().getStartIndexMap().equals({0}))))
    return {};
  int64_t size = gather ? 1 : shapeOf(op->getResult(0)).front();
  return "{0}.expand(" + llvm::itostr(table.front()) + ")[{1}.clamp(0, " +
         llvm::itostr(table.front() - size) + ")" +
         (size == 1 ? "]" : " + torch.arange(" + llvm::itostr(size) + ")]");
}

enum class Source : uint8_t { Data, Constants, Counters };

Source sourceOf(Value index) {
  Source source = Source::Constants;
  SetVector<Value> values;
  values.insert(index);
  for (size_t next = 0; next < values.size(); ++next) {
    Value x = values[next];
    Operation *op = x.getDefiningOp();
    if (!hasIndexType(x))
      return Source::Data;
    if (!op) {
      if (!isCounter(cast<BlockArgument>(x)))
        return Source::Data;
      source = Source::Counters;
    } else if (isa<ToIndexOp>(op)) {
      continue;
    } else if (auto constant = dyn_cast<stablehlo::ConstantOp>(op)) {
      if (!isa<DenseElementsAttr>(constant.getValue()))
        return Source::Data;
    } else if (!isa<IotaOp>(op) && indexFormula(op).empty()) {
      return Source::Data;
    } else {
      values.insert_range(op->getOperands());
    }
  }
  return source;
}

} // namespace

std::optional<CountedLoop> CountedLoop::of(WhileOp loop) {
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  auto test = condition.getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : BlockArgument();
  if (!counter || counter.getOwner() != &condition ||
      test.getComparisonDirection() != ComparisonDirection::LT ||
      llvm::any_of(condition.getArguments(),
                   [&](Value other) { return other != counter && !other.use_empty(); }))
    return std::nullopt;
  unsigned place = counter.getArgNumber();
  auto next = body.getTerminator()->getOperand(place).getDefiningOp<AddOp>();
  if (!next || !llvm::is_contained(next->getOperands(), body.getArgument(place)))
    return std::nullopt;
  std::optional<int64_t> start = numberOf(loop->getOperand(place)), limit = numberOf(test.getRhs()),
                         step = numberOf(next.getLhs() == body.getArgument(place) ? next.getRhs()
                                                                                  : next.getLhs());
  if (!start || !limit || !step || *step < 1)
    return std::nullopt;
  return CountedLoop{place, *start, std::max(*start, *limit), *step};
}

int64_t CountedLoop::end() const {
  return start + llvm::divideCeilSigned(limit - start, step) * step;
}

SmallVector<unsigned> statePlaces(WhileOp loop) {
  auto places = llvm::to_vector(llvm::seq(loop->getNumOperands()));
  llvm::erase(places, CountedLoop::of(loop)->counter);
  return places;
}

bool isIndex(Value x) { return sourceOf(x) != Source::Data; }

bool isCounted(Value x) { return sourceOf(x) == Source::Counters; }

std::string indexFormula(Operation *op) {
  if (!isa_and_nonnull<StablehloDialect>(op->getDialect()))
    return {};
  if (auto compare = dyn_cast<CompareOp>(op))
    return "torch." + stringifyComparisonDirection(compare.getComparisonDirection()).lower() +
           "({0}, {1})";
  if (isa<ConvertOp>(op)) {
    unsigned width = getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth();
    return width == 1 ? "{0}.bool()" : width == 32 ? "{0}.int()" : "{0}.long()";
  }
  if (isa<DynamicSliceOp, GatherOp>(op))
    return lookupFormula(op);
  // PyTorch refuses a division by zero.
  if (isa<DivOp, RemOp>(op) && numberOf(op->getOperand(1)).value_or(0) < 1)
    return {};
  return llvm::StringSwitch<const char *>(op->getName().stripDialect())
      .Cases({"broadcast_in_dim", "reshape", "transpose"}, "{0}")
      .Case("add", "{0} + {1}")
      .Case("subtract", "{0} - {1}")
      .Case("multiply", "{0} * {1}")
      .Case("divide", R"(torch.div({0}, {1}, rounding_mode="trunc"))")
      .Case("remainder", "torch.fmod({0}, {1})")
      .Case("negate", "-{0}")
      .Case("abs", "torch.abs({0})")
      .Case("minimum", "torch.minimum({0}, {1})")
      .Case("maximum", "torch.maximum({0}, {1})")
      .Case("clamp", "torch.clamp({1}, {0}, {2})")
      .Case("select", "torch.where({0}, {1}, {2})")
      .Case("and", "{0} & {1}")
      .Case("or", "{0} | {1}")
      .Case("xor", "{0} ^ {1}")
      .Case("not", "~{0}")
      .Default("");
}

} // namespace faltung::ttnn
