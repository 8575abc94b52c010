#include "onnx/import/ops/Windows.h"

#include "onnx/import/ops/Axes.h"
#include "recipes/Arguments.h"
#include "stablehlo/Limits.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {

Shape windowList(Node &node, StringRef name, size_t count, int64_t least) {
  return recipes::Arguments("window", node.input(0))
      .list(name, node.integers(name), count, least, least);
}

Window explicitWindow(Node &node, ArrayRef<int64_t> sizes) {
  size_t count = sizes.size();
  Shape strides = windowList(node, "strides", count, 1);
  Shape dilations = windowList(node, "dilations", count, 1);
  Shape pads = windowList(node, "pads", 2 * count, 0);
  Window window;
  for (auto [i, size] : llvm::enumerate(sizes)) {
    if (size < 1 || productOf({size, dilations[i]}) > maxElements)
      node.fail("its window cannot have the size " + Twine(size));
    window.push_back({.size = size,
                      .stride = strides[i],
                      .padLow = pads[i],
                      .padHigh = pads[count + i],
                      .windowDilation = dilations[i]});
  }
  return window;
}

StringRef autoPadOf(Node &node) {
  return node.text("auto_pad", "").empty()
             ? "NOTSET"
             : node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

Window windowOver(Node &node, Tensor x, ArrayRef<int64_t> sizes) {
  requireRank(node, x, std::ssize(sizes) + 2);
  Window window = explicitWindow(node, sizes);
  StringRef mode = autoPadOf(node);
  if (mode == "NOTSET")
    return window;
  for (auto [axis, length] : llvm::zip_equal(window, x.shape().drop_front(2))) {
    int64_t reach = (divideUp(length, axis.stride) - 1) * axis.stride + axis.span();
    int64_t total = mode == "VALID" ? 0 : std::max<int64_t>(reach - length, 0);
    axis.padLow = mode == "SAME_LOWER" ? total - total / 2 : total / 2;
    axis.padHigh = total - axis.padLow;
  }
  return window;
}

ArrayRef<int64_t> filterSizes(Node &node, Tensor x, Tensor filter) {
  requireRank(node, x, 3, unbounded);
  requireRank(node, filter, x.rank());
  ArrayRef<int64_t> sizes = filter.shape().drop_front(2);
  if (Shape named = node.integers("kernel_shape"); !named.empty() && !sizes.equals(named))
    node.fail("kernel_shape is not that of the filter " + describe(filter.getType()));
  return sizes;
}

Tensor addBias(Node &node, Tensor sums, Tensor bias, Type element) {
  if (bias) {
    requireShape(node, "the bias", bias, sums.size(1));
    sums = sums + spread(widen(bias), sums, 1);
  }
  return convert(sums, element);
}

} // namespace faltung::onnx::reading
