#include "onnx/export/Initializers.h"

#include "onnx/DataTypes.h"
#include "stablehlo/Ops.h"
#include "stablehlo/TensorBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

constexpr int64_t maxBatchBytes = 256 << 20;

runtime::TensorType typeOf(Value value) {
  return {*elementTypeOf(*dataTypeOf(tensorTypeOf(value).getElementType())), shapeOf(value).vec()};
}

/// All that some values are made from, with each op after its operands.
struct Cone {
  explicit Cone(ArrayRef<Value> values) {
    DenseSet<Operation *> seen;
    SmallVector<std::pair<Value, bool>> pending;
    for (Value value : llvm::reverse(values))
      pending.emplace_back(value, false);
    while (!pending.empty()) {
      auto [value, isReady] = pending.pop_back_val();
      Operation *op = value.getDefiningOp();
      if (!op) {
        arguments.insert(value);
      } else if (isReady) {
        ops.push_back(op);
      } else if (seen.insert(op).second) {
        pending.emplace_back(value, true);
        SetVector<Value> inputs(llvm::from_range, op->getOperands());
        getUsedValuesDefinedAbove(op->getRegions(), inputs);
        for (Value input : inputs)
          pending.emplace_back(input, false);
      }
    }
  }

  SetVector<Value> arguments;
  SmallVector<Operation *> ops;
};

std::string moduleComputing(ArrayRef<Value> values, const Cone &cone) {
  Location loc = values.front().getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(
      builder, loc, "main",
      builder.getFunctionType(ValueRange(cone.arguments.getArrayRef()), ValueRange(values)));
  IRMapping copies;
  copies.map(cone.arguments, function.addEntryBlock()->getArguments());
  builder.setInsertionPointToEnd(&function.front());
  for (Operation *op : cone.ops)
    builder.clone(*op, copies);
  func::ReturnOp::create(builder, loc,
                         llvm::map_to_vector(values, [&](Value x) { return copies.lookup(x); }));
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}

/// Nothing for a value that has to be computed.
std::optional<runtime::Tensor> tensorOf(Value value, const runtime::ArgumentValues &arguments) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return arguments[argument.getArgNumber()];
  auto constant = value.getDefiningOp<ConstantOp>();
  auto elements = constant ? dyn_cast<DenseElementsAttr>(constant.getValue()) : nullptr;
  if (!elements)
    return std::nullopt;
  runtime::Tensor tensor = runtime::Tensor::allocate(typeOf(value));
  auto *place = reinterpret_cast<char *>(tensor.mutableData());
  if (elements.getElementType().isInteger(1))
    llvm::copy(elements.getValues<bool>(), place);
  else
    for (int64_t left = elements.isSplat() ? elements.size() : 1; left > 0; --left)
      place = llvm::copy(elements.getRawData(), place);
  return tensor;
}

} // namespace

int64_t byteSizeOf(Value value) { return typeOf(value).byteSize(); }

BlockArgument mainWeightOf(Value value) {
  BlockArgument largest;
  for (Value argument : Cone(value).arguments)
    if (!largest || byteSizeOf(argument) > byteSizeOf(largest))
      largest = cast<BlockArgument>(argument);
  return largest;
}

Initializers::Initializers(ArrayRef<Value> values, const runtime::ArgumentValues &arguments,
                           const ExportOptions &options)
    : evaluate(options.evaluate) {
  while (!values.empty()) {
    Batch &batch = batches.emplace_back();
    SmallVector<Value> computed;
    for (int64_t bytes = 0; !values.empty() && bytes < maxBatchBytes;) {
      Value value = values.consume_front();
      if (batch.values.emplace_back(tensorOf(value, arguments)))
        continue;
      computed.push_back(value);
      bytes += byteSizeOf(value);
    }
    if (computed.empty())
      continue;
    Cone cone(computed);
    batch.module = moduleComputing(computed, cone);
    for (Value argument : cone.arguments)
      batch.inputs.push_back(*tensorOf(argument, arguments));
  }
}

void Initializers::forEach(function_ref<void(size_t, std::string_view)> visit) const {
  size_t index = 0;
  for (const Batch &batch : batches) {
    std::vector<runtime::Tensor> computed;
    if (!batch.module.empty())
      computed = evaluate(batch.module, batch.inputs);
    auto next = computed.begin();
    for (const std::optional<runtime::Tensor> &value : batch.values) {
      visit(index++, (value ? *value : *next++).bytes());
      if (value && value->file())
        value->file()->requireUnchanged();
    }
  }
}

} // namespace faltung::onnx::writing
