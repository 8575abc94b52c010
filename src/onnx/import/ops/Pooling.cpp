#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "onnx/import/ops/Windows.h"
#include "recipes/Pool.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// Owns the lists of a `recipes::Pooling`.
class Pool {
public:
  Pool(Node &node, Tensor x)
      // With auto_pad, both roundings give the same windows.
      : sizes(node.integers("kernel_shape")),
        ceilMode(node.flag("ceil_mode") && autoPadOf(node) == "NOTSET") {
    for (const WindowAxis &axis : windowOver(node, x, sizes)) {
      strides.push_back(axis.stride);
      padding.append({axis.padLow, axis.padHigh});
      dilations.push_back(axis.windowDilation);
    }
  }

  recipes::Pooling settings() const {
    return {.sizes = sizes,
            .strides = strides,
            .padding = padding,
            .dilations = dilations,
            .ceilMode = ceilMode};
  }

private:
  Shape sizes, strides, padding, dilations;
  bool ceilMode;
};

/// A row-major place among these sizes, as a column-major one.
Tensor toColumnMajor(Tensor place, ArrayRef<int64_t> sizes) {
  Tensor result = fullLike(place, 0);
  for (int64_t size : llvm::reverse(sizes)) {
    result = result * size + elementwise("remainder", {place, size});
    place = place / size;
  }
  return result;
}

Values maxPool(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.input(0);
  Pool pool(node, x);
  bool isColumnMajor = node.flag("storage_order");
  Tensor values = recipes::maxPool(x, pool.settings());
  if (!node.wants(1))
    return {values};
  ArrayRef<int64_t> plane = x.shape().drop_front(2);
  Tensor places = recipes::maxPoolWithIndices(x, pool.settings()).indices;
  auto along = [&](int64_t axis) { return b.iota(places.shape(), places.elementType(), axis); };
  return {values, (along(0) * x.size(1) + along(1)) * productOf(plane) +
                      (isColumnMajor ? toColumnMajor(places, plane) : places)};
}

Tensor averagePool(Node &node) {
  Tensor x = node.floats(0);
  Pool pool(node, x);
  recipes::Pooling settings = pool.settings();
  settings.countsPadding = node.flag("count_include_pad");
  // PyTorch's exports, like ONNX Runtime, mean an overhang not to count as padding. PyTorch has no
  // dilated average, and for those ONNX's own tests say that it does count.
  if (settings.countsPadding && productOf(settings.dilations) > 1)
    settings.divisor = productOf(settings.sizes);
  return recipes::averagePool(x, settings);
}

Tensor lpNorm(Node &node, Tensor x, function_ref<Tensor(Tensor)> addUp) {
  int64_t p = node.integer("p", 2);
  if (p < 1)
    node.fail("p is " + Twine(p));
  Tensor size = abs(widen(x));
  Tensor norm = p == 1   ? addUp(size)
                : p == 2 ? sqrt(addUp(size * size))
                         : elementwise("power", {addUp(elementwise("power", {size, p})),
                                                 1 / static_cast<Number>(p)});
  return convert(norm, x.elementType());
}

Tensor lpPool(Node &node) {
  Tensor x = node.floats(0);
  Pool pool(node, x);
  recipes::Pooling settings = pool.settings();
  settings.divisor = 1;
  return lpNorm(node, x, [&](Tensor powers) { return recipes::averagePool(powers, settings); });
}

Tensor unpool(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.input(0), places = node.input(1);
  requireShape(node, "I", places, x.shape());
  Window window = explicitWindow(node, node.integers("kernel_shape"));
  requireRank(node, x, std::ssize(window) + 2);
  Shape shape(x.shape());
  for (auto [axis, size] : llvm::zip_equal(window, llvm::drop_begin(shape, 2)))
    size = productOf({size - 1, axis.stride}) + axis.size - axis.padLow - axis.padHigh;
  if (node.has(2))
    shape = node.knownIntegers(2);
  int64_t total = b.tensorType(shape, x.elementType()).getNumElements();
  places = b.reshape(checkedIndices(node, places, total), {productOf(x.shape()), 1});
  return b.reshape(
      b.scatter(b.zeros({total}, x.elementType()), places, b.reshape(x, places.size(0)), {0}),
      shape);
}

} // namespace

void addPooling(Rules &rules) {
  auto addGlobal = [&](StringRef type, Tensor (*pool)(Node &, Tensor, ArrayRef<int64_t>)) {
    rules.add(type, [pool](Node &node) {
      Tensor x = node.floats(0);
      Shape axes = axesBetween(2, x.rank());
      return unsqueeze(pool(node, x, axes), axes);
    });
  };
  addGlobal("GlobalAveragePool",
            [](Node &, Tensor x, ArrayRef<int64_t> axes) { return mean(x, axes); });
  addGlobal("GlobalLpPool", [](Node &node, Tensor x, ArrayRef<int64_t> axes) {
    return lpNorm(node, x, [&](Tensor powers) { return sum(powers, axes); });
  });
  addGlobal("GlobalMaxPool",
            [](Node &, Tensor x, ArrayRef<int64_t> axes) { return reduce(x, "maximum", axes); });
  rules.add("AveragePool", averagePool);
  rules.add("LpPool", lpPool);
  rules.add("MaxPool", maxPool);
  rules.add("MaxUnpool", unpool);
}

} // namespace faltung::onnx::reading
