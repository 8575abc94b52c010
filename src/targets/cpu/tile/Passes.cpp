#include "targets/cpu/tile/Passes.h"

#include "support/TransformPass.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/tile/ConvertTileToVector.h"
#include "targets/cpu/tile/TileDecompose.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace faltung::tile {
namespace {

class TileDecomposePass : public PassWrapper<TileDecomposePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileDecomposePass)

  TileDecomposePass() = default;
  TileDecomposePass(const TileDecomposePass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tile-decompose"; }
  StringRef getDescription() const override { return "Split marked tiles into native pieces"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (failed(decompose(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult decompose(ModuleOp module) {
    if (shape.empty()) {
      FailureOr<cpu::CpuDescription> cpu = cpu::getTargetCpu(module);
      return failed(cpu) ? failure() : decomposeTilesToRegisters(module, cpu->vectorBytes);
    }
    if (shape.size() != 2 || shape[0] < 1 || shape[1] < 1)
      return emitError(module.getLoc())
             << "tile-decompose needs shape=ROWS,COLUMNS, two positive numbers";
    return decomposeTiles(module, [&](Type) { return Shape{shape[0], shape[1]}; });
  }

  ListOption<int64_t> shape{
      *this, "shape",
      llvm::cl::desc("Rows and columns of a piece; by default one register of the module's CPU")};
};

} // namespace

LogicalResult lowerTiles(ModuleOp module) {
  FailureOr<cpu::CpuDescription> cpu = cpu::getTargetCpu(module);
  if (failed(cpu))
    return failure();
  for (auto function : module.getOps<func::FuncOp>())
    if (failed(decomposeTilesToRegisters(function, cpu->vectorBytes)) ||
        failed(convertTileToVector(function, cpu->hasMaskedMemoryOps)))
      return failure();
  return success();
}

void registerPasses() {
  PassRegistration<TileDecomposePass>();
  registerTransform(
      "convert-tile-to-vector", "Lower tiles to one-dimensional vector code", [](ModuleOp module) {
        FailureOr<cpu::CpuDescription> cpu = cpu::getTargetCpu(module);
        return failed(cpu) ? failure() : convertTileToVector(module, cpu->hasMaskedMemoryOps);
      });
}

} // namespace faltung::tile
