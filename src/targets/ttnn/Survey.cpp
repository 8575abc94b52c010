#include "targets/ttnn/Survey.h"

#include "runtime/Descriptions.h"
#include "stablehlo/TensorBuilder.h"
#include "support/Locations.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

double tiledBytes(Value tensor) {
  return double(tiledElements(stablehlo::shapeOf(tensor))) *
         getElementTypeOrSelf(tensor).getIntOrFloatBitWidth() / 8;
}

std::string describeLargest(ArrayRef<Value> tensors) {
  Value tensor = *std::ranges::max_element(tensors, {}, tiledBytes);
  ArrayRef<int64_t> shape = stablehlo::shapeOf(tensor);
  std::string place = describeLocation(tensor.getLoc());
  return llvm::formatv(
      "{0}, {1} in tiles ({2:F2}x its elements){3}",
      stablehlo::describe(RankedTensorType::get(shape, getElementTypeOrSelf(tensor))),
      runtime::describeBytes(int64_t(tiledBytes(tensor))), inflationOf(shape),
      place.empty() ? "" : ", at " + place);
}

} // namespace

LogicalResult noteNarrowedTypes(ModuleOp module) {
  SetVector<Type> wide;
  auto look = [&](TypeRange types) {
    for (Type type : types)
      if (Type element = getElementTypeOrSelf(type); element.isF64() || element.isInteger(64))
        wide.insert(element);
  };
  module.walk([&](Operation *op) {
    look(op->getOperandTypes());
    look(op->getResultTypes());
  });
  for (Type element : wide)
    emitRemark(UnknownLoc::get(module.getContext()))
        << "TTNN has no " << stablehlo::describe(element)
        << ", so such tensors are kept in 32 bits";
  return success();
}

void noteRoundings(ModuleOp module) {
  module.walk([](TypecastOp cast) {
    if (std::optional<StringRef> call = cast.getForcedBy())
      emitRemark(cast.getLoc()) << "ttnn." << *call
                                << " takes only bf16, so its f32 data is rounded";
  });
}

std::vector<std::string> summarizeTiling(ModuleOp module) {
  SmallVector<Value> tiled, inflated;
  double inflatedBytes = 0;
  module.walk([&](Operation *op) {
    if (!isa<TtnnDialect>(op->getDialect()) || storageOf(op->getResult(0)) != Storage::Tile)
      return;
    Value tensor = tiled.emplace_back(op->getResult(0));
    if (inflationOf(stablehlo::shapeOf(tensor)) > 2)
      inflatedBytes += tiledBytes(inflated.emplace_back(tensor));
  });
  std::vector<std::string> lines;
  if (!tiled.empty())
    lines.push_back("largest tiled tensor: " + describeLargest(tiled));
  if (!inflated.empty())
    lines.push_back(llvm::formatv(
        "tensors that tiling more than doubles: {0}, {1} in all; the largest: {2}", inflated.size(),
        runtime::describeBytes(int64_t(inflatedBytes)), describeLargest(inflated)));
  return lines;
}

} // namespace faltung::ttnn
