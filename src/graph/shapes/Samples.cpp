#include "graph/shapes/Samples.h"

#include "stablehlo/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

bool differInSizesAlone(Value one, Value other) {
  return shapeOf(one).size() == shapeOf(other).size() &&
         getElementTypeOrSelf(one) == getElementTypeOrSelf(other);
}

std::string nameOf(BlockArgument argument) {
  auto name = dyn_cast<NameLoc>(argument.getLoc());
  return name ? name.getName().str() : "arg" + std::to_string(argument.getArgNumber());
}

} // namespace

func::FuncOp builtFunction(ModuleOp module) {
  Block &body = *module.getBody();
  auto function = llvm::hasSingleElement(body) ? dyn_cast<func::FuncOp>(body.front()) : nullptr;
  if (function && function.isPublic() && function.getBody().hasOneBlock() &&
      llvm::all_of(function.getArgumentTypes(), isStaticTensor) &&
      llvm::all_of(function.front(), [](Operation &op) { return hasStaticShapes(&op); }))
    return function;
  emitError(module.getLoc(), "expected what a builder makes: one function, with static shapes");
  return nullptr;
}

FailureOr<Samples> readSamples(ArrayRef<ModuleOp> modules) {
  Samples read;
  for (ModuleOp module : modules) {
    func::FuncOp function = builtFunction(module);
    if (!function)
      return failure();
    read.samples.push_back({function, {}});
    if (!std::ranges::equal(function.getArguments(), read.samples[0].function.getArguments(),
                            differInSizesAlone))
      return emitError(module.getLoc(), "the models' arguments differ in more than their sizes");
  }
  for (BlockArgument argument : read.samples.front().function.getArguments())
    for (unsigned axis = 0; axis < shapeOf(argument).size(); ++axis) {
      auto sizeIn = [&](Sample &sample) {
        return shapeOf(sample.function.getArgument(argument.getArgNumber()))[axis];
      };
      if (llvm::all_equal(llvm::map_to_vector(read.samples, sizeIn)))
        continue;
      read.axes.push_back(
          {argument.getArgNumber(), axis, llvm::formatv("{0}.shape[{1}]", nameOf(argument), axis)});
      for (Sample &sample : read.samples)
        sample.sizes.push_back(sizeIn(sample));
    }
  if (read.axes.empty())
    return emitError(modules.front()->getLoc(), "the models' arguments all have the same sizes");
  return read;
}

} // namespace faltung::graph
