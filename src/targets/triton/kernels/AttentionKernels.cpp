#include "targets/triton/kernels/AttentionKernels.h"

#include "support/Integers.h"
#include "targets/triton/kernels/Elements.h"
#include "targets/triton/planning/LoopPlans.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {

OnePassAttention writeOnePass(AttentionOp attention) {
  ArrayRef<int64_t> result = attention.getType().getShape();
  int64_t groups = result[0], queries = result[1], valueFeatures = result[2];
  int64_t keys = attention.getKeys().getType().getDimSize(1);
  int64_t features = attention.getKeys().getType().getDimSize(2);
  Type type = attention.getType().getElementType();
  // Wide heads are taken in blocks, so that queries and sums fit a program's memory.
  int64_t widest = 256 / getStorageBytes(type);
  BlockSize depth = BlockSize::of(fitTile(features, 16, widest));
  BlockSize width = BlockSize::of(fitTile(valueFeatures, 16, 2 * widest));

  KernelWriter writer(attention.getContext());
  KernelText &text = writer.text;
  Indices &indices = writer.indices;
  for (const char *name : {"out", "queries", "keys", "values"})
    text.addParameter(name);
  writer.takeTensors(readsOf(&attention.getScore()), "extra");
  BlockSize keyBlock = {"COLUMNS", largestTile};
  writer.rows = {"ROWS", largestTile};
  std::string featureBlock = indices.takeFromProgram("feature_block", width.count(valueFeatures));
  std::string queryBlock = indices.takeFromProgram("query_block", writer.rows.count(queries));
  AffineExpr group = indices.takeFromProgram("group", groups);
  Lanes query = indices.addLanes("query", rowAxis, writer.rows, queryBlock, queries);
  Lanes output = indices.addLanes("output", columnAxis, width, featureBlock, valueFeatures);
  // A factor has both its axes, and zeros where it overhangs.
  auto loadFactor = [&](StringRef pointer, AffineExpr address, BlockSize rows, BlockSize columns,
                        const Mask &mask) {
    llvm::SaveAndRestore withRows(writer.rows, std::move(rows));
    llvm::SaveAndRestore withColumns(writer.columns, std::move(columns));
    return writer.expand(writer.load(pointer, address, type, mask));
  };

  text.line("top = tl.full((ROWS, 1), float(\"-inf\"), tl.float32)");
  text.line("total = tl.full((ROWS, 1), 0, tl.float32)");
  text.line(spell("sums = tl.full((ROWS, {}), 0, tl.float32)", width.text));
  text.block(spell("for key_block in range({})", keyBlock.count(keys)), [&] {
    Lanes key = indices.addLanes("key", columnAxis, keyBlock, "key_block", keys);
    text.line("products = tl.full((ROWS, COLUMNS), 0, tl.float32)");
    text.block(spell("for part in range({})", depth.count(features)), [&] {
      Lanes across = indices.addLanes("feature", columnAxis, depth, "part", features);
      Lanes down = indices.addLanes("feature", rowAxis, depth, "part", features);
      std::string q =
          loadFactor("queries", (group * queries + query.index) * features + across.index,
                     writer.rows, depth, across.mask);
      std::string k = loadFactor("keys", (group * keys + key.index) * features + down.index, depth,
                                 keyBlock, down.mask);
      text.line(spell("products = dot({}, {}, products, TF32)", q, k));
    });
    writer.columns = keyBlock;
    Term score = writer.evaluate(attention.getScore(), {group, query.index, key.index}, {},
                                 Term{"products", bothAxes});
    Combiner largest{arith::AtomicRMWKind::maximumf, Float32Type::get(attention.getContext())};
    Term seen{largest.admit(score, key.mask), score.axes | key.mask.axes()};
    text.line(spell("weights, fading, top = weigh_keys({}, top)", writer.expand(seen)));
    // So that no sum overflows. One of f16 cannot, and its weights have no range to spare.
    if (!type.isF16())
      text.line(spell("weights *= 0.5**{}", llvm::Log2_64_Ceil(keys)));
    text.line("total = total * fading + tl.sum(weights, 1, keep_dims=True)");
    Lanes value = indices.addLanes("value", rowAxis, keyBlock, "key_block", keys);
    std::string v =
        loadFactor("values", (group * keys + value.index) * valueFeatures + output.index, keyBlock,
                   width, value.mask);
    text.line(
        spell("sums = dot(narrow(weights, {}), {}, sums * fading, TF32)", tritonType(type), v));
  });
  if (attention.getZeroesMaskedRows())
    text.line("total = tl.where(total == 0, 1.0, total)");
  writer.columns = width;
  writer.store("out", (group * queries + query.index) * valueFeatures + output.index,
               {spell("narrow(sums / total, {})", tritonType(type)), bothAxes},
               query.mask & output.mask);
  for (const char *name : {"ROWS", "COLUMNS", "TF32"})
    text.addParameter(spell("{}: tl.constexpr", name));

  OnePassAttention made{text.finish("attend"), groups * divideUp(valueFeatures, width.most)};
  made.tiles = {{fitTile(queries, 16, 64), fitTile(keys, 16, 64), 4, 2}};
  if (queries > 64 && !type.isF32())
    made.tiles.push_back({128, fitTile(keys, 16, 64), 8, 3});
  return made;
}

SmallVector<int64_t> maskShapeOf(AttentionOp attention) {
  SmallVector<int64_t> shape = getIndexExtents(attention.getScore());
  // PyTorch's fast kernels need the keys' axis whole.
  for (unsigned axis : {0, 1})
    if (attention.getScore().getArgument(axis).use_empty())
      shape[axis] = 1;
  return shape;
}

Launch writeMask(AttentionOp attention) {
  Region &score = attention.getScore();
  KernelWriter writer(attention.getContext());
  writer.text.addParameter("out");
  writer.takeTensors(readsOf(&score));
  Points points = spreadPoints(writer, maskShapeOf(attention), score);
  Term mask = writer.evaluate(score, points.indices, {}, Term{"tl.full((), 0, tl.float32)"});
  mask.text = spell("narrow({}, {})", mask.text, tritonType(attention.getType().getElementType()));
  writer.store("out", points.position, mask, points.mask);
  return {writer.text.finish("mask"), points.programs};
}

} // namespace faltung::triton
