#include "targets/ttnn/Survey.h"

#include "runtime/Descriptions.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/SlicingOps.h"
#include "support/Locations.h"
#include "targets/ttnn/DeviceMemory.h"
#include "targets/ttnn/ir/Chip.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// Whether a use of an index leaves it in Python, where it keeps its 64 bits.
bool staysInPython(OpOperand &use) {
  Operation *user = use.getOwner();
  auto loop =
      dyn_cast<stablehlo::WhileOp>(isa<stablehlo::ReturnOp>(user) ? user->getParentOp() : user);
  if (std::optional<CountedLoop> counted = loop ? CountedLoop::of(loop) : std::nullopt)
    return counted->counter == use.getOperandNumber();
  if (!user->getParentOfType<stablehlo::WhileOp>() && isa<stablehlo::GatherOp>(user))
    return false;
  // Where such an op takes it as data, its result has the type too.
  return isa<stablehlo::DynamicSliceOp, stablehlo::DynamicUpdateSliceOp, stablehlo::GatherOp>(
             user) ||
         (user->getNumResults() == 1 && isIndex(user->getResult(0)));
}

std::string describeLargest(ArrayRef<Value> tensors) {
  Value tensor = *std::ranges::max_element(tensors, {}, deviceBytes);
  ArrayRef<int64_t> shape = stablehlo::shapeOf(tensor);
  std::string place = describeLocation(tensor.getLoc());
  return llvm::formatv(
      "{0}, {1} in tiles ({2:F2}x its elements){3}",
      stablehlo::describe(RankedTensorType::get(shape, getElementTypeOrSelf(tensor))),
      runtime::describeBytes(deviceBytes(tensor)), inflationOf(shape),
      place.empty() ? "" : ", at " + place);
}

} // namespace

LogicalResult noteNarrowedTypes(ModuleOp module) {
  SetVector<Type> wide;
  module.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      Type element = getElementTypeOrSelf(use.get());
      if ((element.isF64() || element.isInteger(64)) && !wide.contains(element) &&
          !(isIndex(use.get()) && staysInPython(use)))
        wide.insert(element);
    }
  });
  for (Type element : wide)
    emitRemark(UnknownLoc::get(module.getContext()))
        << "TTNN has no " << stablehlo::describe(element)
        << ", so such tensors are kept in 32 bits";
  return success();
}

void noteExcessMemory(func::FuncOp function) {
  int64_t peak = DeviceMemory::of(function).peak;
  Chips chips = chipsOf(function);
  if (const Chip &chip = *std::ranges::min_element(chips, {}, &Chip::dram); peak > chip.safeDram())
    emitRemark(UnknownLoc::get(function.getContext()))
        << "the program needs " << runtime::describeBytes(peak) << " of DRAM, but " << chip.name
        << " has " << runtime::describeBytes(chip.dram)
        << " and may run out above two thirds of that; a memory limit makes it stream";
}

std::vector<std::string> summarizeTiling(ModuleOp module) {
  SmallVector<Value> tiled, inflated;
  int64_t inflatedBytes = 0;
  module.walk([&](Operation *op) {
    if (!isa<TtnnDialect>(op->getDialect()) || storageOf(op->getResult(0)) != Storage::Tile)
      return;
    Value tensor = tiled.emplace_back(op->getResult(0));
    if (inflationOf(stablehlo::shapeOf(tensor)) > 2)
      inflatedBytes += deviceBytes(inflated.emplace_back(tensor));
  });
  std::vector<std::string> lines;
  if (!tiled.empty())
    lines.push_back("largest tiled tensor: " + describeLargest(tiled));
  if (!inflated.empty())
    lines.push_back(llvm::formatv(
        "tensors that tiling more than doubles: {0}, {1} in all; the largest: {2}", inflated.size(),
        runtime::describeBytes(inflatedBytes), describeLargest(inflated)));
  return lines;
}

std::string summarizeMemory(func::FuncOp function) {
  DeviceMemory memory = DeviceMemory::of(function);
  std::string place = memory.fullest ? describeLocation(memory.fullest->getLoc()) : "";
  return llvm::formatv("device memory: {0} at most, with {1} of weights{2}",
                       runtime::describeBytes(memory.peak), runtime::describeBytes(memory.weights),
                       place.empty() ? "" : ", at " + place);
}

} // namespace faltung::ttnn
