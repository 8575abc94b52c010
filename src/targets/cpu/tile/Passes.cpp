#include "targets/cpu/tile/Passes.h"

#include "support/TransformPass.h"
#include "targets/cpu/tile/ConvertTileToVector.h"
#include "targets/cpu/tile/TileDecompose.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace faltung::tile {
namespace {

class TileDecomposePass : public PassWrapper<TileDecomposePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileDecomposePass)

  explicit TileDecomposePass(GetVectorUnit getVectorUnit) : getVectorUnit(getVectorUnit) {}
  TileDecomposePass(const TileDecomposePass &other)
      : PassWrapper(other), getVectorUnit(other.getVectorUnit) {}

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
      FailureOr<VectorUnit> unit = getVectorUnit(module);
      return failed(unit) ? failure() : decomposeTilesToRegisters(module, unit->bytes);
    }
    if (shape.size() != 2 || shape[0] < 1 || shape[1] < 1)
      return emitError(module.getLoc())
             << "tile-decompose needs shape=ROWS,COLUMNS, two positive numbers";
    return decomposeTiles(module, [&](Type) { return Shape{shape[0], shape[1]}; });
  }

  GetVectorUnit getVectorUnit;
  ListOption<int64_t> shape{
      *this, "shape",
      llvm::cl::desc("Rows and columns of a piece; by default one register of the module's CPU")};
};

} // namespace

void registerPasses(GetVectorUnit getVectorUnit) {
  registerPass([=] { return std::make_unique<TileDecomposePass>(getVectorUnit); });
  registerTransform(
      "convert-tile-to-vector", "Lower tiles to one-dimensional vector code", [=](ModuleOp module) {
        FailureOr<VectorUnit> unit = getVectorUnit(module);
        return failed(unit) ? failure() : convertTileToVector(module, unit->hasMaskedMemoryOps);
      });
}

} // namespace faltung::tile
