#include "targets/triton/program/Layers.h"

#include "support/Integers.h"
#include "targets/PythonText.h"
#include "targets/triton/kernels/AttentionKernels.h"
#include "targets/triton/kernels/ConvKernels.h"
#include "targets/triton/kernels/ConvTask.h"
#include "targets/triton/planning/Lifetimes.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

template <typename Items, typename Speller>
std::string listOf(const Items &items, Speller spellItem) {
  return "[" + llvm::join(llvm::map_to_vector(items, spellItem), ", ") + "]";
}

std::string tileText(const Tile &tile) {
  return spell("({}, {}, {}, {})", tile.rows, tile.columns, tile.warps, tile.stages);
}

class LayerWriter {
public:
  LayerWriter(Operation *op, Definitions &definitions)
      : op(op), definitions(definitions), place(describeSavedLocation(op->getLoc())) {}

  Layer define(ConvOp conv, bool isStrict) {
    ConvPlan plan = ConvPlan::of(conv);
    Tiling tiling = Tiling::of(conv, Tiling::Phases::OfTaps);
    auto tiles = [&](bool evaluatesInput) {
      return listOf(listTiles(conv, tiling, evaluatesInput), tileText);
    };
    if (plan.readsDirectly)
      addMethod("Direct", {tiled(writeDirectSums(conv, /*isStaged=*/false), tiling), tiles(true)});
    if (plan.isStaged)
      addMethod("Direct", {tiled(writeDirectSums(conv, /*isStaged=*/true), tiling), tiles(false),
                           stage(conv, PaddedInput::unpadded(conv)),
                           llvm::itostr(plan.readsDirectly ? stagedBytesOf(conv) : 0)});
    if (plan.winogradAxis)
      addWinograd(conv, *plan.winogradAxis);
    if (std::optional<LibraryConv> call = planLibraryCall(conv);
        call && (call->isProduct || !isStrict))
      addLibrary(conv, *call);

    Layer layer{.operands = readsOf(&conv.getInput()), .extras = extrasOf(conv)};
    layer.operands.insert(layer.operands.begin(), filterOf(conv));
    layer.weights = isPrepared(filterOf(conv)) ? filterOf(conv) : Value();
    std::string totals =
        listOf(llvm::zip_equal(conv.getTotals(), conv.getCombiners()), [](auto total) {
          return spell("({}, \"{}\")", shapeAndType(std::get<0>(total)),
                       arith::stringifyAtomicRMWKind(std::get<1>(total)));
        });
    StringRef tf32 = !plan.operandType.isF32() || conv.getKeepsDigits() ? "None"
                     : conv.getIsProduct()                              ? "\"products\""
                                                                        : "\"convolutions\"";
    return finish(layer, totals, tf32);
  }

  Layer define(AttentionOp attention) {
    OnePassAttention own = writeOnePass(attention);
    addMethod("OnePass", {spell("Tiled({}, {}, {}, 1)", definitions.addKernel(own.kernel, place),
                                own.matrices, attention.getType().getDimSize(1)),
                          listOf(own.tiles, tileText)});
    if (std::optional<LibraryAttention> call = planLibraryCall(attention)) {
      Type type = attention.getType().getElementType();
      SmallVector<int64_t> shape = maskShapeOf(attention);
      int64_t maskBytes = call->hasMask ? productOf(shape) * getStorageBytes(type) : 0;
      addMethod("Sdpa", {spell("{:e16}", call->scale),
                         call->hasMask ? staged(writeMask(attention), shape, type) : "None",
                         llvm::itostr(maskBytes + bytesOf(attention))});
    }
    return finish({.operands = attention->getOperands(), .extras = readsOf(&attention.getScore())},
                  "[]", "None");
  }

private:
  std::string tiled(const KernelSource &kernel, const Tiling &tiling) {
    return spell("Tiled({}, {}, {}, {}, {})", definitions.addKernel(kernel, place),
                 tiling.countMatrices(), tiling.countRows(), tiling.columns, tiling.countParts());
  }

  std::string staged(const Launch &launch, ArrayRef<int64_t> shape, Type type) {
    return spell("Staged({}, {}, {}, {})", definitions.addKernel(launch.kernel, place),
                 launch.programs, pythonList(shape), torchType(type));
  }

  std::string stage(ConvOp conv, const PaddedInput &input) {
    return staged(writeStage(conv, input), input.extents, conv.getInputType());
  }

  void addWinograd(ConvOp conv, unsigned axis) {
    Tiling tiles = Tiling::of(conv, Tiling::Phases::OfWinograd);
    Tiling positions = Tiling::of(conv, Tiling::Phases::None);
    addMethod("Winograd",
              {llvm::utostr(axis),
               staged(writeWinogradTransform(conv), transformedShapeOf(conv, axis),
                      Float16Type::get(conv.getContext())),
               tiled(writeWinogradSums(conv), tiles), listOf(listTiles(conv, tiles), tileText),
               tiled(writeWinogradRepair(conv), positions),
               tileText(listTiles(conv, positions, /*evaluatesInput=*/true).front())});
  }

  void addLibrary(ConvOp conv, const LibraryConv &call) {
    std::string source = call.inPlace
                             ? spell("InPlace({}, {}, {})", pythonList(call.input.extents),
                                     pythonList(call.inPlace->strides), call.inPlace->offset)
                             : stage(conv, call.input);
    std::string sums =
        call.isProduct
            ? "Cublas()"
            : spell("Cudnn({}, {}, {}, {}, {}, {})", pythonList(call.size), pythonList(call.window),
                    pythonList(call.stride), pythonList(call.padding), pythonList(call.dilation),
                    call.extra ? pythonList(*call.extra) : "None");
    int64_t elements = productOf(conv.getGeometry().getOutputExtents()) +
                       (call.inPlace ? 0 : productOf(call.input.extents));
    Tiling tiling = Tiling::of(conv, Tiling::Phases::None);
    addMethod("Library", {source, sums, tiled(writeFinish(conv, call), tiling),
                          tileText(chooseFinishingTile(tiling)),
                          llvm::itostr(elements * getStorageBytes(conv.getInputType()))});
  }

  void addMethod(StringRef kind, SmallVector<std::string> arguments) {
    methods += Bracketed{kind.str() + "(", std::move(arguments), "),"}.asStatement("", 2);
  }

  Layer finish(Layer layer, StringRef totals, StringRef tf32) {
    auto shaped = [](Value tensor) { return "(" + shapeAndType(tensor) + ")"; };
    auto list = [&](StringRef name, ArrayRef<Value> tensors) {
      return Bracketed{"[", llvm::map_to_vector(tensors, shaped), "],"}.asStatement(name, 1);
    };
    layer.name = definitions.addLayer(
        spell("    result={},\n{}{}    totals={},\n    tf32={},\n    methods=[\n{}    ],\n",
              shaped(op->getResult(0)), list("operands=", layer.operands),
              list("extras=", layer.extras), totals, tf32, methods),
        place);
    return layer;
  }

  Operation *op;
  Definitions &definitions;
  std::string place, methods;
};

} // namespace

std::string shapeAndType(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return pythonList(type.getShape()) + ", " + torchType(type.getElementType());
}

Layer defineLayer(Operation *op, Definitions &definitions, bool isStrict) {
  LayerWriter writer(op, definitions);
  auto conv = dyn_cast<ConvOp>(op);
  return conv ? writer.define(conv, isStrict) : writer.define(cast<AttentionOp>(op));
}

} // namespace faltung::triton
